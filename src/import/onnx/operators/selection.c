/* Operators that keep some elements and drop others, so that the data decides their size. */
#include "graph/lengths.h"
#include "import/arrange.h"
#include "import/onnx/operator.h"
#include "import/onnx/sizes.h"

#include <math.h>

static nw_value *flattened(nw_graph *graph, nw_value *x) {
    if (!x->lengths)
        return nw_flatten(graph, x);
    nw_value *size = nw_size_across(graph, x, 0, x->type.shape.rank);
    return nw_reshape_to_sizes(graph, x, &size, 1);
}

/* How many of a line of flags hold, up to and with each. */
static nw_value *running_count(nw_graph *graph, nw_value *flags) {
    return nw_accumulate(graph, nw_cast(graph, flags, NW_I32), NW_SUM, 0);
}

/* Where a line of flags holds, in rising order. */
static nw_value *true_positions(nw_graph *graph, nw_value *flags) {
    flags = nw_filled(graph, nw_cast(graph, flags, NW_BOOL), 0, nw_scalar(graph, NW_BOOL, 0));
    int room = flags->type.shape.dims[0];
    if (room == 0)
        return nw_constant(graph, (nw_type){NW_I64, NW_SHAPE(0)}, NULL);
    /* The n-th goes to place n, and all the others to place 0, which is dropped. */
    nw_value *counts = running_count(graph, flags);
    nw_value *places = nw_binary(graph, NW_FN_MULTIPLY, counts, nw_cast(graph, flags, NW_I32));
    nw_value *blank =
        nw_expand(graph, nw_scalar(graph, NW_I64, 0), NW_SHAPE(nw_narrow(graph->job, room + 1LL)));
    nw_value *positions = nw_scatter_along(
        graph, blank, places, nw_positions(graph, &flags->type.shape, 0), (nw_scatter_attrs){0});
    return nw_limit(graph, nw_slice(graph, positions, (nw_slice_attrs){0, 1, room, 1}), 0,
                    nw_slice(graph, counts, (nw_slice_attrs){0, room - 1, 1, 1}));
}

/* The coordinates of flat positions in a shape, each as a line. */
static void unravel(nw_graph *graph, nw_value *positions, const nw_shape *shape, nw_value **lines) {
    for (int axis = 0; axis < shape->rank; axis++) {
        int inner = nw_shape_span(shape, axis + 1, shape->rank);
        nw_value *line =
            inner > 1 ? nw_with_scalar(graph, NW_FN_DIVIDE, positions, inner) : positions;
        lines[axis] =
            axis > 0 ? nw_with_scalar(graph, NW_FN_MODULO, line, shape->dims[axis]) : line;
    }
}

/* As in onnxruntime, a scalar counts as a line of one. */
static nw_value *non_zero(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *flags = nw_cast(graph, nw_raise(graph, call->in[0], 1), NW_BOOL);
    nw_shape shape = flags->type.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        flags = nw_filled(graph, flags, axis, nw_scalar(graph, NW_BOOL, 0));
    nw_value *lines[NW_MAX_RANK] = {0};
    unravel(graph, true_positions(graph, flattened(graph, flags)), &shape, lines);
    return nw_stack(graph, lines, shape.rank, 0);
}

static nw_value *compress(nw_onnx_call *call) {
    nw_value *x = call->in[0], *condition = call->in[1];
    const nw_onnx_attribute *axis = nw_onnx_attribute_of(call, "axis", NW_ONNX_INT);
    NW_ONNX_VALID(call, condition->type.dtype == NW_BOOL && condition->type.shape.rank == 1,
                  "its condition is not a line of bool");
    return nw_gather(call->graph, axis ? x : flattened(call->graph, x),
                     true_positions(call->graph, condition),
                     axis ? nw_onnx_axis(call, axis->integers.items[0], x->type.shape.rank) : 0);
}

/* The fill sorts last. Where it ties with an element, the element comes first by its position. */
static nw_value *best_positions(nw_graph *graph, nw_value *x, nw_top_k_attrs attrs) {
    nw_dtype dtype = x->type.dtype;
    nw_value *last =
        attrs.ascending && nw_dtypes[dtype].kind == NW_REAL
            ? nw_scalar(graph, dtype, NAN)
            : nw_reduction_of_nothing(graph, dtype, attrs.ascending ? NW_MINIMUM : NW_MAXIMUM);
    return nw_cast(graph, nw_top_k(graph, nw_filled(graph, x, attrs.axis, last), attrs), NW_I64);
}

static nw_value *top_k(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0];
    nw_top_k_attrs attrs = {.axis = nw_onnx_axis_attribute(call, -1),
                            .ascending = !nw_onnx_flag(call, "largest", true)};
    nw_onnx_ignore(call, "sorted"); /* A sorted result serves either way. */
    NW_ONNX_VALID(call, call->opset < 10 || call->in[1], "k is missing");
    nw_value *k = call->opset < 10
                      ? nw_scalar(graph, NW_I64, (double)nw_onnx_required_int(call, "k"))
                      : nw_onnx_size(call, 1);
    nw_value *fits = nw_binary(graph, NW_FN_LESS_EQUAL, k, nw_size_along(graph, x, attrs.axis));
    NW_ONNX_VALID(call, nw_interval_of(fits, 0).high == 1 && nw_interval_of(k, 0).high >= 0,
                  "k is beyond the axis");
    attrs.count = (int)fmin(nw_interval_of(k, 0).high, x->type.shape.dims[attrs.axis]);
    nw_value *positions = best_positions(graph, x, attrs);
    positions = nw_limit(graph, positions, attrs.axis, nw_provided(graph, k, fits));
    call->out[1] = positions;
    return nw_gather_along(graph, nw_unlimit(graph, x, attrs.axis), positions, attrs.axis);
}

/* The order that sorts the rows of a matrix. Stable sorts from the last column on make it so. */
static nw_value *row_order(nw_graph *graph, nw_value *rows) {
    int count = rows->type.shape.dims[0];
    nw_value *order = nw_positions(graph, &NW_SHAPE(count), 0);
    for (int column = nw_channels(rows) - 1; column >= 0; column--) {
        nw_value *keys = flattened(graph, nw_slice(graph, rows, (nw_slice_attrs){1, column, 1, 1}));
        keys = nw_gather(graph, keys, order, 0);
        order = nw_gather(graph, order,
                          best_positions(graph, keys, (nw_top_k_attrs){0, count, true}), 0);
    }
    return order;
}

/* The line whose element order[i] is values[i]. */
static nw_value *unsorted(nw_graph *graph, nw_value *values, nw_value *order) {
    return nw_scatter_along(graph, values, order, values, (nw_scatter_attrs){0});
}

/* Whether each row differs from the one before it. */
static nw_value *starts_of_runs(nw_graph *graph, nw_value *rows) {
    int count = rows->type.shape.dims[0];
    nw_value *same =
        nw_binary(graph, NW_FN_EQUAL, nw_slice(graph, rows, (nw_slice_attrs){0, 0, count - 1, 1}),
                  nw_slice(graph, rows, (nw_slice_attrs){0, 1, count - 1, 1}));
    same = flattened(graph, nw_reduce(graph, same, NW_MINIMUM, 1U << 1));
    return nw_unary(graph, NW_FN_NOT, nw_pad(graph, same, NULL, (nw_pad_attrs){.begin = {1}}));
}

static nw_value *unique(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    const nw_onnx_attribute *given = nw_onnx_attribute_of(call, "axis", NW_ONNX_INT);
    bool sorted = nw_onnx_flag(call, "sorted", true);
    nw_value *x = given ? call->in[0] : flattened(graph, call->in[0]);
    int axis = given ? nw_onnx_axis(call, given->integers.items[0], x->type.shape.rank) : 0;
    nw_lanes lanes = nw_lanes_of(&x->type.shape, (nw_axes){axis, 1});
    NW_ONNX_SUPPORTED(call, lanes.length > 0, "an empty axis");
    nw_value *rows = nw_reshape(graph, x, NW_SHAPE(lanes.outer, lanes.length, lanes.inner));
    rows = nw_reshape(graph, nw_transpose(graph, rows, (int[]){1, 0, 2}),
                      NW_SHAPE(lanes.length, lanes.outer * lanes.inner));

    nw_value *order = row_order(graph, rows);
    nw_value *is_start = starts_of_runs(graph, nw_gather(graph, rows, order, 0));
    nw_value *runs = nw_with_scalar(graph, NW_FN_SUBTRACT,
                                    nw_cast(graph, running_count(graph, is_start), NW_I64), 1);
    nw_value *inverse = unsorted(graph, runs, order);
    nw_value *firsts = nw_gather(graph, order, true_positions(graph, is_start), 0);
    nw_value *count = nw_size_along(graph, firsts, 0);
    if (!sorted) {
        nw_top_k_attrs rising = {0, firsts->type.shape.dims[0], true};
        nw_value *by_first = best_positions(graph, firsts, rising);
        firsts = nw_gather(graph, firsts, nw_limit(graph, by_first, 0, count), 0);
        nw_value *ranks = unsorted(graph, nw_positions(graph, &by_first->type.shape, 0), by_first);
        inverse = nw_gather(graph, ranks, inverse, 0);
    }
    nw_value *ones = nw_expand(graph, nw_scalar(graph, NW_I64, 1), inverse->type.shape);
    nw_value *counts = nw_scatter_along(graph, nw_constant(graph, inverse->type, NULL), inverse,
                                        ones, (nw_scatter_attrs){0, NW_FN_ADD});
    call->out[1] = firsts;
    call->out[2] = inverse;
    call->out[3] = nw_limit(graph, counts, 0, count);
    return nw_gather(graph, x, firsts, axis);
}

/* As [images, 1, boxes, 4], with the low corner first. */
static nw_value *corners_of(nw_onnx_call *call, nw_value *boxes) {
    nw_graph *graph = call->graph;
    nw_value *a = nw_slice(graph, boxes, (nw_slice_attrs){2, 0, 2, 1});
    nw_value *b = nw_slice(graph, boxes, (nw_slice_attrs){2, 2, 2, 1});
    nw_value *corners[] = {nw_binary(graph, NW_FN_MIN, a, b), nw_binary(graph, NW_FN_MAX, a, b)};
    if (nw_onnx_flag(call, "center_point_box", false)) {
        nw_value *half = nw_with_scalar(graph, NW_FN_MULTIPLY, b, 0.5);
        corners[0] = nw_binary(graph, NW_FN_SUBTRACT, a, half);
        corners[1] = nw_binary(graph, NW_FN_ADD, a, half);
    }
    const int *dims = boxes->type.shape.dims;
    return nw_reshape(graph, nw_concat(graph, corners, 2, 2), NW_SHAPE(dims[0], 1, dims[1], 4));
}

static nw_value *optional_scalar(const nw_onnx_call *call, int input, nw_dtype dtype) {
    nw_value *given = call->in[input];
    return given ? nw_reshape(call->graph, given, (nw_shape){0}) : nw_scalar(call->graph, dtype, 0);
}

static nw_value *non_max_suppression(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *boxes = call->in[0], *scores = call->in[1];
    NW_ONNX_VALID(call,
                  boxes->type.shape.rank == 3 && nw_channels(boxes) == 4 &&
                      scores->type.shape.rank == 3,
                  "it needs boxes of [images, N, 4] and scores of [images, classes, N]");
    nw_value *unwanted = nw_scalar(graph, NW_F32, NAN); /* No comparison admits it. */
    nw_value *same_count = nw_binary(graph, NW_FN_EQUAL, nw_size_along(graph, boxes, 1),
                                     nw_size_along(graph, scores, 2));
    NW_ONNX_VALID(call, nw_interval_of(same_count, 0).high == 1,
                  "there is not a score for each box");
    scores = nw_filled(graph, scores, 2, unwanted);
    if (call->in[4])
        scores =
            nw_select(graph, nw_binary(graph, NW_FN_LESS, optional_scalar(call, 4, NW_F32), scores),
                      scores, unwanted);
    int room = nw_channels(scores);
    boxes = corners_of(call, nw_with_room(graph, nw_unlimit(graph, boxes, 1), 1, room));

    nw_value *most = optional_scalar(call, 2, NW_I64);
    nw_suppress_attrs attrs = {.candidates = room,
                               .capacity = (int)fmax(fmin(nw_interval_of(most, 0).high, room), 0),
                               .least_score = -INFINITY,
                               .decay = 1};
    nw_value *overlap = nw_provided(graph, optional_scalar(call, 3, NW_F32), same_count);
    nw_value *kept = nw_cast(graph, nw_suppress(graph, boxes, scores, overlap, attrs), NW_I64);
    nw_value *wanted =
        nw_binary(graph, NW_FN_AND,
                  nw_binary(graph, NW_FN_LESS, nw_positions(graph, &kept->type.shape, 2), most),
                  nw_binary(graph, NW_FN_LESS, nw_scalar(graph, NW_I64, -1), kept));
    nw_value *positions = true_positions(graph, flattened(graph, wanted));
    nw_value *lines[NW_MAX_RANK] = {0};
    unravel(graph, positions, &kept->type.shape, lines);
    lines[2] = nw_gather(graph, flattened(graph, kept), positions, 0);
    return nw_stack(graph, lines, 3, 1);
}

const nw_onnx_operator nw_onnx_selection[] = {
    {"Compress", 2, 2, compress, 0}, {"NonMaxSuppression", 2, 5, non_max_suppression, 0},
    {"NonZero", 1, 1, non_zero, 0},  {"TopK", 1, 2, top_k, 0},
    {"Unique", 1, 1, unique, 0},     {0},
};
