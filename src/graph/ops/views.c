/* The ops that strides alone can express: reshape, transpose, slice and expand. */
#include "graph/ops/common.h"

static nw_type infer_reshape(nw_job *job, const nw_node *node) {
    const nw_type *x = &node->inputs[0]->type;
    const nw_shape *shape = &node->attrs.shape;
    nw_shape_check(job, shape);
    if (nw_shape_count(shape) != nw_shape_count(&x->shape))
        nw_fail(job, "the shape %s cannot become %s; check the shapes of the inputs",
                nw_shape_text(job, &x->shape), nw_shape_text(job, shape));
    return (nw_type){x->dtype, *shape};
}

static bool view_reshape(const nw_node *node, nw_layout *layout) {
    return nw_layout_reshape(layout, &node->attrs.shape);
}

const nw_op nw_op_reshape = {
    .name = "reshape",
    .attrs_size = sizeof(nw_shape),
    .infer = infer_reshape,
    .view = view_reshape,
};

nw_value *nw_reshape(nw_graph *graph, nw_value *x, nw_shape shape) {
    if (nw_shape_equal(&x->type.shape, &shape))
        return x;
    shape = nw_shape_raise(&shape, 0);
    return nw_graph_add_node(graph, &nw_op_reshape, &x, 1, &shape);
}

nw_value *nw_raise(nw_graph *graph, nw_value *x, int rank) {
    return nw_reshape(graph, x, nw_shape_raise(&x->type.shape, rank));
}

static nw_type infer_transpose(nw_job *job, const nw_node *node) {
    const nw_type *x = &node->inputs[0]->type;
    nw_type type = *x;
    unsigned taken = 0;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        int source = node->attrs.transpose.perm[axis];
        nw_check_axes(job, &x->shape, (nw_axes){source, 1});
        if (taken & 1U << source)
            nw_fail(job, "its permutation names axis %d twice", source);
        taken |= 1U << source;
        type.shape.dims[axis] = x->shape.dims[source];
    }
    return type;
}

static void describe_transpose(nw_text *text, const nw_node *node) {
    nw_describe_numbers(text, "perm", node->attrs.transpose.perm, node->output->type.shape.rank);
}

static bool view_transpose(const nw_node *node, nw_layout *layout) {
    *layout = nw_layout_permute(layout, node->attrs.transpose.perm);
    return true;
}

const nw_op nw_op_transpose = {
    .name = "transpose",
    .attrs_size = sizeof(nw_transpose_attrs),
    .infer = infer_transpose,
    .describe = describe_transpose,
    .view = view_transpose,
};

nw_value *nw_transpose(nw_graph *graph, nw_value *x, const int *perm) {
    nw_transpose_attrs attrs = {0};
    bool moves = false;
    for (int axis = 0; axis < x->type.shape.rank; axis++) {
        attrs.perm[axis] = perm[axis];
        moves |= perm[axis] != axis;
    }
    return moves ? nw_graph_add_node(graph, &nw_op_transpose, &x, 1, &attrs) : x;
}

/* Turns all the axes after the first. */
static nw_value *rotate(nw_graph *graph, nw_value *x, int turns) {
    int perm[NW_MAX_RANK] = {0};
    int count = x->type.shape.rank - 1;
    for (int i = 0; i < count; i++)
        perm[1 + i] = 1 + (i + count + turns) % count;
    nw_origin *origin = graph->origin;
    graph->origin = NULL;
    nw_value *rotated = nw_transpose(graph, x, perm);
    graph->origin = origin;
    return rotated;
}

nw_value *nw_to_channels_last(nw_graph *graph, nw_value *x) { return rotate(graph, x, 1); }

nw_value *nw_to_channels_first(nw_graph *graph, nw_value *x) { return rotate(graph, x, -1); }

static nw_type infer_slice(nw_job *job, const nw_node *node) {
    const nw_slice_attrs *slice = &node->attrs.slice;
    nw_type type = node->inputs[0]->type;
    nw_check_axes(job, &type.shape, (nw_axes){slice->axis, 1});
    int length = type.shape.dims[slice->axis];
    int64_t last = slice->start + ((int64_t)slice->count - 1) * slice->step;
    if (slice->count != 0 && (slice->count < 0 || slice->start < 0 || slice->start >= length ||
                              last < 0 || last >= length))
        nw_fail(job, "%d elements from %d in steps of %d do not fit axis %d of %s", slice->count,
                slice->start, slice->step, slice->axis, nw_shape_text(job, &type.shape));
    type.shape.dims[slice->axis] = slice->count;
    return type;
}

static void describe_slice(nw_text *text, const nw_node *node) {
    const nw_slice_attrs *slice = &node->attrs.slice;
    nw_text_print(text, " axis=%d start=%d step=%d", slice->axis, slice->start, slice->step);
}

static bool view_slice(const nw_node *node, nw_layout *layout) {
    const nw_slice_attrs *slice = &node->attrs.slice;
    *layout = nw_layout_slice(layout, slice->axis, slice->start, slice->count, slice->step);
    return true;
}

const nw_op nw_op_slice = {
    .name = "slice",
    .attrs_size = sizeof(nw_slice_attrs),
    .infer = infer_slice,
    .describe = describe_slice,
    .permute = nw_permute_axis,
    .view = view_slice,
};

nw_value *nw_slice(nw_graph *graph, nw_value *x, nw_slice_attrs attrs) {
    nw_check_axes(graph->job, &x->type.shape, (nw_axes){attrs.axis, 1});
    if (attrs.count == 1)
        attrs.step = 1;
    if (attrs.start == 0 && attrs.step == 1 && attrs.count == x->type.shape.dims[attrs.axis])
        return x;
    return nw_graph_add_node(graph, &nw_op_slice, &x, 1, &attrs);
}

static nw_type infer_expand(nw_job *job, const nw_node *node) {
    const nw_type *x = &node->inputs[0]->type;
    const nw_shape *shape = &node->attrs.shape;
    nw_shape reached = nw_shape_broadcast(job, &x->shape, shape);
    if (x->shape.rank != shape->rank || !nw_shape_equal(&reached, shape))
        nw_fail(job, "the shape %s does not expand to %s", nw_shape_text(job, &x->shape),
                nw_shape_text(job, shape));
    return (nw_type){x->dtype, *shape};
}

static bool view_expand(const nw_node *node, nw_layout *layout) {
    layout->shape = node->attrs.shape;
    return true;
}

static bool permute_expand(nw_attrs *attrs, int rank, const int *perm) {
    nw_permute_numbers(attrs->shape.dims, rank, perm);
    return true;
}

const nw_op nw_op_expand = {
    .name = "expand",
    .attrs_size = sizeof(nw_shape),
    .infer = infer_expand,
    .permute = permute_expand,
    .view = view_expand,
};

nw_value *nw_expand(nw_graph *graph, nw_value *x, nw_shape shape) {
    x = nw_raise(graph, x, shape.rank);
    if (nw_shape_equal(&x->type.shape, &shape))
        return x;
    shape = nw_shape_raise(&shape, 0);
    return nw_graph_add_node(graph, &nw_op_expand, &x, 1, &shape);
}
