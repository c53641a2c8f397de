/* Operators that cut, join and pad. */
#include "graph/lengths.h"
#include "import/onnx/sized.h"
#include "import/onnx/sizes.h"
static nw_value *concat(nw_onnx_call *call) {
    int rank = call->in[0]->type.shape.rank;
    int axis = nw_onnx_axis(call, nw_onnx_required_int(call, "axis"), rank);
    return nw_concat(call->graph, call->in, call->input_count, axis);
}

typedef struct {
    int axis;
    int64_t step; /* Not zero. */
} cut;

/* One for each start, given the counts of the node's starts and ends. */
static const cut *cuts_of(nw_onnx_call *call, int starts, int ends) {
    nw_integers axes = nw_onnx_moved_ints(call, "axes", 3, 10), steps = nw_onnx_known_ints(call, 4);
    axes = nw_onnx_axes(call, axes, call->in[0]->type.shape.rank, starts);
    NW_ONNX_VALID(call, starts > 0 || call->in[1], "the starts are missing");
    NW_ONNX_VALID(
        call, axes.count == starts && ends == starts && (steps.count == starts || steps.count == 0),
        "the starts, ends, axes and steps differ in length");
    cut *cuts = NW_NEW_ARRAY(call->job, cut, starts);
    for (int i = 0; i < starts; i++) {
        cuts[i] = (cut){(int)axes.items[i], steps.count > 0 ? steps.items[i] : 1};
        NW_ONNX_VALID(call, cuts[i].step != 0, "a step is zero");
    }
    return cuts;
}

static nw_value *slice(nw_onnx_call *call) {
    nw_value *x = call->in[0];
    nw_integers starts = nw_onnx_moved_ints(call, "starts", 1, 10);
    nw_integers ends = nw_onnx_moved_ints(call, "ends", 2, 10);
    const cut *cuts = cuts_of(call, starts.count, ends.count);
    for (int i = 0; i < starts.count; i++) {
        int axis = cuts[i].axis;
        /* Unlike Python's, a backward slice from before the start takes the first element. */
        int64_t least = -(int64_t)x->type.shape.dims[axis];
        int64_t start = starts.items[i] < least ? least : starts.items[i];
        x = nw_slice_range(call->graph, x, axis, start, ends.items[i], cuts[i].step);
    }
    return x;
}

/* A bound of a slice, counted from the start and kept from `low` up to `size` + `high`. */
static nw_value *clamped_bound(nw_graph *graph, nw_value *bound, nw_value *size, int low,
                               int high) {
    bound = nw_with_scalar(graph, NW_FN_MAX, nw_with_scalar(graph, NW_FN_MIN, bound, INT32_MAX),
                           INT32_MIN);
    nw_value *negative = nw_with_scalar(graph, NW_FN_LESS, bound, 0);
    bound = nw_select(graph, negative, nw_binary(graph, NW_FN_ADD, bound, size), bound);
    bound = nw_with_scalar(graph, NW_FN_MAX, bound, low);
    return nw_onnx_settled(
        graph, nw_binary(graph, NW_FN_MIN, bound, nw_with_scalar(graph, NW_FN_ADD, size, high)));
}

static nw_values slice_bounds(nw_onnx_call *call, const char *name, int input) {
    if (call->opset >= 10)
        return nw_onnx_sizes(call, input);
    nw_integers numbers = nw_onnx_ints(call, name);
    nw_values bounds = {NW_NEW_ARRAY(call->job, nw_value *, numbers.count), numbers.count};
    for (int i = 0; i < bounds.count; i++)
        bounds.items[i] = nw_scalar(call->graph, NW_I64, (double)numbers.items[i]);
    return bounds;
}

nw_value *nw_onnx_sized_slice(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0];
    nw_values starts = slice_bounds(call, "starts", 1), ends = slice_bounds(call, "ends", 2);
    const cut *cuts = cuts_of(call, starts.count, ends.count);
    for (int i = 0; i < starts.count; i++) {
        int axis = cuts[i].axis;
        int64_t step = cuts[i].step;
        int back = -(step < 0);
        nw_value *length = nw_size_along(graph, x, axis);
        nw_value *start = clamped_bound(graph, starts.items[i], length, 0, back);
        nw_value *end = clamped_bound(graph, ends.items[i], length, back, back);
        if (step == 1 && nw_onnx_size_is(start, 0))
            x = nw_limit(graph, x, axis, end);
        else
            x = nw_gather(graph, nw_unlimit(graph, x, axis),
                          nw_onnx_steps_between(graph, start, end, step), axis);
    }
    return x;
}

static nw_value *split(nw_onnx_call *call) {
    nw_value *x = call->in[0];
    int axis = nw_onnx_axis_attribute(call, 0);
    int size = x->type.shape.dims[axis], parts = call->output_count;
    nw_integers sizes = nw_onnx_moved_ints(call, "split", 1, 13);
    NW_ONNX_VALID(call,
                  nw_onnx_int(call, "num_outputs", parts) == parts &&
                      (sizes.count == 0 || sizes.count == parts),
                  "the count of parts is not that of its %d outputs", parts);
    NW_ONNX_VALID(call, sizes.count > 0 || call->opset >= 18 || size % parts == 0,
                  "%d does not split into %d equal parts", size, parts);
    for (int left = size; sizes.count < parts;) {
        int count = nw_min(nw_divide_up(size, parts), left);
        NW_PUSH(call->job, sizes, count);
        left -= count;
    }
    nw_split(call->graph, x, axis, sizes, call->out);
    return call->out[0];
}

static nw_value *pad(nw_onnx_call *call) {
    static const char *const modes[] = {[NW_PAD_CONSTANT] = "constant",
                                        [NW_PAD_REFLECT] = "reflect",
                                        [NW_PAD_EDGE] = "edge",
                                        [NW_PAD_WRAP] = "wrap",
                                        NULL};
    nw_value *x = call->in[0], *fill = call->in[2];
    nw_shape shape = x->type.shape;
    nw_pad_attrs attrs = {.mode =
                              (nw_pad_mode)nw_onnx_choice(call, "mode", modes, NW_PAD_CONSTANT)};
    nw_integers pads = nw_onnx_moved_ints(call, "pads", 1, 11);
    nw_integers axes = nw_onnx_axes(call, nw_onnx_known_ints(call, 3), shape.rank, shape.rank);
    NW_ONNX_VALID(call, pads.count == 2 * axes.count, "there are %d pads for %d axes", pads.count,
                  axes.count);
    if (call->opset < 11)
        fill = nw_scalar(call->graph, x->type.dtype, nw_onnx_float(call, "value", 0));
    for (int i = 0; i < axes.count; i++) {
        int axis = (int)axes.items[i], size = shape.dims[axis];
        int begin = nw_narrow(call->job, pads.items[i]);
        int end = nw_narrow(call->job, pads.items[axes.count + i]);
        int64_t first = -(int64_t)nw_min(begin, 0), last = (int64_t)size + nw_min(end, 0);
        NW_ONNX_SUPPORTED(call, first <= last, "cropping more than an axis holds");
        x = nw_slice_range(call->graph, x, axis, first, last, 1);
        attrs.begin[axis] = nw_max(begin, 0);
        attrs.end[axis] = nw_max(end, 0);
    }
    return nw_pad(call->graph, x, attrs.mode == NW_PAD_CONSTANT ? fill : NULL, attrs);
}

static nw_value *center_crop_pad(nw_onnx_call *call) {
    nw_value *x = call->in[0];
    int rank = x->type.shape.rank;
    nw_integers axes = nw_onnx_axes(call, nw_onnx_ints(call, "axes"), rank, rank);
    nw_shape sizes = nw_shape_of(call->job, nw_onnx_known_ints(call, 1));
    NW_ONNX_VALID(call, sizes.rank == axes.count, "there are %d sizes for %d axes", sizes.rank,
                  axes.count);
    nw_pad_attrs attrs = {.mode = NW_PAD_CONSTANT};
    for (int i = 0; i < axes.count; i++) {
        int axis = (int)axes.items[i], size = x->type.shape.dims[axis],
            kept = nw_min(size, sizes.dims[i]);
        x = nw_slice(call->graph, x, (nw_slice_attrs){axis, (size - kept) / 2, kept, 1});
        attrs.begin[axis] = (sizes.dims[i] - kept) / 2;
        attrs.end[axis] = sizes.dims[i] - kept - attrs.begin[axis];
    }
    return nw_pad(call->graph, x, NULL, attrs);
}

const nw_onnx_operator nw_onnx_slicing[] = {
    {"CenterCropPad", 2, 2, center_crop_pad, 0},
    {"Concat", 1, NW_ONNX_VARIADIC, concat, 0},
    {"Pad", 1, 4, pad, 0},
    {"Slice", 1, 5, slice, 0},
    {"Split", 1, 2, split, 0},
    {0},
};
