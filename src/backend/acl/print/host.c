/* The steps that ACL cannot do, on the kernels that generated C has. */
#include "backend/acl/print/parts.h"
#include "emit/c/calls.h"
#include "emit/c/embedded.h"
#include "emit/c/excerpt.h"
#include "emit/c/spelling.h"
#include "emit/c/steps.h"

static bool is_host_step(const nw_step *step) {
    return step->backend->space == NW_HOST && !nw_step_steers(step);
}

bool nw_acl_has_host_steps(const nw_program *program) {
    NW_FOR_EACH (step, program->steps)
        if (is_host_step(step))
            return true;
    return false;
}

/* Gives nw_call the addresses of cxx/address.hpp. */
static const char *with_addresses(nw_job *job, const char *kernels) {
    kernels = nw_replaced(job, kernels, "const void *in[", "nw_address<const void> in[");
    kernels = nw_replaced(job, kernels, "void *out[", "nw_address<void> out[");
    return nw_replaced(job, kernels, "void *scratch;", "nw_address<void> scratch;");
}

void nw_acl_print_host(nw_emitter *emitter, const nw_weights *weights) {
    nw_job *job = emitter->job;
    const nw_program *program = emitter->program;
    if (!nw_acl_has_host_steps(program))
        return;
    nw_source *source = nw_read_kernels(emitter, program->target->isas[0]);
    source->is_for_cxx = true;
    nw_text functions = nw_text_new(job);
    nw_names cases = {0};
    for (int i = 0; i < program->steps.count; i++)
        if (is_host_step(&program->steps.items[i]))
            NW_PUSH(job, cases,
                    nw_format(job, "case %d: return %s;", i,
                              nw_print_lone_step(emitter, weights, source, i, &functions)));
    const char *kernels = with_addresses(job, nw_excerpt(source, functions.chars));

    nw_writer writer = {emitter, 0};
    nw_emit_begin_source(emitter, "$_host.cpp");
    nw_emit_isa_check(emitter, source->isa);
    nw_write_line(&writer, "");
    NW_FOR_EACH (header, source->system_headers)
        NW_EMIT(emitter, "#include <%s>\n", *header);
    NW_EMIT(emitter, "\n%s\n#define NW_CODE\n\nnamespace {\n%s%s\n} // namespace\n\n",
            nw_embedded_text(job, "backend/acl/cxx/address.hpp"), kernels, functions.chars);
    nw_write_open(&writer, "int " NW_ACL_HOST_STEPS
                           "(int step, unsigned char *arena, unsigned char *state,\n"
                           "        const unsigned char *weights)");
    nw_write_line(&writer, "(void)arena, (void)state, (void)weights;");
    nw_write_open(&writer, "switch (step)");
    NW_FOR_EACH (line, cases)
        nw_write_line(&writer, *line);
    nw_write_line(&writer, "default: return 0;");
    nw_write_close(&writer, "");
    nw_write_close(&writer, "");
}
