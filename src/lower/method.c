#include "lower/method.h"

#include <string.h>

nw_view nw_new_view(nw_lowering *lowering, nw_buffer_kind kind, nw_type type) {
    nw_shape_check(lowering->job, &type.shape);
    nw_buffer *buffer = NW_NEW(lowering->job, nw_buffer);
    *buffer = (nw_buffer){.kind = kind,
                          .space = lowering->backend->space,
                          .id = -1,
                          .size = nw_type_bytes(&type),
                          .shape = type.shape,
                          .first_step = -1};
    return (nw_view){buffer, type.dtype, nw_layout_dense(&type.shape)};
}

nw_view nw_constant_view(nw_lowering *lowering, nw_tensor tensor) {
    nw_view view = nw_new_view(lowering, NW_BUFFER_CONSTANT, tensor.type);
    view.buffer->data = tensor.data;
    return view;
}

nw_step *nw_add_step(nw_lowering *lowering, const nw_launch *launch, const nw_operands *operands) {
    nw_step step = {.kernel = launch->kernel,
                    .params = launch->params,
                    .work = launch->work,
                    .backend = lowering->backend,
                    .output = operands->output,
                    .group = {lowering->program->steps.count, .count = 1, .parts = 1},
                    .value = lowering->value,
                    .nodes = lowering->nodes,
                    .turns = lowering->turns};
    memcpy(step.inputs, operands->inputs, sizeof step.inputs);
    if (launch->scratch_bytes > 0) {
        int bytes = nw_narrow(lowering->job, (int64_t)launch->scratch_bytes);
        step.scratch =
            nw_new_view(lowering, NW_BUFFER_TEMPORARY, (nw_type){NW_U8, NW_SHAPE(bytes)});
    }
    nw_program *program = lowering->program;
    if (step.output.buffer && step.output.buffer->first_step < 0)
        step.output.buffer->first_step = program->steps.count;
    NW_PUSH(lowering->job, program->steps, step);
    return &program->steps.items[program->steps.count - 1];
}

/* A constant whose elements are all the same, such as a loop's empty room, need store only one. */
static nw_view shrunk(nw_lowering *lowering, const nw_view *view) {
    const char *bytes = view->buffer->data;
    size_t size = (size_t)nw_dtypes[view->dtype].size;
    if (!bytes || memcmp(bytes, bytes + size, view->buffer->size - size) != 0)
        return *view;
    nw_view single = nw_constant_view(lowering, (nw_tensor){{.dtype = view->dtype}, bytes});
    single.layout.shape = view->layout.shape;
    return single;
}

void nw_add_copy(nw_lowering *lowering, const nw_view *from, const nw_view *to) {
    if (nw_shape_count(&to->layout.shape) > 0 && !nw_view_equal(from, to))
        lowering->backend->add_copy(lowering, from, to);
}

void nw_add_host_copy(nw_lowering *lowering, const nw_view *from, const nw_view *to) {
    nw_view source = shrunk(lowering, from);
    nw_launch launch = nw_launch_copy(lowering->job, to->dtype, &source.layout, &to->layout);
    nw_add_step(lowering, &launch, &(nw_operands){{source}, *to});
}

nw_view nw_derive(nw_lowering *lowering, const nw_launch *launch, const nw_view *source,
                  nw_shape shape) {
    nw_shape_check(lowering->job, &shape);
    bool empty = nw_shape_count(&shape) == 0;
    bool constant = empty || source->buffer->kind == NW_BUFFER_CONSTANT;
    nw_view derived = nw_new_view(lowering, constant ? NW_BUFFER_CONSTANT : NW_BUFFER_TEMPORARY,
                                  (nw_type){source->dtype, shape});
    if (!constant) {
        nw_add_step(lowering, launch, &(nw_operands){{*source}, derived});
        return derived;
    }
    void *data = nw_allocate(lowering->job, 1, derived.buffer->size);
    derived.buffer->data = data;
    if (!empty) {
        const char *start = (const char *)source->buffer->data + nw_view_start(source);
        nw_launch_run(lowering->job, launch, (nw_call){.in = {start}, .out = {data}}, 1);
    }
    return derived;
}

nw_view nw_derive_dense(nw_lowering *lowering, const nw_view *source) {
    if (nw_layout_is_dense(&source->layout))
        return *source;
    nw_shape_check(lowering->job, &source->layout.shape);
    if (source->buffer->kind != NW_BUFFER_CONSTANT) {
        nw_view copy = nw_new_view(lowering, NW_BUFFER_TEMPORARY, nw_view_type(source));
        nw_add_copy(lowering, source, &copy);
        return copy;
    }
    nw_layout dense = nw_layout_dense(&source->layout.shape);
    nw_launch launch = nw_launch_copy(lowering->job, source->dtype, &source->layout, &dense);
    return nw_derive(lowering, &launch, source, dense.shape);
}
