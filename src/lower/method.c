#include "lower/method.h"

#include <string.h>

static void lower_to_reference(nw_lowering *lowering, const nw_node *node,
                               const nw_operands *operands) {
    nw_launch launch = node->op->reference(lowering->job, node);
    nw_operands all = *operands;
    if (launch.table.data)
        all.inputs[node->input_count] = nw_constant_view(lowering, launch.table);
    nw_add_step(lowering, &launch, &all)->in_place = node->op->in_place;
}

const nw_method *nw_choose_method(const nw_node *node, nw_backend backend) {
    static const nw_method reference = {.lower = lower_to_reference};
    static const nw_method *const for_floats[] = {
        &nw_conv_method,  &nw_matmul_method, &nw_attention_method, &nw_pool_method,
        &nw_chain_method, &nw_lanes_method,  &nw_resize_method,    NULL};
    static const nw_method *const for_others[] = {&nw_byte_product_method,
                                                  &nw_byte_elementwise_method, &nw_byte_pool_method,
                                                  &nw_byte_sum_method, NULL};
    bool tunable = backend == NW_BACKEND_CPU;
    bool floats = true;
    for (int i = NW_OUTPUT; i < node->input_count; i++) {
        const nw_value *value = i == NW_OUTPUT ? node->output : node->inputs[i];
        tunable = tunable && (!value || nw_shape_count(&value->type.shape) > 0);
        floats = floats && (!value || value->type.dtype == NW_F32);
    }
    for (const nw_method *const *method = floats ? for_floats : for_others; tunable && *method;
         method++)
        if ((*method)->suits(node))
            return *method;
    return &reference;
}

nw_view nw_new_view(nw_lowering *lowering, nw_buffer_kind kind, nw_type type) {
    nw_shape_check(lowering->job, &type.shape);
    nw_buffer *buffer = NW_NEW(lowering->job, nw_buffer);
    *buffer = (nw_buffer){.kind = kind, .id = -1, .size = nw_type_bytes(&type)};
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
                    .backend = lowering->options->backend,
                    .output = operands->output,
                    .group = {lowering->program->steps.count, .count = 1, .parts = 1},
                    .nodes = lowering->nodes,
                    .turns = lowering->turns};
    memcpy(step.inputs, operands->inputs, sizeof step.inputs);
    if (launch->scratch_bytes > 0) {
        int bytes = nw_narrow(lowering->job, (int64_t)launch->scratch_bytes);
        step.scratch =
            nw_new_view(lowering, NW_BUFFER_TEMPORARY, (nw_type){NW_U8, NW_SHAPE(bytes)});
    }
    nw_program *program = lowering->program;
    NW_PUSH(lowering->job, program->steps, step);
    return &program->steps.items[program->steps.count - 1];
}

/* A constant whose elements are all the same need store only one. */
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
    if (nw_shape_count(&to->layout.shape) == 0 || nw_view_equal(from, to))
        return;
    nw_view source = shrunk(lowering, from);
    nw_launch launch = nw_launch_copy(lowering->job, to->dtype, &source.layout, &to->layout);
    nw_add_step(lowering, &launch, &(nw_operands){{source}, *to});
}

nw_view nw_derive(nw_lowering *lowering, const nw_launch *launch, const nw_view *source,
                  nw_shape shape) {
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
    nw_layout dense = nw_layout_dense(&source->layout.shape);
    nw_launch launch = nw_launch_copy(lowering->job, source->dtype, &source->layout, &dense);
    return nw_derive(lowering, &launch, source, dense.shape);
}
