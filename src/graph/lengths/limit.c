#include "graph/lengths.h"
#include "graph/ops.h"

nw_value *nw_length(const nw_value *x, int axis) {
    return x && x->lengths ? x->lengths->of[axis] : NULL;
}

nw_value *nw_size_along(nw_graph *graph, const nw_value *x, int axis) {
    nw_value *length = nw_length(x, axis);
    return length ? length : nw_scalar(graph, NW_I64, x->type.shape.dims[axis]);
}

nw_value *nw_size_across(nw_graph *graph, const nw_value *x, int begin, int end) {
    nw_value *product = NULL;
    int fixed = 1;
    for (int axis = begin; axis < end; axis++) {
        nw_value *length = nw_length(x, axis);
        if (length)
            product = product ? nw_binary(graph, NW_FN_MULTIPLY, product, length) : length;
        else
            fixed *= x->type.shape.dims[axis];
    }
    if (!product)
        return nw_scalar(graph, NW_I64, fixed);
    return fixed == 1 ? product : nw_with_scalar(graph, NW_FN_MULTIPLY, product, fixed);
}

static nw_value *with_length(nw_graph *graph, nw_value *x, int axis, nw_value *length) {
    nw_lengths lengths = x->lengths ? *x->lengths : (nw_lengths){.room = x};
    lengths.of[axis] = length;
    bool varies = false;
    for (int i = 0; i < NW_MAX_RANK; i++)
        varies |= lengths.of[i] != NULL;
    if (!varies)
        return lengths.room;
    nw_value *value = NW_NEW(graph->job, nw_value);
    *value = (nw_value){.type = x->type,
                        .id = graph->value_count++,
                        .lengths = nw_duplicate(graph->job, &lengths, sizeof lengths),
                        .follows_lengths = true};
    return value;
}

nw_value *nw_unlimit(nw_graph *graph, nw_value *x, int axis) {
    return with_length(graph, x, axis, NULL);
}

static nw_value *resized(nw_graph *graph, nw_value *x, int axis, int room) {
    nw_pad_attrs pad = {.mode = NW_PAD_CONSTANT};
    pad.end[axis] = room - x->type.shape.dims[axis];
    if (pad.end[axis] <= 0)
        return nw_slice(graph, x, (nw_slice_attrs){axis, 0, room, 1});
    return nw_pad(graph, x, NULL, pad);
}

nw_value *nw_with_room(nw_graph *graph, nw_value *x, int axis, int room) {
    nw_value *length = nw_length(x, axis);
    return with_length(graph, resized(graph, nw_unlimit(graph, x, axis), axis, room), axis, length);
}

nw_value *nw_limit(nw_graph *graph, nw_value *x, int axis, nw_value *length) {
    int room = x->type.shape.dims[axis];
    length = nw_cast(graph, nw_reshape(graph, length, (nw_shape){0}), NW_I64);
    if (!(nw_interval_of(length, 0).low >= 0))
        length = nw_with_scalar(graph, NW_FN_MAX, length, 0);
    if (!(nw_interval_of(length, 0).high <= room))
        length = nw_with_scalar(graph, NW_FN_MIN, length, room);
    nw_interval bounds = nw_interval_of(length, 0);
    x = nw_unlimit(graph, x, axis);
    if (length->data || bounds.high == 0)
        return resized(graph, x, axis, (int)bounds.high);
    length->follows_lengths = true;
    /* An axis of size one would broadcast, and builders would pass over it. */
    return with_length(graph, resized(graph, x, axis, nw_max((int)bounds.high, 2)), axis, length);
}

nw_value *nw_filled(nw_graph *graph, nw_value *x, int axis, nw_value *fill) {
    nw_value *length = nw_length(x, axis);
    if (!length)
        return x;
    nw_value *inside =
        nw_binary(graph, NW_FN_LESS, nw_positions(graph, &x->type.shape, axis), length);
    return nw_select(graph, inside, nw_unlimit(graph, x, axis), fill);
}

nw_value *nw_provided(nw_graph *graph, nw_value *x, nw_value *condition) {
    if (nw_interval_of(condition, 0).low == 1)
        return x;
    nw_value *row = nw_reshape(graph, x, NW_SHAPE(1, nw_shape_count(&x->type.shape)));
    nw_value *index = nw_cast(graph, nw_unary(graph, NW_FN_NOT, condition), NW_I32);
    row = nw_gather_along(graph, row, nw_reshape(graph, index, NW_SHAPE(1, 1)), 0);
    return nw_reshape(graph, row, x->type.shape);
}

nw_value *nw_indices_into(nw_graph *graph, const nw_value *x, int axis, nw_value *indices) {
    nw_value *length = nw_length(x, axis);
    if (!length)
        return indices;
    indices = nw_cast(graph, indices, NW_I64);
    nw_value *negative = nw_with_scalar(graph, NW_FN_LESS, indices, 0);
    indices = nw_select(graph, negative, nw_binary(graph, NW_FN_ADD, indices, length), indices);
    nw_value *inside = nw_binary(graph, NW_FN_LESS, nw_cast(graph, indices, NW_U64),
                                 nw_cast(graph, length, NW_U64));
    return nw_select(graph, inside, indices, nw_scalar(graph, NW_I64, x->type.shape.dims[axis]));
}
