/* The matrix products: matmul and attention. */
#include "kernel/generic/matmul.h"
#include "graph/ops/common.h"

nw_shape nw_matmul_shape(nw_job *job, const nw_shape *a, const nw_shape *b) {
    int last = a->rank - 1;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a mask is optional.
    if (a->rank < 2 || a->rank != b->rank || a->dims[last] != b->dims[last - 1])
        nw_fail(job, "%s and %s cannot be multiplied; check the shapes of the inputs",
                nw_shape_text(job, a), nw_shape_text(job, b));
    nw_shape rows = *a;
    nw_shape columns = *b;
    rows.dims[last] = columns.dims[last - 1] = 1;
    return nw_shape_broadcast(job, &rows, &columns);
}

nw_loops nw_row_loops(const nw_node *node, int count, unsigned whole, nw_strides *strides) {
    nw_shape rows = node->output->type.shape;
    nw_layout layouts[NW_MAX_INPUTS] = {0};
    rows.rank--;
    for (int i = 0; i < count && node->inputs[i]; i++) {
        layouts[i] = nw_layout_dense(&node->inputs[i]->type.shape);
        if (whole & 1U << i)
            layouts[i].strides[rows.rank - 1] = 0;
    }
    return nw_layouts_to_loops(&rows, layouts, count, strides);
}

static nw_type infer_matmul(nw_job *job, const nw_node *node) {
    const nw_value *a = node->inputs[NW_DATA];
    const nw_value *b = node->inputs[NW_WEIGHTS];
    nw_check_same_dtype(job, a, b);
    if (node->inputs[NW_BIAS] || node->inputs[NW_RESIDUAL] ||
        node->attrs.activation.function != NW_FN_IDENTITY)
        nw_check_real(job, a);
    nw_type type = {a->type.dtype, nw_matmul_shape(job, &a->type.shape, &b->type.shape)};
    nw_check_epilogue(job, node, &type);
    return type;
}

static void describe_matmul(nw_text *text, const nw_node *node) {
    nw_describe_activation(text, &node->attrs.activation);
}

static nw_launch reference_matmul(nw_job *job, const nw_node *node) {
    nw_strides strides[2];
    nw_loops rows = nw_row_loops(node, 2, 1U << NW_WEIGHTS, strides);
    nw_matmul_params params = {.dtype = node->output->type.dtype,
                               .depth = nw_channels(node->inputs[NW_DATA]),
                               .columns = nw_channels(node->output),
                               .rows = rows,
                               .a = strides[0],
                               .b = strides[1],
                               .activation = node->attrs.activation};
    return nw_launch_new(job, NW_KERNEL_MATMUL, &params, nw_loops_turns(&rows, rows.rank));
}

int64_t nw_matmul_macs(const nw_node *node) {
    return (int64_t)nw_shape_count(&node->output->type.shape) * nw_channels(node->inputs[NW_DATA]);
}

const nw_op nw_op_matmul = {
    .name = "matmul",
    .attrs_size = sizeof(nw_operation),
    .infer = infer_matmul,
    .describe = describe_matmul,
    .reference = reference_matmul,
    .macs = nw_matmul_macs,
};

nw_value *nw_matmul(nw_graph *graph, nw_value *a, nw_value *b) {
    int a_rank = a->type.shape.rank;
    int b_rank = b->type.shape.rank;
    if (a_rank == 0 || b_rank == 0)
        nw_fail(graph->job, "a scalar is no matrix; multiply by it elementwise");
    if (b_rank == 1)
        b = nw_reshape(graph, b, NW_SHAPE(b->type.shape.dims[0], 1));
    int rank = nw_max(a_rank, nw_max(b_rank, 2));
    nw_value *operands[NW_PRODUCT_OPERANDS] = {nw_raise(graph, a, rank)};
    operands[NW_WEIGHTS] = nw_raise(graph, b, rank);
    nw_value *product =
        nw_graph_add_node(graph, &nw_op_matmul, operands, NW_PRODUCT_OPERANDS, &(nw_operation){0});

    nw_shape shape = {0};
    for (int axis = 0; axis < rank; axis++)
        if (!(a_rank == 1 && axis == rank - 2) && !(b_rank == 1 && axis == rank - 1))
            nw_shape_append(graph->job, &shape, product->type.shape.dims[axis]);
    return nw_reshape(graph, product, shape);
}

static nw_type infer_attention(nw_job *job, const nw_node *node) {
    nw_value *const *inputs = node->inputs;
    nw_check_real(job, inputs[NW_QUERIES]);
    for (int i = 1; i < NW_ATTENTION_OPERANDS && inputs[i]; i++)
        nw_check_same_dtype(job, inputs[NW_QUERIES], inputs[i]);
    nw_shape scores =
        nw_matmul_shape(job, &inputs[NW_QUERIES]->type.shape, &inputs[NW_KEYS]->type.shape);
    if (inputs[NW_MASK]) {
        const nw_shape *mask = &inputs[NW_MASK]->type.shape;
        nw_shape masked = nw_shape_broadcast(job, &scores, mask);
        if (mask->rank != scores.rank || !nw_shape_equal(&masked, &scores))
            nw_fail(job, "the mask %s does not fit the scores %s", nw_shape_text(job, mask),
                    nw_shape_text(job, &scores));
    }
    return (nw_type){inputs[NW_QUERIES]->type.dtype,
                     nw_matmul_shape(job, &scores, &inputs[NW_VALUES]->type.shape)};
}

static void describe_attention(nw_text *text, const nw_node *node) {
    nw_text_print(text, " scale=%g%s", node->attrs.attention.scale,
                  node->attrs.attention.drops_nans ? " drops_nans" : "");
}

static nw_launch reference_attention(nw_job *job, const nw_node *node) {
    const nw_value *mask = node->inputs[NW_MASK];
    nw_attention_params params = {.dtype = node->output->type.dtype,
                                  .depth = nw_channels(node->inputs[NW_QUERIES]),
                                  .keys = nw_channels(node->inputs[NW_KEYS]),
                                  .value_depth = nw_channels(node->output),
                                  .mask_stride = mask && nw_channels(mask) > 1,
                                  .scale = node->attrs.attention.scale,
                                  .drops_nans = node->attrs.attention.drops_nans};
    params.rows =
        nw_row_loops(node, NW_ATTENTION_OPERANDS, 1U << NW_KEYS | 1U << NW_VALUES, params.strides);
    nw_launch launch = nw_launch_new(job, NW_KERNEL_ATTENTION, &params,
                                     nw_loops_turns(&params.rows, params.rows.rank));
    launch.scratch_bytes = (size_t)params.keys * sizeof(double);
    return launch;
}

static int64_t attention_macs(const nw_node *node) {
    const nw_shape *shape = &node->output->type.shape;
    return (int64_t)nw_shape_span(shape, 0, shape->rank - 1) * nw_channels(node->inputs[NW_KEYS]) *
           ((int64_t)nw_channels(node->inputs[NW_QUERIES]) + nw_channels(node->output));
}

const nw_op nw_op_attention = {
    .name = "attention",
    .attrs_size = sizeof(nw_attention_attrs),
    .infer = infer_attention,
    .describe = describe_attention,
    .reference = reference_attention,
    .macs = attention_macs,
};

nw_value *nw_attention(nw_graph *graph, nw_value *queries, nw_value *keys, nw_value *values,
                       nw_value *mask, nw_attention_attrs attrs) {
    nw_value *operands[] = {queries, keys, values,
                            mask ? nw_raise(graph, mask, queries->type.shape.rank) : NULL};
    return nw_graph_add_node(graph, &nw_op_attention, operands, NW_ATTENTION_OPERANDS, &attrs);
}
