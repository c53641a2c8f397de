/* How each op works on rooms, and what lengths its result has. */
#include "graph/lengths.h"
#include "graph/ops.h"

#include <math.h>
#include <string.h>

typedef struct {
    nw_graph *graph;
    const nw_op *op;
    nw_attrs attrs;
    nw_value **in;
    int count, rank;
    nw_value *lengths[NW_MAX_RANK]; /* Of the result. */
} pending;

static _Noreturn void refuse(const pending *node) {
    nw_fail(node->graph->job,
            "%s is not supported along an axis whose size depends on the data; stop before it with "
            "--output",
            node->op->name);
}

/* Builds the node on operands whose lengths have all been dealt with. */
static nw_value *finish(pending *node) {
    for (int i = 0; i < node->count; i++)
        if (node->in[i] && node->in[i]->lengths)
            refuse(node);
    nw_value *result =
        nw_graph_add_node(node->graph, node->op, node->in, node->count, &node->attrs);
    for (int axis = 0; axis < result->type.shape.rank; axis++)
        if (node->lengths[axis])
            result = nw_limit(node->graph, result, axis, node->lengths[axis]);
    return result;
}

static bool shares(const pending *node, unsigned operands, int i, int axis, bool broadcasts) {
    return node->in[i] && operands >> nw_min(i, 31) & 1 &&
           !(broadcasts && node->in[i]->type.shape.dims[axis] == 1);
}

/* The operands in the mask broadcast along the axis, or agree on its size, which the result takes.
 */
static void share_axis(pending *node, unsigned operands, int axis, bool broadcasts) {
    nw_graph *graph = node->graph;
    bool varies = false;
    for (int i = 0; i < node->count; i++)
        varies |= shares(node, operands, i, axis, broadcasts) && nw_length(node->in[i], axis);
    if (!varies)
        return;
    nw_value *size = NULL;
    int room = INT32_MAX;
    for (int i = 0; i < node->count; i++) {
        if (!shares(node, operands, i, axis, broadcasts))
            continue;
        nw_value *own = nw_size_along(graph, node->in[i], axis);
        size = size ? nw_provided(graph, size, nw_binary(graph, NW_FN_EQUAL, size, own)) : own;
        room = nw_min(room, node->in[i]->type.shape.dims[axis]);
    }
    for (int i = 0; i < node->count; i++)
        if (shares(node, operands, i, axis, broadcasts))
            node->in[i] = nw_with_room(graph, nw_unlimit(graph, node->in[i], axis), axis, room);
    node->lengths[axis] = size;
}

/* All the axes but the given ones. */
static void share_others(pending *node, unsigned operands, nw_axes but, bool broadcasts) {
    for (int axis = 0; axis < node->rank; axis++)
        if (axis < but.first || axis >= but.first + but.count)
            share_axis(node, operands, axis, broadcasts);
}

static void fill_axes(pending *node, int operand, nw_axes axes, nw_value *fill) {
    for (int axis = axes.first; axis < axes.first + axes.count; axis++)
        node->in[operand] = nw_filled(node->graph, node->in[operand], axis, fill);
}

static nw_value *constant_like(const pending *node, int operand, double number) {
    return nw_scalar(node->graph, node->in[operand]->type.dtype, number);
}

static nw_value *elementwise(pending *node) {
    share_others(node, ~0U, (nw_axes){0}, true);
    return finish(node);
}

static nw_value *transpose(pending *node) {
    nw_lengths lengths = *node->in[0]->lengths;
    node->in[0] = lengths.room;
    for (int axis = 0; axis < node->rank; axis++)
        if (node->attrs.transpose.perm[axis] >= 0 && node->attrs.transpose.perm[axis] < node->rank)
            node->lengths[axis] = lengths.of[node->attrs.transpose.perm[axis]];
    return finish(node);
}

static nw_value *slice(pending *node) {
    share_others(node, 1, (nw_axes){node->attrs.slice.axis, 1}, false);
    return finish(node);
}

static nw_value *pad(pending *node) {
    for (int axis = 0; axis < node->rank; axis++)
        if (node->attrs.pad.begin[axis] == 0 && node->attrs.pad.end[axis] == 0)
            share_axis(node, 1, axis, false);
    return finish(node);
}

/* A length passes to the axis that starts where its own does, counting whole blocks of what follows
 * it. That suits the builders' own reshapes. A model's must say their sizes. */
static nw_value *reshape(pending *node) {
    nw_graph *graph = node->graph;
    nw_lengths lengths = *node->in[0]->lengths;
    const nw_shape *from = &lengths.room->type.shape, *to = &node->attrs.shape;
    node->in[0] = lengths.room;
    for (int axis = 0; axis < from->rank; axis++) {
        if (!lengths.of[axis])
            continue;
        int heir = 0;
        while (heir < to->rank && nw_shape_span(to, 0, heir + 1) <= nw_shape_span(from, 0, axis))
            heir++;
        if (heir == to->rank || nw_shape_span(to, 0, heir) != nw_shape_span(from, 0, axis))
            refuse(node);
        node->lengths[heir] = lengths.of[axis];
        if (to->dims[heir] == from->dims[axis])
            continue;
        for (int later = axis + 1; later < from->rank; later++)
            if (lengths.of[later])
                refuse(node);
        nw_value *scaled = nw_with_scalar(graph, NW_FN_MULTIPLY, lengths.of[axis], to->dims[heir]);
        node->lengths[heir] = nw_with_scalar(graph, NW_FN_DIVIDE, scaled, from->dims[axis]);
    }
    return finish(node);
}

/* Joins the rooms, and then closes the gap after each part. */
static nw_value *concat(pending *node) {
    nw_graph *graph = node->graph;
    int axis = node->attrs.axis;
    if (axis < 0 || axis >= node->rank)
        refuse(node);
    share_others(node, ~0U, (nw_axes){axis, 1}, false);
    nw_value **sizes = NW_NEW_ARRAY(graph->job, nw_value *, node->count);
    for (int i = 0; i < node->count; i++) {
        sizes[i] = nw_size_along(graph, node->in[i], axis);
        node->in[i] = nw_unlimit(graph, node->in[i], axis);
    }
    nw_value *joined = finish(node);

    /* Each element of the rooms is scattered to its place. A part's spare ones land on the places
     * of later parts, which then overwrite them. */
    nw_value **places = NW_NEW_ARRAY(graph->job, nw_value *, node->count);
    nw_value *total = nw_scalar(graph, NW_I64, 0);
    bool has_gaps = false;
    for (int i = 0; i < node->count; i++) {
        nw_shape line = NW_SHAPE(node->in[i]->type.shape.dims[axis]);
        has_gaps |= !total->data;
        places[i] = nw_binary(graph, NW_FN_ADD, nw_positions(graph, &line, 0), total);
        total = nw_binary(graph, NW_FN_ADD, total, sizes[i]);
    }
    if (has_gaps) {
        nw_value *all = nw_concat(graph, places, node->count, 0);
        nw_value *own = nw_positions(graph, &all->type.shape, 0);
        nw_value *sources = nw_scatter_along(graph, own, all, own, (nw_scatter_attrs){0});
        joined = nw_gather(graph, joined, sources, axis);
    }
    return nw_limit(graph, joined, axis, total);
}

/* Spare indices become zero, which is in range. */
static nw_value *gather(pending *node) {
    nw_graph *graph = node->graph;
    int axis = node->attrs.axis;
    if (axis < 0 || axis >= node->rank)
        refuse(node);
    nw_value *indices = node->in[1] = nw_indices_into(graph, node->in[0], axis, node->in[1]);
    node->in[0] = nw_unlimit(graph, node->in[0], axis);
    fill_axes(node, 1, (nw_axes){0, node->rank}, constant_like(node, 1, 0));
    for (int i = 0; i < node->rank; i++)
        if (nw_length(indices, i))
            node->in[1] = nw_limit(graph, node->in[1], i, nw_length(indices, i));
    share_axis(node, 2, axis, true);
    share_others(node, 3, (nw_axes){axis, 1}, true);
    return finish(node);
}

static nw_value *reduce(pending *node) {
    nw_graph *graph = node->graph;
    nw_reduce_attrs *attrs = &node->attrs.reduce;
    const nw_value *x = node->in[0];
    bool averages = attrs->reduction == NW_MEAN;
    attrs->reduction = averages ? NW_SUM : attrs->reduction;
    fill_axes(node, 0, attrs->axes,
              nw_reduction_of_nothing(graph, x->type.dtype, attrs->reduction));
    share_others(node, 1, attrs->axes, false);
    nw_value *count =
        nw_size_across(graph, x, attrs->axes.first, attrs->axes.first + attrs->axes.count);
    nw_value *total = finish(node);
    return averages ? nw_binary(graph, NW_FN_DIVIDE, total, nw_cast(graph, count, x->type.dtype))
                    : total;
}

static nw_value *softmax(pending *node) {
    const nw_value *x = node->in[0];
    fill_axes(node, 0, node->attrs.softmax.axes, constant_like(node, 0, -INFINITY));
    share_others(node, 1, (nw_axes){0}, false);
    memcpy(node->lengths, x->lengths->of, sizeof node->lengths);
    return finish(node);
}

static nw_value *norm(pending *node) {
    share_others(node, 1, node->attrs.norm.axes, false);
    return finish(node);
}

static nw_value *top_k(pending *node) {
    share_others(node, 1, (nw_axes){node->attrs.top_k.axis, 1}, false);
    return finish(node);
}

static nw_value *matmul(pending *node) {
    int rows = node->rank - 2, columns = node->rank - 1;
    share_others(node, 1 << NW_DATA | 1 << NW_WEIGHTS, (nw_axes){rows, 2}, true);
    share_axis(node, 1 << NW_DATA, rows, false);
    share_axis(node, 1 << NW_WEIGHTS, columns, false);
    return finish(node);
}

static nw_value *by_image(pending *node) {
    share_axis(node, 1, 0, false);
    return finish(node);
}

static const struct {
    const nw_op *op;
    nw_value *(*rule)(pending *node);
} rules[] = {
    {&nw_op_map, elementwise},
    {&nw_op_expand, elementwise},
    {&nw_op_transpose, transpose},
    {&nw_op_slice, slice},
    {&nw_op_pad, pad},
    {&nw_op_reshape, reshape},
    {&nw_op_concat, concat},
    {&nw_op_gather, gather},
    {&nw_op_reduce, reduce},
    {&nw_op_softmax, softmax},
    {&nw_op_norm, norm},
    {&nw_op_top_k, top_k},
    {&nw_op_matmul, matmul},
    {&nw_op_conv, by_image},
    {&nw_op_pool, by_image},
    {&nw_op_conv_transpose, by_image},
};

nw_value *nw_add_node_with_lengths(nw_graph *graph, const nw_op *op, nw_value *const *inputs,
                                   int input_count, const void *attrs) {
    pending node = {.graph = graph,
                    .op = op,
                    .in =
                        nw_duplicate(graph->job, inputs, (size_t)input_count * sizeof(nw_value *)),
                    .count = input_count,
                    .rank = inputs[0]->type.shape.rank};
    memcpy(&node.attrs, attrs, op->attrs_size);
    for (int i = 0; i < NW_COUNT_OF(rules); i++)
        if (rules[i].op == op)
            return rules[i].rule(&node);
    refuse(&node);
}
