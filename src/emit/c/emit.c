#include "emit/c/emit.h"

#include "emit/c/interface.h"
#include "emit/c/runner.h"
#include "emit/c/steps.h"
#include "emit/c/threads.h"

void nw_emit_c(nw_job *job, const nw_program *program, const nw_emit_options *options,
               nw_files *files) {
    NW_FOR_EACH (step, program->steps)
        if (step->backend->device)
            nw_fail(job,
                    "generated C cannot use the back end %s; use --backend cpu, or the library",
                    step->backend->name);
    nw_emitter emitter = {.job = job, .program = program, .options = options, .files = files};
    nw_weights weights = nw_weights_lay_out(&emitter);
    nw_emit_interface(&emitter, &weights);
    for (int i = 0; i < program->target->isa_count; i++)
        nw_emit_steps(&emitter, &weights, program->target->isas[i]);
    if (program->threads > 1)
        nw_emit_threads(&emitter);
    if (options->with_main)
        nw_emit_runner(&emitter);
    nw_emit_weights(&emitter, &weights);
    nw_emit_remove_all_stale(&emitter);
}

void nw_emit_remove_all_stale(nw_emitter *emitter) {
    static const char *const of_one_language[] = {"$.c", "$.cpp", "$_host.cpp", "$_compat.h",
                                                  "$_support.h"};
    for (int i = 0; i < NW_COUNT_OF(of_one_language); i++)
        nw_emit_remove_stale(emitter, of_one_language[i]);
    nw_emit_remove_stale_steps(emitter);
    nw_emit_remove_stale_threads(emitter);
    nw_emit_remove_stale_runner(emitter);
    nw_emit_remove_stale_weights(emitter);
}
