/* Resize, and Upsample before it. */
#include "import/onnx/operator.h"
#include "import/sampling.h"

#include <math.h>

/* What becomes of each axis. */
typedef struct {
    nw_shape shape;
    float scales[NW_MAX_RANK];
} stretch;

static stretch unchanged(const nw_shape *shape) {
    stretch result = {.shape = *shape};
    for (int axis = 0; axis < shape->rank; axis++)
        result.scales[axis] = 1;
    return result;
}

static void set_axis(const nw_onnx_call *call, stretch *to, int axis, float scale, float size) {
    NW_ONNX_VALID(call, scale > 0 && size < 0x1p31F, "a scale is %g", scale);
    to->scales[axis] = scale;
    to->shape.dims[axis] = (int)size;
}

static stretch by_scales(const nw_onnx_call *call, nw_integers axes, nw_tensor scales) {
    stretch to = unchanged(&call->in[0]->type.shape);
    int count = nw_shape_count(&scales.type.shape);
    NW_ONNX_VALID(call, count == axes.count, "there are %d scales for %d axes", count, axes.count);
    for (int i = 0; i < count; i++) {
        int axis = (int)axes.items[i];
        float scale = (float)nw_tensor_real(&scales, i);
        set_axis(call, &to, axis, scale, scale * (float)to.shape.dims[axis]);
    }
    return to;
}

enum { STRETCH, NOT_LARGER, NOT_SMALLER };

static stretch by_sizes(const nw_onnx_call *call, nw_integers axes, nw_shape sizes, int policy) {
    const nw_shape *from = &call->in[0]->type.shape;
    stretch to = unchanged(from);
    NW_ONNX_VALID(call, sizes.rank == axes.count, "there are %d sizes for %d axes", sizes.rank,
                  axes.count);
    float common = NAN;
    for (int i = 0; i < axes.count; i++) {
        int axis = (int)axes.items[i], size = from->dims[axis];
        NW_ONNX_VALID(call, (size > 0) == (sizes.dims[i] > 0), "an axis of %d cannot become %d",
                      size, sizes.dims[i]);
        to.shape.dims[axis] = sizes.dims[i];
        to.scales[axis] = size > 0 ? (float)sizes.dims[i] / (float)size : 1;
        common = (policy == NOT_LARGER ? fminf : fmaxf)(common, to.scales[axis]);
    }
    if (policy != STRETCH)
        NW_FOR_EACH (axis, axes)
            set_axis(call, &to, (int)*axis, common, roundf(common * (float)from->dims[*axis]));
    return to;
}

static bool changes(const nw_onnx_call *call, const stretch *to, int axis) {
    return to->scales[axis] != 1 || to->shape.dims[axis] != call->in[0]->type.shape.dims[axis];
}

/* Before opset 11, shrinking rounded up and growing rounded down. */
static nw_resize_rounding rounding_for(const nw_onnx_call *call, const nw_resize_attrs *attrs,
                                       float scale) {
    if (call->opset >= 11)
        return attrs->rounding;
    return scale < 1 ? NW_ROUND_CEIL : NW_ROUND_FLOOR;
}

/* Every mode is separable, so any set of axes can be done in ones and neighbouring twos. */
static nw_value *apply(const nw_onnx_call *call, const stretch *to, const nw_resize_attrs *common) {
    nw_value *x = call->in[0];
    if (nw_shape_equal(&x->type.shape, &to->shape)) /* onnxruntime copies, whatever the scales. */
        return x;
    for (int axis = to->shape.rank - 1; axis >= 0; axis--) {
        if (!changes(call, to, axis))
            continue;
        nw_resize_attrs attrs = *common;
        attrs.rounding = rounding_for(call, common, to->scales[axis]);
        bool pair = axis > 0 && changes(call, to, axis - 1) &&
                    rounding_for(call, common, to->scales[axis - 1]) == attrs.rounding;
        axis -= pair;
        attrs.axes = (nw_axes){axis, 1 + pair};
        for (int i = 0; i < attrs.axes.count; i++) {
            attrs.sizes[i] = to->shape.dims[axis + i];
            attrs.scales[i] = to->scales[axis + i];
        }
        x = nw_resize(call->graph, x, attrs);
    }
    return x;
}

static nw_resize_mode mode_of(nw_onnx_call *call) {
    static const char *const modes[] = {[NW_RESIZE_NEAREST] = "nearest",
                                        [NW_RESIZE_LINEAR] = "linear",
                                        [NW_RESIZE_CUBIC] = "cubic",
                                        NULL};
    return (nw_resize_mode)nw_onnx_choice(call, "mode", modes, NW_RESIZE_NEAREST);
}

static nw_value *upsample(nw_onnx_call *call) {
    int rank = call->in[0]->type.shape.rank;
    nw_tensor scales;
    NW_ONNX_VALID(call,
                  call->opset <= 10 && call->input_count == 1 + (call->opset >= 9) &&
                      (call->opset < 9 || call->in[1]),
                  "its inputs are not those of opset %d", call->opset);
    if (call->opset >= 9) {
        scales = nw_onnx_known(call, 1);
    } else {
        nw_floats given = nw_onnx_required(call, "scales", NW_ONNX_FLOATS)->floats;
        scales = (nw_tensor){{NW_F32, NW_SHAPE(given.count)}, given.items};
    }
    stretch to = by_scales(call, nw_onnx_axes(call, (nw_integers){0}, rank, rank), scales);
    nw_resize_attrs attrs = {.mode = mode_of(call), .coordinates = NW_ASYMMETRIC};
    NW_ONNX_SUPPORTED(call, attrs.mode != NW_RESIZE_CUBIC, "cubic resizing before opset 11");
    return apply(call, &to, &attrs);
}

/* One more kind of coordinates. The core op lacks it, since the data may give its region. */
enum { CROP_AND_RESIZE = NW_ASYMMETRIC + 1 };

static nw_resize_attrs sampling_of(nw_onnx_call *call) {
    static const char *const coordinates[] = {[NW_HALF_PIXEL] = "half_pixel",
                                              [NW_HALF_PIXEL_SYMMETRIC] = "half_pixel_symmetric",
                                              [NW_PYTORCH_HALF_PIXEL] = "pytorch_half_pixel",
                                              [NW_TF_HALF_PIXEL_FOR_NN] = "tf_half_pixel_for_nn",
                                              [NW_ALIGN_CORNERS] = "align_corners",
                                              [NW_ASYMMETRIC] = "asymmetric",
                                              [CROP_AND_RESIZE] = "tf_crop_and_resize",
                                              NULL};
    static const char *const roundings[] = {[NW_ROUND_PREFER_FLOOR] = "round_prefer_floor",
                                            [NW_ROUND_PREFER_CEIL] = "round_prefer_ceil",
                                            [NW_ROUND_FLOOR] = "floor",
                                            [NW_ROUND_CEIL] = "ceil",
                                            NULL};
    nw_resize_attrs attrs = {.mode = mode_of(call)};
    attrs.coordinates = (nw_resize_coordinates)nw_onnx_choice(
        call, "coordinate_transformation_mode", coordinates, NW_HALF_PIXEL);
    attrs.rounding =
        (nw_resize_rounding)nw_onnx_choice(call, "nearest_mode", roundings, NW_ROUND_PREFER_FLOOR);
    attrs.cubic_coefficient = nw_onnx_float(call, "cubic_coeff_a", -0.75F);
    attrs.excludes_outside = nw_onnx_flag(call, "exclude_outside", false);
    attrs.antialiases = nw_onnx_flag(call, "antialias", false);
    return attrs;
}

/* Where each output lies in the input, as [1, size, 1], along the axis that is `index` of `count`.
 */
static nw_value *cropped_places(const nw_onnx_call *call, int index, int count, int from,
                                int size) {
    nw_graph *graph = call->graph;
    nw_value *region = nw_cast(graph, nw_reshape(graph, call->in[1], NW_SHAPE(2 * count)), NW_F32);
    nw_value *start = nw_slice(graph, region, (nw_slice_attrs){0, index, 1, 1});
    nw_value *end = nw_slice(graph, region, (nw_slice_attrs){0, count + index, 1, 1});
    nw_value *steps = nw_cast(graph, nw_positions(graph, &NW_SHAPE(1, size, 1), 1), NW_F32);
    steps = size > 1 ? steps : nw_with_scalar(graph, NW_FN_ADD, steps, 0.5);
    steps = nw_binary(graph, NW_FN_MULTIPLY, steps, nw_binary(graph, NW_FN_SUBTRACT, end, start));
    /* In double, so that no rewrite of these steps can carry the last place over the edge. */
    steps = nw_with_scalar(graph, NW_FN_MULTIPLY, nw_cast(graph, steps, NW_F64), from - 1);
    steps = nw_with_scalar(graph, NW_FN_DIVIDE, steps, nw_max(size - 1, 1));
    start = nw_with_scalar(graph, NW_FN_MULTIPLY, nw_cast(graph, start, NW_F64), from - 1);
    return nw_cast(graph, nw_binary(graph, NW_FN_ADD, start, steps), NW_F32);
}

static nw_value *rounded(nw_graph *graph, nw_value *places, nw_resize_rounding rounding) {
    static const struct {
        double shift;
        nw_function function;
    } ways[] = {[NW_ROUND_PREFER_FLOOR] = {-0.5, NW_FN_CEIL},
                [NW_ROUND_PREFER_CEIL] = {0.5, NW_FN_FLOOR},
                [NW_ROUND_FLOOR] = {0, NW_FN_FLOOR},
                [NW_ROUND_CEIL] = {0, NW_FN_CEIL}};
    return nw_unary(graph, ways[rounding].function,
                    nw_with_scalar(graph, NW_FN_ADD, places, ways[rounding].shift));
}

static nw_value *crop_and_resize(nw_onnx_call *call, nw_integers axes, const stretch *to,
                                 const nw_resize_attrs *attrs, float outside) {
    nw_graph *graph = call->graph;
    NW_ONNX_VALID(call, call->in[1], "the region is missing");
    NW_ONNX_SUPPORTED(call, !attrs->antialiases && !attrs->excludes_outside,
                      "tf_crop_and_resize with antialias or exclude_outside");
    nw_value *x = call->in[0], *inside = nw_scalar(graph, NW_BOOL, 1);
    nw_shape shape = x->type.shape;
    for (int i = 0; i < axes.count; i++) {
        int axis = (int)axes.items[i], from = shape.dims[axis], size = to->shape.dims[axis];
        nw_value *places = cropped_places(call, i, axes.count, from, size);
        nw_value *kept = nw_map(graph, (nw_operation){NW_FN_CLAMP, 0, (float)(from - 1)}, &places);
        kept = nw_reshape(graph, nw_binary(graph, NW_FN_EQUAL, kept, places), NW_SHAPE(size));
        inside = nw_binary(graph, NW_FN_AND, inside, nw_align(graph, kept, axis, shape.rank));
        places = attrs->mode == NW_RESIZE_NEAREST ? rounded(graph, places, attrs->rounding)
                                                  : nw_cast(graph, places, x->type.dtype);
        nw_lanes lanes = nw_lanes_of(&shape, (nw_axes){axis, 1});
        x = nw_sample(graph, nw_reshape(graph, x, NW_SHAPE(lanes.outer, from, lanes.inner)),
                      &places,
                      (nw_sampling){attrs->mode, NW_BEYOND_EDGE, attrs->cubic_coefficient});
        shape.dims[axis] = size;
    }
    return nw_select(graph, inside, nw_reshape(graph, x, shape),
                     nw_scalar(graph, x->type.dtype, outside));
}

static bool has_elements(const nw_value *value) {
    return value && nw_shape_count(&value->type.shape) > 0;
}

static nw_value *resize(nw_onnx_call *call) {
    static const char *const policies[] = {
        [STRETCH] = "stretch", [NOT_LARGER] = "not_larger", [NOT_SMALLER] = "not_smaller", NULL};
    enum { SCALES = 2, SIZES = 3 };
    if (call->opset < 11)
        return upsample(call);
    int rank = call->in[0]->type.shape.rank;
    nw_resize_attrs attrs = sampling_of(call);
    nw_integers axes = nw_onnx_axes(call, nw_onnx_ints(call, "axes"), rank, rank);
    int policy = nw_onnx_choice(call, "keep_aspect_ratio_policy", policies, STRETCH);
    NW_ONNX_VALID(call, has_elements(call->in[SCALES]) != has_elements(call->in[SIZES]),
                  "it needs either scales or sizes");
    stretch to =
        has_elements(call->in[SCALES])
            ? by_scales(call, axes, nw_onnx_known(call, SCALES))
            : by_sizes(call, axes, nw_shape_of(call->job, nw_onnx_known_ints(call, SIZES)), policy);
    float outside = nw_onnx_float(call, "extrapolation_value", 0);
    if ((int)attrs.coordinates != CROP_AND_RESIZE)
        return apply(call, &to, &attrs);
    nw_onnx_widen(call);
    NW_ONNX_SUPPORTED(
        call, attrs.mode == NW_RESIZE_NEAREST || nw_dtypes[call->in[0]->type.dtype].kind == NW_REAL,
        "tf_crop_and_resize between integers");
    return crop_and_resize(call, axes, &to, &attrs, outside);
}

const nw_onnx_operator nw_onnx_resizing[] = {
    {"Resize", 1, 4, resize, 0},
    {"Upsample", 1, 2, upsample, 0},
    {0},
};
