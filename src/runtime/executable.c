#include "runtime/executable.h"

#include "base/os.h"

#include <string.h>

static nw_isa best_isa(nw_job *job, const nw_target *target) {
    for (int i = 0; i < target->isa_count; i++)
        if (nw_isa_runs_here(target->isas[i]))
            return target->isas[i];
    nw_fail(job, "this processor cannot run the target %s; use --target native", target->name);
}

/* In one block and in the order of use, as generated code has them, so that a step's prefetching
 * runs on into the next step's weights. */
static const char *gather_weights(nw_job *job, const nw_program *program) {
    char *weights = nw_os_allocate_hot(job, program->weights_bytes);
    NW_FOR_EACH (buffer, program->buffers)
        if ((*buffer)->kind == NW_BUFFER_CONSTANT && (*buffer)->space == NW_HOST)
            memcpy(weights + (*buffer)->offset, (*buffer)->data, (*buffer)->size);
    return weights;
}

const nw_executable *nw_executable_new(nw_job *job, const nw_program *program, const char *device) {
    nw_executable *executable = NW_NEW(job, nw_executable);
    NW_FOR_EACH (step, program->steps) {
        if (!step->backend->bind)
            nw_fail(job, "the back end %s only writes source code; use 'nnweld compile'",
                    step->backend->name);
        if (step->backend->device)
            executable->device = step->backend->device;
    }
    executable->program = program;
    executable->isa = best_isa(job, program->target);
    executable->weights = gather_weights(job, program);
    if (executable->device)
        executable->loaded = executable->device->load(job, program, device);
    return executable;
}
