/* Quantized bilinear resizing: int8 and int16 in fixed point, and uint8 in float. */
#include "import/tflite/geometry.h"
#include "import/tflite/quantized/operands.h"

#include <math.h>

enum { POSITION_BITS = 10, ONE = 1 << POSITION_BITS };

typedef struct {
    int in, out;
    bool aligns_corners, has_half_pixels, is_fixed;
} stretch;

/* Where a place of the output lies in the input. */
static float position_of(const stretch *axis, int place) {
    int corners = axis->aligns_corners && axis->out > 1;
    int in = axis->in - corners;
    int out = axis->out - corners;
    if (axis->is_fixed) {
        int64_t step = ((int64_t)ONE * in + out / 2) / out;
        int64_t fixed = place * step + (axis->has_half_pixels ? step / 2 - ONE / 2 : 0);
        return (float)fixed / ONE;
    }
    float step = (float)in / (float)out;
    return axis->has_half_pixels ? ((float)place + 0.5F) * step - 0.5F : (float)place * step;
}

/* The two neighbours of each place along an axis of an image. Weights broadcast to the image. */
typedef struct {
    nw_value *indices[2], *weights[2];
} neighbours;

static neighbours neighbours_along(nw_graph *graph, const stretch *along, int axis) {
    nw_shape shape = NW_SHAPE(1, 1, 1, 1);
    shape.dims[axis] = along->out;
    neighbours result;
    for (int side = 0; side < 2; side++) {
        int32_t *indices = NW_NEW_ARRAY(graph->job, int32_t, along->out);
        float *weights = NW_NEW_ARRAY(graph->job, float, along->out);
        for (int place = 0; place < along->out; place++) {
            float position = position_of(along, place);
            float past = position - fmaxf(floorf(position), 0);
            float nearest = side ? ceilf(position) : floorf(position);
            indices[place] = nw_min(nw_max((int32_t)nearest, 0), along->in - 1);
            weights[place] = (side ? past : 1 - past) * (along->is_fixed ? (float)ONE : 1);
        }
        result.indices[side] = nw_constant(graph, (nw_type){NW_I32, NW_SHAPE(along->out)}, indices);
        result.weights[side] = nw_constant(graph, (nw_type){NW_F32, shape}, weights);
    }
    return result;
}

static nw_value *weighted(nw_graph *graph, nw_value *x, const neighbours *near, int axis,
                          int side) {
    nw_value *weights = nw_cast(graph, near->weights[side], x->type.dtype);
    return nw_binary(graph, NW_FN_MULTIPLY, nw_gather(graph, x, near->indices[side], axis),
                     weights);
}

/* Integers allow one axis after the other. */
static nw_value *blend_fixed(nw_graph *graph, nw_value *x, const neighbours *near) {
    nw_dtype dtype = x->type.dtype;
    x = nw_cast(graph, x, dtype == NW_I8 ? NW_I32 : NW_I64);
    for (int i = 0; i < 2; i++) {
        nw_value *first = weighted(graph, x, &near[i], 1 + i, 0);
        x = nw_binary(graph, NW_FN_ADD, first, weighted(graph, x, &near[i], 1 + i, 1));
    }
    return nw_cast(graph, nw_with_scalar(graph, NW_FN_ROUNDING_SHIFT, x, 2 * POSITION_BITS), dtype);
}

/* Floats need the four corners in TensorFlow Lite's order. */
static nw_value *blend_real(nw_graph *graph, nw_value *x, const neighbours *near) {
    nw_value *real = nw_cast(graph, x, NW_F32);
    nw_value *rows[2];
    for (int side = 0; side < 2; side++)
        rows[side] = weighted(graph, real, &near[0], 1, side);
    nw_value *total = weighted(graph, rows[0], &near[1], 2, 0);
    for (int corner = 1; corner < 4; corner++)
        total = nw_binary(graph, NW_FN_ADD, total,
                          weighted(graph, rows[corner % 2], &near[1], 2, corner / 2));
    return nw_cast(graph, nw_with_scalar(graph, NW_FN_ADD, total, 0.5), x->type.dtype);
}

static nw_value *resize_bilinear(nw_tflite_call *call) {
    enum { LONGEST_EXACT = 1 << (24 - POSITION_BITS - 1) };
    nw_tflite_resizing to = nw_tflite_resize(call, true);
    nw_value *x = nw_tflite_per_tensor(call, 0).value;
    stretch along = {.aligns_corners = to.aligns_corners,
                     .has_half_pixels = to.centres,
                     .is_fixed = x->type.dtype != NW_U8};
    neighbours near[2];
    for (int i = 0; i < 2; i++) {
        along.in = x->type.shape.dims[1 + i];
        along.out = to.sizes[i];
        NW_SUPPORTED(call->job, along.in <= LONGEST_EXACT && along.out <= ONE * LONGEST_EXACT,
                     "resizing a quantized axis from %d to %d", along.in, along.out);
        near[i] = neighbours_along(call->graph, &along, 1 + i);
    }
    return (along.is_fixed ? blend_fixed : blend_real)(call->graph, x, near);
}

const nw_tflite_operator nw_tflite_quantized_resizes[] = {
    {"RESIZE_BILINEAR", NW_TFLITE_QUANTIZED, 2, 2, resize_bilinear, 0},
    {0},
};
