#include "program/program.h"

#include <string.h>

void nw_visit_views(nw_program *program, void (*visit)(void *state, nw_view *view), void *state) {
    NW_FOR_EACH (input, program->inputs)
        visit(state, &input->view);
    NW_FOR_EACH (kept, program->states) {
        visit(state, &kept->view);
        visit(state, &kept->initial);
    }
    NW_FOR_EACH (step, program->steps) {
        for (int i = 0; i < NW_MAX_INPUTS; i++)
            visit(state, &step->inputs[i]);
        visit(state, &step->output);
        visit(state, &step->scratch);
    }
    NW_FOR_EACH (output, program->outputs) {
        visit(state, &output->view);
        visit(state, &output->shape);
    }
}

static void point_at_copy(void *buffers, nw_view *view) {
    if (view->buffer)
        view->buffer = ((nw_buffer *)buffers) + view->buffer->id;
}

#define COPY_ITEMS(job, to, from)                                                                  \
    (to).items = NULL;                                                                             \
    (to).count = 0;                                                                                \
    NW_FOR_EACH (item, from)                                                                       \
    NW_PUSH(job, to, *item)

nw_program *nw_program_copy(nw_job *job, const nw_program *program) {
    nw_program *copy = nw_duplicate(job, program, sizeof *program);
    COPY_ITEMS(job, copy->inputs, program->inputs);
    COPY_ITEMS(job, copy->outputs, program->outputs);
    COPY_ITEMS(job, copy->states, program->states);
    COPY_ITEMS(job, copy->steps, program->steps);
    COPY_ITEMS(job, copy->buffers, program->buffers);
    nw_buffer *buffers = NW_NEW_ARRAY(job, nw_buffer, program->buffers.count);
    NW_FOR_EACH (buffer, copy->buffers)
        *buffer = memcpy(&buffers[(*buffer)->id], *buffer, sizeof **buffer);
    nw_visit_views(copy, point_at_copy, buffers);
    return copy;
}

size_t nw_view_start(const nw_view *view) {
    return (size_t)view->layout.offset * (size_t)nw_dtypes[view->dtype].size;
}

size_t nw_view_offset(const nw_view *view) { return view->buffer->offset + nw_view_start(view); }

size_t nw_part_bytes(const nw_buffer *buffer) {
    return buffer->share ? buffer->share : buffer->size;
}

bool nw_is_variable(const nw_buffer *buffer) {
    return buffer->kind == NW_BUFFER_VARIABLE || buffer->kind == NW_BUFFER_STATE;
}

bool nw_view_equal(const nw_view *a, const nw_view *b) {
    return a->buffer == b->buffer && nw_layout_equal(&a->layout, &b->layout);
}

const char *nw_step_name(const nw_step *step) {
    return step->name ? step->name : nw_kernels[step->kernel].name;
}

bool nw_step_steers(const nw_step *step) { return step->kernel <= NW_KERNEL_END; }

nw_type nw_view_type(const nw_view *view) { return (nw_type){view->dtype, view->layout.shape}; }

size_t nw_view_bytes(const nw_view *view) {
    nw_type type = nw_view_type(view);
    return nw_type_bytes(&type);
}

bool nw_fills_its_buffer(const nw_view *view) {
    return nw_layout_is_dense(&view->layout) && nw_view_bytes(view) == view->buffer->size;
}

int nw_row_length(const nw_view *image) {
    return nw_shape_span(&image->layout.shape, NW_X_AXIS, NW_IMAGE_RANK);
}

int64_t nw_row_bytes(const nw_view *image) {
    return (int64_t)nw_row_length(image) * nw_dtypes[image->dtype].size;
}

size_t nw_aligned(const nw_program *program, size_t size) {
    size_t unit = (size_t)program->target->alignment;
    return (size + unit - 1) / unit * unit;
}

size_t nw_instance_bytes(const nw_program *program) {
    enum { THREADED_BYTES = 1024 };
    const nw_target *target = program->target;
    size_t pointers = target->isa_count > 1 ? 3 : 2;
    return nw_aligned(program, program->threads > 1 ? THREADED_BYTES
                                                    : pointers * (target->is_32_bit ? 4 : 8));
}

size_t nw_program_memory_bytes(const nw_program *program) {
    return nw_instance_bytes(program) + program->arena_bytes + program->device_arena_bytes;
}

size_t nw_program_weights_bytes(const nw_program *program) {
    return program->weights_bytes + program->device_weights_bytes;
}

int64_t nw_program_macs(const nw_program *program) {
    int64_t macs = 0;
    NW_FOR_EACH (step, program->steps)
        macs += step->macs;
    return macs;
}
