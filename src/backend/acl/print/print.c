#include "backend/acl/print/print.h"

#include "backend/acl/print/parts.h"
#include "emit/c/embedded.h"
#include "emit/c/runner.h"
#include "emit/c/spelling.h"

#include <string.h>

static const char *embedded(const nw_emitter *emitter, const char *name) {
    return nw_embedded_text(emitter->job, nw_format(emitter->job, "backend/acl/cxx/%s.hpp", name));
}

/* The class's members, and the namespaces that ACL's headers bring. */
static void check_name(nw_job *job, const char *name) {
    static const char taken[] =
        " Memory Parts input memory output parts_ reset run shape_of_output"
        " arm_compute arm_conv arm_gemm cl depthwise half half_float winograd ";
    if (strstr(taken, nw_format(job, " %s ", name)))
        nw_fail(job, "the class cannot have the name '%s'; choose another with --name", name);
}

/* Its namespace has no name, so that one program can hold models of both targets. */
static void print_support(nw_emitter *emitter) {
    static const char *const headers[] = {
        "algorithm",  "array", "cerrno", "cmath",    "cstdio",    "cstring", "deque",
        "functional", "map",   "memory", "optional", "stdexcept", "string",  "string_view"};
    static const char *const parts[] = {"tensors", "memory", "network", "interface"};
    nw_emit_begin_source(emitter, "$_compat.h");
    nw_emit_text(emitter, embedded(emitter, "compat"));
    nw_emit_begin_source(emitter, "$_support.h");
    if (emitter->program->target->library == NW_ACL_CL)
        nw_emit_text(emitter, "#define NW_ACL_OPENCL\n");
    nw_emit_pattern(emitter, "#include \"$_compat.h\"\n\n");
    for (int i = 0; i < NW_COUNT_OF(headers); i++)
        NW_EMIT(emitter, "#include <%s>\n", headers[i]);
    nw_emit_text(emitter,
                 "\nnamespace {\nnamespace nw_support {\n\nnamespace acl = arm_compute;\n");
    for (int i = 0; i < NW_COUNT_OF(parts); i++)
        NW_EMIT(emitter, "\n%s", embedded(emitter, parts[i]));
    nw_emit_text(emitter, "\n} // namespace nw_support\n} // namespace\n");
}

void nw_emit_acl(nw_job *job, const nw_program *program, const nw_emit_options *options,
                 nw_files *files) {
    check_name(job, options->name);
    NW_FOR_EACH (step, program->steps)
        if (step->custom)
            nw_fail(job, "the target %s cannot call custom operators; use --target aarch64",
                    program->target->name);
    nw_emit_options own = *options;
    own.weights_file = true;
    nw_emitter emitter = {.job = job, .program = program, .options = &own, .files = files};
    nw_weights weights = nw_weights_lay_out(&emitter);
    nw_acl_print_class(&emitter, &weights);
    print_support(&emitter);
    nw_acl_print_host(&emitter, &weights);
    if (options->with_main)
        nw_emit_cxx_runner(&emitter, embedded(&emitter, "runner"));
    nw_emit_weights(&emitter, &weights);
    nw_emit_remove_all_stale(&emitter);
}
