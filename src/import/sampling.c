#include "import/sampling.h"

#include "graph/ops.h"

enum { MOST_TAPS = 4 };

/* The pixels of one axis that make up a sample. A single one has no weight. */
typedef struct {
    int count;
    nw_value *offsets[MOST_TAPS], *weights[MOST_TAPS];
} taps;

static nw_value *affine(nw_graph *graph, nw_value *x, double factor, double term) {
    return nw_with_scalar(graph, NW_FN_ADD, nw_with_scalar(graph, NW_FN_MULTIPLY, x, factor), term);
}

/* A whole place, brought inside. With zeros, the axis has gained one at each end. */
static nw_value *pixel_at(nw_graph *graph, nw_value *place, int size, nw_beyond beyond) {
    bool mirrors = beyond == NW_MIRROR_AT_EDGE || beyond == NW_MIRROR_AT_CENTRE;
    if (mirrors && size > 1) {
        double period = 2.0 * (size - (beyond == NW_MIRROR_AT_CENTRE));
        place = nw_with_scalar(graph, NW_FN_MODULO, place, period);
        place = nw_binary(graph, NW_FN_MIN, place,
                          affine(graph, place, -1, period - (beyond == NW_MIRROR_AT_EDGE)));
    } else {
        if (beyond == NW_BEYOND_ZEROS)
            place = nw_with_scalar(graph, NW_FN_ADD, place, 1);
        place = nw_map(graph, (nw_operation){NW_FN_CLAMP, 0, (float)(size - 1)}, &place);
    }
    return nw_cast(graph, place, NW_I32);
}

/* Keys' filter: a cubic in the distance, which is another one for the outer taps. */
static nw_value *cubic_weight(nw_graph *graph, nw_value *distance, bool outer, double a) {
    const double pieces[2][4] = {{a + 2, -(a + 3), 0, 1}, {a, -5 * a, 8 * a, -4 * a}};
    const double *terms = pieces[outer];
    nw_value *weight = affine(graph, distance, terms[0], terms[1]);
    for (int i = 2; i < 4; i++)
        weight = nw_with_scalar(graph, NW_FN_ADD,
                                nw_binary(graph, NW_FN_MULTIPLY, weight, distance), terms[i]);
    return weight;
}

static taps taps_at(nw_graph *graph, nw_value *place, int size, int stride, nw_sampling how) {
    static const int counts[] = {
        [NW_RESIZE_NEAREST] = 1, [NW_RESIZE_LINEAR] = 2, [NW_RESIZE_CUBIC] = MOST_TAPS};
    taps result = {.count = counts[how.mode]};
    nw_value *whole = nw_unary(graph, result.count == 1 ? NW_FN_ROUND : NW_FN_FLOOR, place);
    nw_value *fraction = nw_binary(graph, NW_FN_SUBTRACT, place, whole);
    for (int i = 0, shift = -((result.count - 1) / 2); i < result.count; i++, shift++) {
        nw_value *pixel =
            pixel_at(graph, nw_with_scalar(graph, NW_FN_ADD, whole, shift), size, how.beyond);
        result.offsets[i] = nw_with_scalar(graph, NW_FN_MULTIPLY, pixel, stride);
        if (how.mode == NW_RESIZE_LINEAR) {
            result.weights[i] = shift > 0 ? fraction : affine(graph, fraction, -1, 1);
        } else if (how.mode == NW_RESIZE_CUBIC) {
            nw_value *distance =
                affine(graph, fraction, shift > 0 ? -1 : 1, shift > 0 ? shift : -shift);
            result.weights[i] =
                cubic_weight(graph, distance, i == 0 || i == MOST_TAPS - 1, how.cubic_coefficient);
        }
    }
    return result;
}

/* NULL stands for the operation's identity. */
static nw_value *joined(nw_graph *graph, nw_function function, nw_value *a, nw_value *b) {
    return a && b ? nw_binary(graph, function, a, b) : a ? a : b;
}

nw_value *nw_sample(nw_graph *graph, nw_value *x, nw_value *const *places, nw_sampling how) {
    int last = x->type.shape.rank - 1, corners = 1;
    if (last - 1 > NW_MAX_SPATIAL || nw_shape_span(&x->type.shape, 1, last) == 0)
        nw_fail(graph->job, "%s cannot be sampled; pass pixels along one to %d axes",
                nw_shape_text(graph->job, &x->type.shape), NW_MAX_SPATIAL);
    /* A rim of zeros, as a weight of zero would not hide an infinite pixel. */
    nw_pad_attrs rim = {.mode = NW_PAD_CONSTANT};
    for (int axis = 1; axis < last; axis++)
        rim.begin[axis] = rim.end[axis] = how.beyond == NW_BEYOND_ZEROS;
    x = nw_pad(graph, x, NULL, rim);

    const nw_shape *shape = &x->type.shape;
    taps axes[NW_MAX_RANK];
    for (int axis = 1; axis < last; axis++) {
        axes[axis] = taps_at(graph, places[axis - 1], shape->dims[axis],
                             nw_shape_span(shape, axis + 1, last), how);
        corners *= axes[axis].count;
    }
    nw_value *pixels = nw_reshape(
        graph, x, NW_SHAPE(shape->dims[0], nw_shape_span(shape, 1, last), shape->dims[last]));
    nw_value *sum = NULL;
    for (int corner = 0; corner < corners; corner++) {
        nw_value *offset = NULL, *weight = NULL;
        for (int axis = 1, rest = corner; axis < last; rest /= axes[axis++].count) {
            int tap = rest % axes[axis].count;
            offset = joined(graph, NW_FN_ADD, offset, axes[axis].offsets[tap]);
            weight = joined(graph, NW_FN_MULTIPLY, weight, axes[axis].weights[tap]);
        }
        nw_value *term = nw_gather_along(graph, pixels, offset, 1);
        sum = joined(graph, NW_FN_ADD, sum, joined(graph, NW_FN_MULTIPLY, term, weight));
    }
    return sum;
}
