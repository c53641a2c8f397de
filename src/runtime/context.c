#include "runtime/context.h"

#include "base/os.h"
#include "runtime/cpu/kernels.h"

#include <string.h>

typedef struct {
    nw_kernel *kernel; /* NULL in a step that steers. */
    const void *params;
    nw_call call;
} bound_step;

struct nw_context {
    const nw_program *program;
    char *arena;
    const char *weights;
    bound_step *steps;
};

static nw_isa best_isa(nw_job *job, const nw_target *target) {
    for (int i = 0; i < target->isa_count; i++)
        if (nw_isa_runs_here(target->isas[i]))
            return target->isas[i];
    nw_fail(job, "this processor cannot run the target %s; use --target native", target->name);
}

static void *in_arena(const nw_context *context, const nw_view *view) {
    return view->buffer ? context->arena + view->buffer->offset + nw_view_start(view) : NULL;
}

static const void *address_of(const nw_context *context, const nw_view *view) {
    if (view->buffer && view->buffer->kind == NW_BUFFER_CONSTANT)
        return context->weights + view->buffer->offset + nw_view_start(view);
    return in_arena(context, view);
}

/* In one block and in the order of use, as generated code has them, so that a step's prefetching
 * runs on into the next step's weights. */
static const char *gather_weights(nw_job *job, const nw_program *program) {
    char *weights = nw_os_allocate_hot(job, program->weights_bytes);
    NW_FOR_EACH (buffer, program->buffers)
        if ((*buffer)->kind == NW_BUFFER_CONSTANT)
            memcpy(weights + (*buffer)->offset, (*buffer)->data, (*buffer)->size);
    return weights;
}

nw_context *nw_context_new(nw_job *job, const nw_program *program) {
    nw_isa isa = best_isa(job, program->target);
    nw_context *context = NW_NEW(job, nw_context);
    *context = (nw_context){program, nw_os_allocate_hot(job, program->arena_bytes),
                            gather_weights(job, program),
                            NW_NEW_ARRAY(job, bound_step, program->steps.count)};
    bound_step *bound = context->steps;
    NW_FOR_EACH (step, program->steps) {
        *bound = (bound_step){nw_kernel_for(step->kernel, isa),
                              step->params,
                              {.out = {in_arena(context, &step->output)},
                               .scratch = in_arena(context, &step->scratch),
                               .end = step->work}};
        for (int i = 0; i < NW_MAX_INPUTS; i++)
            bound->call.in[i] = address_of(context, &step->inputs[i]);
        bound++;
    }
    nw_context_reset(context);
    return context;
}

void *nw_context_input(nw_context *context, int index) {
    return in_arena(context, &context->program->inputs.items[index].view);
}

nw_tensor nw_context_output(const nw_context *context, int index) {
    const nw_program_port *port = &context->program->outputs.items[index];
    nw_tensor tensor = {nw_view_type(&port->view), in_arena(context, &port->view)};
    if (port->shape.buffer)
        memcpy(tensor.type.shape.dims, in_arena(context, &port->shape), port->shape.buffer->size);
    return tensor;
}

void nw_context_reset(nw_context *context) {
    NW_FOR_EACH (state, context->program->states) {
        void *bytes = in_arena(context, &state->view);
        if (state->initial.buffer)
            memcpy(bytes, address_of(context, &state->initial), state->view.buffer->size);
        else
            memset(bytes, 0, state->view.buffer->size);
    }
}

int nw_context_run_step(nw_context *context, int *step) {
    const bound_step *bound = &context->steps[*step];
    if (!bound->kernel) {
        const uint8_t *condition = bound->call.in[0];
        *step = condition && *condition ? *step + 1 : context->program->steps.items[*step].jump;
        return NW_DONE;
    }
    int status = bound->kernel(bound->params, &bound->call);
    *step += status == NW_DONE;
    return status;
}

int nw_context_run(nw_context *context, int *failed_step) {
    int status = NW_DONE;
    for (*failed_step = 0; status == NW_DONE && *failed_step < context->program->steps.count;)
        status = nw_context_run_step(context, failed_step);
    return status;
}
