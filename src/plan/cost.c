#include "plan/cost.h"

enum {
    BYTE_COST = 2,         /* Of a byte that a step reads or writes. */
    SCALAR_FACTOR = 8,     /* For a kernel without vectors. */
    LEAST_PART = 50 * 1000 /* Less would take longer to hand to a thread than to do. */
};

static size_t bytes_of(const nw_view *view) {
    size_t bytes = view->buffer ? nw_view_bytes(view) : 0;
    return view->buffer && view->buffer->size < bytes ? view->buffer->size : bytes;
}

double nw_step_cost(const nw_step *step) {
    size_t bytes = bytes_of(&step->output);
    for (int i = 0; i < NW_MAX_INPUTS && step->kernel != NW_KERNEL_GATHER; i++)
        bytes += bytes_of(&step->inputs[i]);
    bool is_scalar = nw_kernels[step->kernel].generic && step->kernel != NW_KERNEL_COPY;
    double cost = (double)step->macs / (double)step->turns + BYTE_COST * (double)bytes;
    return is_scalar ? SCALAR_FACTOR * cost : cost;
}

size_t nw_constant_bytes(const nw_step *step) {
    size_t bytes = 0;
    for (int i = 0; i < NW_MAX_INPUTS; i++)
        if (step->inputs[i].buffer && step->inputs[i].buffer->kind == NW_BUFFER_CONSTANT)
            bytes += step->inputs[i].buffer->size;
    return bytes;
}

int nw_parts_for(const nw_program *program, int first, int count) {
    const nw_step *steps = &program->steps.items[first];
    double cost = 0;
    for (int i = 0; i < count; i++)
        cost += nw_step_cost(&steps[i]);
    int parts = nw_min(program->threads, steps[count - 1].work);
    return nw_max(cost < (double)parts * LEAST_PART ? (int)(cost / LEAST_PART) : parts, 1);
}
