#include "backend/acl/print/print.h"
#include "base/shelf.h"
#include "driver/depfile.h"
#include "driver/reading.h"
#include "driver/tasks.h"
#include "emit/c/emit.h"
#include "emit/c/name.h"
#include "emit/report/report.h"

static const char *read_name(nw_request *asked) {
    const char *name = nw_value_of(asked, NW_OPTION_NAME);
    if (!name)
        return nw_name_from_path(asked->job, asked->model);
    if (!nw_is_usable_name(name))
        nw_reject_value(asked, NW_OPTION_NAME, name, NW_USABLE_NAME);
    return name;
}

nw_emit_options nw_read_emit_options(nw_request *asked) {
    return (nw_emit_options){
        .folder =
            nw_has_option(asked, NW_OPTION_FOLDER) ? nw_value_of(asked, NW_OPTION_FOLDER) : ".",
        .name = read_name(asked),
        .weights_file = nw_value_is(asked, NW_OPTION_WEIGHTS, "file"),
        .with_main = nw_has_option(asked, NW_OPTION_MAIN),
    };
}

nw_build_options nw_read_code_options(nw_request *asked) {
    nw_build_options build = nw_read_build_options(asked);
    if (build.places_automatically)
        nw_fail(
            asked->job,
            "--backend auto places a model for this machine, not for generated code; leave it out");
    const nw_target *target = build.lower.target;
    if (target->library && nw_has_option(asked, NW_OPTION_WEIGHTS) &&
        !nw_value_is(asked, NW_OPTION_WEIGHTS, "file"))
        nw_fail(asked->job, "the target %s reads its weights from a file; leave out --weights",
                target->name);
    return build;
}

void nw_emit_code(nw_job *job, const nw_program *program, const nw_emit_options *options,
                  nw_files *files) {
    nw_announce(job, "writing the code");
    (program->target->library ? nw_emit_acl : nw_emit_c)(job, program, options, files);
}

void nw_compile(nw_request *asked) {
    nw_file_log *read = NW_NEW(asked->job, nw_file_log);
    if (nw_has_option(asked, NW_OPTION_DEPFILE))
        asked->job->shelf->log = read;
    nw_emit_options emit = nw_read_emit_options(asked);
    nw_build_options build = nw_read_code_options(asked);
    nw_model model = nw_build(asked->job, &build);
    nw_emit_code(asked->job, model.program, &emit, asked->files);
    if (nw_has_option(asked, NW_OPTION_DEPFILE))
        nw_write_depfile(asked, nw_format(asked->job, "%s/%s.h", emit.folder, emit.name), *read);
    nw_text_print(&asked->out, "%s: ", emit.name);
    nw_report_cost(&asked->out, model.program);
}
