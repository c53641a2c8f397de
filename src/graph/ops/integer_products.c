/* The integer products: integer_conv, integer_conv_transpose and integer_matmul. */
#include "graph/ops/common.h"
#include "kernel/generic/integer_product.h"

enum { FILTER_NUMBERS = sizeof(nw_filter) / sizeof(int32_t) };

static nw_type product_type(nw_job *job, const nw_node *node, nw_shape shape) {
    const nw_integer_product_attrs *attrs = &node->attrs.integer_product;
    const nw_value *bias = node->inputs[NW_BIAS];
    const nw_filter *filters = node->inputs[NW_FILTERS]->data;
    int channels = shape.dims[shape.rank - 1];
    nw_check_quantized(job, node->inputs[NW_DATA], attrs->zero_point);
    for (int i = 0; i < channels; i++)
        nw_check_quantized(job, node->inputs[NW_WEIGHTS], filters[i].zero_point);
    nw_dtype bias_dtype = bias && bias->type.dtype == NW_I64 ? NW_I64 : NW_I32;
    nw_check_type(job, bias, &(nw_type){bias_dtype, NW_SHAPE(channels)}, "bias");
    return (nw_type){attrs->output.dtype, shape};
}

static void describe_product(nw_text *text, const nw_node *node) {
    const nw_integer_product_attrs *attrs = &node->attrs.integer_product;
    if (node->op != &nw_op_integer_matmul)
        nw_describe_window(text, node);
    if (attrs->groups > 1)
        nw_text_print(text, " groups=%d", attrs->groups);
    nw_text_print(text, " data_zero=%d", attrs->zero_point);
    nw_describe_requantization(text, &attrs->output);
}

static nw_integer_product product_params(const nw_node *node) {
    const nw_integer_product_attrs *attrs = &node->attrs.integer_product;
    const nw_value *bias = node->inputs[NW_BIAS];
    return (nw_integer_product){.data_dtype = node->inputs[NW_DATA]->type.dtype,
                                .weights_dtype = node->inputs[NW_WEIGHTS]->type.dtype,
                                .bias_dtype = bias ? bias->type.dtype : NW_I32,
                                .zero_point = attrs->zero_point,
                                .depth =
                                    nw_channels(node->inputs[NW_DATA]) / nw_max(attrs->groups, 1),
                                .filters = nw_channels(node->output),
                                .output = attrs->output};
}

static nw_value *add_product(nw_graph *graph, const nw_op *op, const nw_integer_operands *given,
                             int channels, const nw_integer_product_attrs *attrs) {
    nw_type filters = {NW_I32, NW_SHAPE(channels, FILTER_NUMBERS)};
    nw_value *operands[NW_PRODUCT_OPERANDS] = {given->data, given->weights, given->bias,
                                               nw_constant(graph, filters, given->filters)};
    return nw_graph_add_node(graph, op, operands, NW_PRODUCT_OPERANDS, attrs);
}

static nw_type infer_conv(nw_job *job, const nw_node *node) {
    return product_type(job, node, nw_conv_shape(job, node, node->attrs.integer_product.groups));
}

static nw_launch reference_conv(nw_job *job, const nw_node *node) {
    nw_integer_conv_params params = {.product = product_params(node),
                                     .transposed = node->op == &nw_op_integer_conv_transpose,
                                     .groups = node->attrs.integer_product.groups};
    for (int i = 0; i < 3; i++)
        params.slides[i] = nw_window_slide(node, 2 - i);
    return nw_voxel_launch(job, node, NW_KERNEL_INTEGER_CONV, &params);
}

const nw_op nw_op_integer_conv = {
    .name = "integer_conv",
    .attrs_size = sizeof(nw_integer_product_attrs),
    .infer = infer_conv,
    .describe = describe_product,
    .reference = reference_conv,
    .macs = nw_conv_macs,
};

const nw_op nw_op_integer_conv_transpose = {
    .name = "integer_conv_transpose",
    .attrs_size = sizeof(nw_integer_product_attrs),
    .infer = infer_conv,
    .describe = describe_product,
    .reference = reference_conv,
    .macs = nw_conv_macs,
    .terms = nw_window_terms,
};

static nw_value *add_conv(nw_graph *graph, const nw_op *op, const nw_integer_operands *operands,
                          nw_integer_product_attrs attrs) {
    nw_fill_taps(graph->job, &attrs.window, operands->data, operands->weights);
    return add_product(graph, op, operands, operands->weights->type.shape.dims[0], &attrs);
}

nw_value *nw_integer_conv(nw_graph *graph, nw_integer_operands operands,
                          nw_integer_product_attrs attrs) {
    return add_conv(graph, &nw_op_integer_conv, &operands, attrs);
}

nw_value *nw_integer_conv_transpose(nw_graph *graph, nw_integer_operands operands,
                                    nw_integer_product_attrs attrs) {
    return add_conv(graph, &nw_op_integer_conv_transpose, &operands, attrs);
}

static nw_type infer_matmul(nw_job *job, const nw_node *node) {
    return product_type(job, node,
                        nw_matmul_shape(job, &node->inputs[NW_DATA]->type.shape,
                                        &node->inputs[NW_WEIGHTS]->type.shape));
}

static nw_launch reference_matmul(nw_job *job, const nw_node *node) {
    nw_integer_matmul_params params = {.product = product_params(node)};
    params.rows = nw_row_loops(node, 2, 1U << NW_WEIGHTS, params.strides);
    return nw_launch_new(job, NW_KERNEL_INTEGER_MATMUL, &params,
                         nw_loops_turns(&params.rows, params.rows.rank));
}

const nw_op nw_op_integer_matmul = {
    .name = "integer_matmul",
    .attrs_size = sizeof(nw_integer_product_attrs),
    .infer = infer_matmul,
    .describe = describe_product,
    .reference = reference_matmul,
    .macs = nw_matmul_macs,
};

nw_value *nw_integer_matmul(nw_graph *graph, nw_integer_operands operands,
                            nw_integer_product_attrs attrs) {
    int rank = nw_max(2, nw_max(operands.data->type.shape.rank, operands.weights->type.shape.rank));
    operands.data = nw_raise(graph, operands.data, rank);
    operands.weights = nw_raise(graph, operands.weights, rank);
    attrs = (nw_integer_product_attrs){.zero_point = attrs.zero_point, .output = attrs.output};
    return add_product(graph, &nw_op_integer_matmul, &operands, nw_channels(operands.weights),
                       &attrs);
}
