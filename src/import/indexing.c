#include "import/indexing.h"

#include "base/limits.h"
#include "graph/ops.h"
#include "import/arrange.h"

#include <math.h>

nw_value *nw_as_indices(nw_graph *graph, nw_value *numbers) {
    nw_dtype dtype = numbers->type.dtype;
    if (nw_dtypes[dtype].kind == NW_REAL) {
        nw_value *ordered = nw_binary(graph, NW_FN_EQUAL, numbers, numbers);
        numbers = nw_select(graph, ordered, numbers, nw_scalar(graph, dtype, -INFINITY));
    }
    return nw_cast(graph, numbers, NW_I64);
}

nw_value *nw_from_start(nw_graph *graph, nw_value *indices) {
    if (nw_dtypes[indices->type.dtype].kind != NW_SIGNED)
        return indices;
    if (indices->type.dtype != NW_I64)
        indices = nw_cast(graph, indices, NW_I32);
    return nw_select(graph, nw_with_scalar(graph, NW_FN_LESS, indices, 0),
                     nw_scalar(graph, indices->type.dtype, INT32_MAX), indices);
}

nw_value *nw_look_up(nw_graph *graph, nw_value *table, nw_value *indices) {
    return nw_gather(graph, table, nw_from_start(graph, indices), 0);
}

nw_addressing nw_address(nw_graph *graph, const nw_shape *data, nw_value *indices,
                         int64_t batch_axes) {
    const nw_shape *tuples = &indices->type.shape;
    int last = tuples->rank - 1, length = last >= 0 ? tuples->dims[last] : 0;
    bool fits =
        batch_axes >= 0 && batch_axes <= last && length > 0 && batch_axes + length <= data->rank;
    for (int axis = 0; fits && axis < batch_axes; axis++)
        fits = data->dims[axis] == tuples->dims[axis];
    NW_VALID(graph->job, fits, "indices of %s do not fit %s", nw_shape_text(graph->job, tuples),
             nw_shape_text(graph->job, data));
    int first = (int)batch_axes, end = first + length, batch = nw_shape_span(data, 0, first);
    nw_addressing result = {.rows = NW_SHAPE(batch, nw_shape_span(data, first, end),
                                             nw_shape_span(data, end, data->rank))};
    nw_append_axes(graph->job, &result.picked, tuples, 0, last);
    nw_append_axes(graph->job, &result.picked, data, end, data->rank);

    indices =
        nw_reshape(graph, indices, NW_SHAPE(batch, nw_shape_span(tuples, first, last), length));
    for (int axis = first; axis < end; axis++) {
        /* Looking the offset up, and not multiplying, checks each index against its own axis. */
        nw_value *offsets = nw_positions(graph, &NW_SHAPE(data->dims[axis]), 0);
        offsets =
            nw_with_scalar(graph, NW_FN_MULTIPLY, offsets, nw_shape_span(data, axis + 1, end));
        nw_value *column = nw_slice(graph, indices, (nw_slice_attrs){2, axis - first, 1, 1});
        nw_value *term = nw_gather(graph, offsets, column, 0);
        result.flat = result.flat ? nw_binary(graph, NW_FN_ADD, result.flat, term) : term;
    }
    return result;
}

nw_value *nw_gather_nd(nw_graph *graph, nw_value *x, nw_value *indices, int64_t batch_axes) {
    nw_addressing at = nw_address(graph, &x->type.shape, indices, batch_axes);
    nw_value *rows = nw_reshape(graph, x, at.rows);
    return nw_reshape(graph, nw_gather_along(graph, rows, at.flat, 1), at.picked);
}

nw_value *nw_one_hot(nw_graph *graph, nw_value *indices, int axis, int depth) {
    indices = nw_unsqueeze(graph, nw_cast(graph, indices, NW_I64), 1U << axis);
    nw_shape shape = indices->type.shape;
    shape.dims[axis] = depth;
    return nw_binary(graph, NW_FN_EQUAL, indices, nw_positions(graph, &shape, axis));
}

nw_value *nw_find_extreme(nw_graph *graph, nw_value *x, int axis, nw_reduction extreme, bool last) {
    int size = x->type.shape.dims[axis];
    NW_VALID(graph->job, size > 0, "axis %d is empty", axis);
    nw_value *hit = nw_binary(graph, NW_FN_EQUAL, x, nw_reduce(graph, x, extreme, 1U << axis));
    if (nw_dtypes[x->type.dtype].kind == NW_REAL) {
        nw_value *unordered = nw_unary(graph, NW_FN_NOT, nw_binary(graph, NW_FN_EQUAL, x, x));
        hit = nw_binary(graph, NW_FN_OR, hit, unordered);
    }
    nw_value *index = nw_cast(graph, nw_positions(graph, &x->type.shape, axis), NW_I32);
    index = nw_select(graph, hit, index, nw_scalar(graph, NW_I32, last ? -1 : size));
    return nw_reduce(graph, index, last ? NW_MAXIMUM : NW_MINIMUM, 1U << axis);
}

enum { START, LIMIT, STEP, BOUND_COUNT };

/* Without a sign, since a span may need all 64 bits. */
static double integer_steps(const nw_tensor *bounds) {
    int64_t step = nw_tensor_integer(&bounds[STEP], 0);
    int64_t low = nw_tensor_integer(&bounds[step < 0 ? LIMIT : START], 0);
    int64_t high = nw_tensor_integer(&bounds[step < 0 ? START : LIMIT], 0);
    if (step == 0 || low >= high)
        return step == 0 ? NAN : 0;
    uint64_t stride = step < 0 ? -(uint64_t)step : (uint64_t)step;
    uint64_t count = ((uint64_t)high - (uint64_t)low - 1) / stride + 1;
    return (double)count;
}

/* The span is rounded as its type rounds it, which decides whether a last step fits. */
static double real_steps(const nw_tensor *bounds, bool rounds_quotient) {
    bool single = bounds[START].type.dtype == NW_F32;
    double span = nw_tensor_real(&bounds[LIMIT], 0) - nw_tensor_real(&bounds[START], 0);
    double quotient = (single ? (float)span : span) / nw_tensor_real(&bounds[STEP], 0);
    return ceil(single && rounds_quotient ? (float)quotient : quotient);
}

nw_value *nw_progression(nw_graph *graph, nw_value *const *bounds, bool rounds_quotient) {
    nw_dtype dtype = bounds[START]->type.dtype;
    nw_dtype wide = nw_dtypes[dtype].kind == NW_REAL ? NW_F64 : NW_I64;
    nw_tensor known[BOUND_COUNT];
    nw_value *widened[BOUND_COUNT];
    for (int i = 0; i < BOUND_COUNT; i++) {
        known[i] = nw_constant_tensor(bounds[i]);
        NW_VALID(graph->job,
                 known[i].type.dtype == dtype && nw_shape_count(&known[i].type.shape) == 1,
                 "input %d is not one %s", i, nw_dtypes[dtype].name);
        widened[i] = nw_cast(graph, nw_flatten(graph, bounds[i]), wide);
    }
    double count = wide == NW_F64 ? real_steps(known, rounds_quotient) : integer_steps(known);
    NW_VALID(graph->job, isfinite(count), "the range has no end");
    NW_VALID(graph->job, count <= NW_MAX_ELEMENTS,
             "the range has more than the limit of %d elements", NW_MAX_ELEMENTS);
    nw_value *y = nw_cast(graph, nw_positions(graph, &NW_SHAPE((int)fmax(count, 0)), 0), wide);
    y = nw_binary(graph, NW_FN_MULTIPLY, y, widened[STEP]);
    return nw_cast(graph, nw_binary(graph, NW_FN_ADD, y, widened[START]), dtype);
}

nw_value *nw_cumulative(nw_graph *graph, nw_value *x, nw_function function, int axis,
                        bool exclusive, bool backward) {
    nw_reduction reduction = function == NW_FN_MULTIPLY ? NW_PRODUCT : NW_SUM;
    int size = x->type.shape.dims[axis];
    x = backward ? nw_reverse(graph, x, axis) : x;
    if (exclusive && size > 0) {
        nw_pad_attrs pad = {.mode = NW_PAD_CONSTANT};
        pad.begin[axis] = 1;
        x = nw_pad(graph, nw_slice(graph, x, (nw_slice_attrs){axis, 0, size - 1, 1}),
                   nw_reduction_of_nothing(graph, x->type.dtype, reduction), pad);
    }
    x = nw_accumulate(graph, x, reduction, axis);
    return backward ? nw_reverse(graph, x, axis) : x;
}
