#include "runtime/executable.h"

#include "base/os.h"
#include "base/text.h"

#include <string.h>

static nw_isa best_isa(nw_job *job, const nw_target *target) {
    for (int i = 0; i < target->isa_count; i++)
        if (nw_isa_runs_here(target->isas[i]))
            return target->isas[i];
    nw_fail(job, "this processor cannot run the target %s; use --target native", target->name);
}

static const char *own_text(nw_job *job, const char *text) {
    return text ? nw_duplicate(job, text, strlen(text) + 1) : NULL;
}

static const void *own_params(nw_job *job, const nw_step *step) {
    const nw_device *device = step->backend->device;
    if (!device || step->kernel != NW_KERNEL_FOREIGN)
        return nw_duplicate(job, step->params, nw_kernels[step->kernel].params_size);
    return device->copy_params(job, step->params);
}

static void detach_step(nw_job *job, const nw_program *program, nw_step *step) {
    nw_names nodes = step->nodes;
    step->nodes = (nw_names){0};
    NW_FOR_EACH (name, nodes)
        NW_PUSH(job, step->nodes, own_text(job, *name));
    step->name = own_text(job, step->name);
    step->params = own_params(job, step);
    if (step->custom)
        step->custom = nw_duplicate(job, step->custom, sizeof *step->custom);
    if (step->group.consumed)
        step->group.consumed = program->buffers.items[step->group.consumed->id];
}

/* A copy that needs nothing of the job that made the program, but for the constants' data. */
static nw_program *detached(nw_job *job, const nw_program *given) {
    nw_program *program = nw_program_copy(job, given);
    program->target = nw_duplicate(job, given->target, sizeof *given->target);
    NW_FOR_EACH (input, program->inputs)
        input->name = own_text(job, input->name);
    NW_FOR_EACH (output, program->outputs)
        output->name = own_text(job, output->name);
    NW_FOR_EACH (step, program->steps)
        detach_step(job, program, step);
    return program;
}

/* The first program of a pool has them in one block and in the order of use, as generated code
 * does, so that a step's prefetching runs on into the next step's weights. */
static void keep_weights(nw_job *job, const nw_program *program, nw_weight_pool *pool,
                         bool is_first) {
    char *block = is_first ? nw_os_allocate_hot(job, program->weights_bytes) : NULL;
    NW_FOR_EACH (each, program->buffers) {
        nw_buffer *buffer = *each;
        if (buffer->kind != NW_BUFFER_CONSTANT || buffer->space != NW_HOST) {
            buffer->data = NULL;
        } else if (is_first) {
            buffer->data = memcpy(block + buffer->offset, buffer->data, buffer->size);
            if (pool)
                nw_pool_offer(job, pool, buffer->data, buffer->size);
        } else {
            buffer->data = nw_pool_share(job, pool, buffer->data, buffer->size);
        }
    }
}

const nw_executable *nw_executable_sharing(nw_job *job, const nw_program *program,
                                           const char *device, nw_weight_pool *pool,
                                           bool is_first) {
    if (program->target->library)
        nw_fail(job, "the target %s only writes source code; use 'nnweld compile'",
                program->target->name);
    nw_executable *executable = NW_NEW(job, nw_executable);
    NW_FOR_EACH (step, program->steps) {
        if (!step->backend->bind)
            nw_fail(job, "the back end %s only writes source code; use 'nnweld compile'",
                    step->backend->name);
        if (step->custom && !step->custom->definition->kernel)
            nw_fail(job, "the operator '%s' has no kernel; add it with one",
                    nw_printable(job, step->custom->definition->name));
        if (step->backend->device)
            executable->device = step->backend->device;
    }
    executable->isa = best_isa(job, program->target);
    executable->program = detached(job, program);
    if (executable->device)
        executable->loaded = executable->device->load(job, executable->program, device);
    keep_weights(job, executable->program, pool, is_first);
    return executable;
}

const nw_executable *nw_executable_new(nw_job *job, const nw_program *program, const char *device) {
    return nw_executable_sharing(job, program, device, NULL, true);
}
