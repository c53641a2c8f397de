/* The integer ops other than products: lookup, integer_binary, integer_sum and integer_softmax. */
#include "kernel/generic/integer.h"
#include "graph/ops/common.h"

nw_range nw_integer_limits(nw_dtype dtype) {
    int bits = nw_min(8 * nw_dtypes[dtype].size, 32);
    if (nw_dtypes[dtype].kind == NW_UNSIGNED)
        return (nw_range){0, (int32_t)((1U << nw_min(bits, 31)) - 1)};
    int32_t high = (int32_t)((1U << (bits - 1)) - 1);
    return (nw_range){-high - 1, high};
}

static void check_bytes(nw_job *job, const nw_value *x) {
    if (x->type.dtype != NW_I8 && x->type.dtype != NW_U8)
        nw_fail(job, "it takes int8 or uint8, not %s", nw_dtypes[x->type.dtype].name);
}

static void check_table(nw_job *job, const nw_value *table, nw_dtype dtype) {
    nw_check_type(job, table, &(nw_type){dtype, NW_SHAPE(256)}, "table");
}

static nw_type infer_lookup(nw_job *job, const nw_node *node) {
    nw_dtype dtype = node->inputs[1]->type.dtype;
    check_bytes(job, node->inputs[0]);
    check_table(job, node->inputs[1], dtype);
    return (nw_type){dtype, node->inputs[0]->type.shape};
}

static nw_launch reference_lookup(nw_job *job, const nw_node *node) {
    const nw_type *type = &node->output->type;
    return nw_launch_new(job, NW_KERNEL_LOOKUP, &(nw_lookup_params){nw_dtypes[type->dtype].size},
                         nw_shape_count(&type->shape));
}

const nw_op nw_op_lookup = {
    .name = "lookup",
    .infer = infer_lookup,
    .permute = nw_permute_nothing,
    .tables = 1U << 1,
    .reference = reference_lookup,
    .in_place = 1U << 0,
};

nw_value *nw_lookup(nw_graph *graph, nw_value *x, nw_value *table) {
    return nw_graph_add_node(graph, &nw_op_lookup, (nw_value *[]){x, table}, 2, &(nw_attrs){0});
}

static nw_type infer_binary(nw_job *job, const nw_node *node) {
    const nw_integer_arithmetic *arithmetic = &node->attrs.integer_binary.arithmetic;
    for (int i = 0; i < 2; i++)
        nw_check_quantized(job, node->inputs[i], arithmetic->zero_points[i]);
    nw_check_same_dtype(job, node->inputs[0], node->inputs[1]);
    return (nw_type){arithmetic->output.dtype, nw_shape_broadcast(job, &node->inputs[0]->type.shape,
                                                                  &node->inputs[1]->type.shape)};
}

static void describe_binary(nw_text *text, const nw_node *node) {
    nw_text_print(text, " %s", nw_functions[node->attrs.integer_binary.function].name);
    nw_describe_requantization(text, &node->attrs.integer_binary.arithmetic.output);
}

static nw_launch reference_binary(nw_job *job, const nw_node *node) {
    nw_integer_binary_params params = {.function = node->attrs.integer_binary.function,
                                       .dtype = node->inputs[0]->type.dtype,
                                       .arithmetic = node->attrs.integer_binary.arithmetic};
    params.loops = nw_operand_loops(node, &node->output->type.shape, params.strides);
    return nw_launch_new(job, NW_KERNEL_INTEGER_BINARY, &params,
                         nw_loops_turns(&params.loops, params.loops.rank - 1));
}

const nw_op nw_op_integer_binary = {
    .name = "integer_binary",
    .attrs_size = sizeof(nw_integer_binary_attrs),
    .infer = infer_binary,
    .describe = describe_binary,
    .permute = nw_permute_nothing,
    .reference = reference_binary,
    .in_place = ~0U,
};

nw_value *nw_integer_binary(nw_graph *graph, nw_value *a, nw_value *b,
                            nw_integer_binary_attrs attrs) {
    return nw_add_elementwise(graph, &nw_op_integer_binary, (nw_value *[]){a, b}, 2, &attrs);
}

static nw_type infer_sum(nw_job *job, const nw_node *node) {
    const nw_integer_sum_attrs *attrs = &node->attrs.integer_sum;
    nw_check_quantized(job, node->inputs[0], attrs->zero_point);
    return (nw_type){attrs->output.dtype,
                     nw_reduced_shape(job, &node->inputs[0]->type.shape, attrs->axes)};
}

static void describe_sum(nw_text *text, const nw_node *node) {
    nw_describe_axes(text, node->attrs.integer_sum.axes);
    nw_describe_requantization(text, &node->attrs.integer_sum.output);
}

static nw_launch reference_sum(nw_job *job, const nw_node *node) {
    const nw_integer_sum_attrs *attrs = &node->attrs.integer_sum;
    const nw_type *x = &node->inputs[0]->type;
    nw_integer_sum_params params = {x->dtype, attrs->zero_point, attrs->multiplier, attrs->output,
                                    nw_lanes_of(&x->shape, attrs->axes)};
    return nw_launch_new(job, NW_KERNEL_INTEGER_SUM, &params,
                         nw_shape_count(&node->output->type.shape));
}

const nw_op nw_op_integer_sum = {
    .name = "integer_sum",
    .attrs_size = sizeof(nw_integer_sum_attrs),
    .infer = infer_sum,
    .describe = describe_sum,
    .permute = nw_permute_axes,
    .reference = reference_sum,
};

nw_value *nw_integer_sum(nw_graph *graph, nw_value *x, nw_integer_sum_attrs attrs) {
    return nw_graph_add_node(graph, &nw_op_integer_sum, &x, 1, &attrs);
}

static nw_type infer_softmax(nw_job *job, const nw_node *node) {
    nw_type type = {node->attrs.dtype, node->inputs[0]->type.shape};
    check_bytes(job, node->inputs[0]);
    check_table(job, node->inputs[1], NW_I32);
    nw_check_axes(job, &type.shape, (nw_axes){0, 1});
    if (type.dtype != NW_I8 && type.dtype != NW_U8 && type.dtype != NW_I16)
        nw_fail(job, "it gives int8, uint8 or int16, not %s", nw_dtypes[type.dtype].name);
    return type;
}

static nw_launch reference_softmax(nw_job *job, const nw_node *node) {
    const nw_type *type = &node->output->type;
    nw_range limits = nw_integer_limits(type->dtype);
    nw_integer_softmax_params params = {
        node->inputs[0]->type.dtype,
        nw_channels(node->output),
        8 * nw_dtypes[type->dtype].size,
        {type->dtype, NW_UNSCALED, limits.begin, limits.begin, limits.end}};
    return nw_launch_new(job, NW_KERNEL_INTEGER_SOFTMAX, &params,
                         nw_shape_span(&type->shape, 0, type->shape.rank - 1));
}

const nw_op nw_op_integer_softmax = {
    .name = "integer_softmax",
    .attrs_size = sizeof(nw_dtype),
    .infer = infer_softmax,
    .reference = reference_softmax,
    .in_place = 1U << 0,
};

nw_value *nw_integer_softmax(nw_graph *graph, nw_value *x, nw_value *exponentials, nw_dtype dtype) {
    return nw_graph_add_node(graph, &nw_op_integer_softmax, (nw_value *[]){x, exponentials}, 2,
                             &dtype);
}
