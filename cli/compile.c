#include "commands.h"
#include "emit/c/emit.h"
#include "emit/report/report.h"
#include "model.h"
#include "name.h"

static const char *read_name(request *asked) {
    const char *name = value_of(asked, OPTION_NAME);
    if (!name)
        return name_from_path(asked->job, asked->model);
    if (!is_usable_name(name))
        reject_value(asked, OPTION_NAME, name,
                     "an identifier that starts with a letter and has no meaning in C, C++ or the "
                     "C library");
    return name;
}

void compile_command(request *asked) {
    nw_emit_options emit = {
        .folder = is_given(asked, OPTION_FOLDER) ? value_of(asked, OPTION_FOLDER) : ".",
        .name = read_name(asked),
        .weights_file = value_is(asked, OPTION_WEIGHTS, "file"),
        .with_main = is_given(asked, OPTION_MAIN),
    };
    nw_model model = build_model(asked);
    nw_emit_c(asked->job, model.program, &emit, asked->files);
    nw_text_print(&asked->out, "%s: ", emit.name);
    nw_report_cost(&asked->out, model.program);
}
