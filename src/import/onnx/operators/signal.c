/* Spectra, and the windows and filters that go with them. A last axis of two makes numbers complex.
 */
#include "import/onnx/operator.h"

#include <math.h>

static int positive_size(const nw_onnx_call *call, int input) {
    double size = nw_onnx_known_number(call, input);
    NW_ONNX_VALID(call, size >= 1 && size <= INT32_MAX, "input %d is %g", input, size);
    return (int)size;
}

/* Cut, or extended with zeros. */
static nw_value *with_length(nw_graph *graph, nw_value *x, int axis, int length) {
    int kept = nw_min(x->type.shape.dims[axis], length);
    nw_pad_attrs pad = {.mode = NW_PAD_CONSTANT};
    pad.end[axis] = length - kept;
    return nw_pad(graph, nw_slice(graph, x, (nw_slice_attrs){axis, 0, kept, 1}), NULL, pad);
}

static nw_value *complex_input(const nw_onnx_call *call) {
    int last = nw_onnx_rank_from(call, 2) - 1, parts = nw_channels(call->in[0]);
    NW_ONNX_VALID(call, parts == 1 || parts == 2, "a number cannot have %d parts", parts);
    return with_length(call->graph, call->in[0], last, 2);
}

/* The real part of the inverse transform, where each bin counts for its missing mirror image too.
 */
static nw_value *real_inverse(const nw_onnx_call *call, nw_value *x, int axis, int length) {
    nw_graph *graph = call->graph;
    double *counts = NW_NEW_ARRAY(call->job, double, length);
    for (int bin = 0; bin <= length / 2; bin++)
        counts[bin] = bin == 0 || bin == length - bin ? 1 : 2;
    nw_value *factors = nw_constant(graph, (nw_type){NW_F64, NW_SHAPE(length, 1)}, counts);
    x = nw_binary(graph, NW_FN_MULTIPLY, x, nw_cast(graph, factors, x->type.dtype));
    return with_length(graph, nw_fourier(graph, x, true), axis + 1, 1);
}

static nw_value *transform_along(nw_onnx_call *call, int axis) {
    nw_graph *graph = call->graph;
    bool inverse = nw_onnx_flag(call, "inverse", false),
         half = nw_onnx_flag(call, "onesided", false);
    nw_value *x = complex_input(call);
    int inner = x->type.shape.rank - 2, size = x->type.shape.dims[axis], swap[NW_MAX_RANK];
    NW_ONNX_VALID(call, axis <= inner, "the last axis is no axis of the signal");
    int64_t natural = inverse && half ? 2 * ((int64_t)size - 1) : size;
    int length = call->in[1] ? positive_size(call, 1) : nw_narrow(call->job, natural);
    NW_ONNX_VALID(call, length > 0, "the signal is empty");
    for (int i = 0; i < NW_MAX_RANK; i++)
        swap[i] = i == axis ? inner : i == inner ? axis : i;
    x = with_length(graph, nw_transpose(graph, x, swap), inner, length);
    x = inverse && half ? real_inverse(call, x, inner, length) : nw_fourier(graph, x, inverse);
    if (inverse)
        x = nw_with_scalar(graph, NW_FN_DIVIDE, x, length);
    else if (half)
        x = with_length(graph, x, inner, length / 2 + 1);
    return nw_transpose(graph, x, swap);
}

static nw_value *dft(nw_onnx_call *call) {
    nw_onnx_widen(call);
    int rank = nw_onnx_rank_from(call, 2);
    if (!call->in[2]) {
        int64_t axis = call->opset < 20 ? nw_onnx_int(call, "axis", 1) : -2;
        return transform_along(call, nw_onnx_axis(call, axis, rank));
    }
    if (call->in[1] || nw_onnx_flag(call, "onesided", false))
        nw_onnx_known(call, 2); /* The axis then decides the shape. */
    return nw_onnx_along_given_axis(call, 2, rank - 1, transform_along);
}

static nw_value *stft(nw_onnx_call *call) {
    enum { STEP = 1, WINDOW, LENGTH };
    nw_graph *graph = call->graph;
    nw_onnx_widen(call);
    nw_value *x = complex_input(call), *window = call->in[WINDOW];
    int size = x->type.shape.dims[1], step = positive_size(call, STEP);
    int length = window ? nw_shape_count(&window->type.shape) : size;
    length = call->in[LENGTH] ? positive_size(call, LENGTH) : length;
    NW_ONNX_VALID(call, x->type.shape.rank == 3 && length > 0 && length <= size,
                  "%s holds no frame of %d", nw_shape_text(call->job, &call->in[0]->type.shape),
                  length);
    nw_shape frames = NW_SHAPE((size - length) / step + 1, length);
    nw_value *starts = nw_with_scalar(graph, NW_FN_MULTIPLY, nw_positions(graph, &frames, 0), step);
    nw_value *places = nw_binary(graph, NW_FN_ADD, starts, nw_positions(graph, &frames, 1));
    x = nw_gather(graph, x, nw_cast(graph, places, NW_I32), 1);
    if (window)
        x = nw_binary(graph, NW_FN_MULTIPLY, x, nw_reshape(graph, window, NW_SHAPE(length, 1)));
    int bins = nw_onnx_flag(call, "onesided", true) ? length / 2 + 1 : length;
    return with_length(graph, nw_fourier(graph, x, false), 2, bins);
}

static nw_value *as_asked(nw_onnx_call *call, nw_value *y) {
    return nw_cast(call->graph, y,
                   nw_onnx_dtype(call->job, nw_onnx_int(call, "output_datatype", 1)));
}

enum { BLACKMAN, HAMMING, HANN };

static nw_value *cosine_window(nw_onnx_call *call) {
    static const double terms[][3] = {
        [BLACKMAN] = {0.42, 0.5, 0.08}, [HAMMING] = {25.0 / 46, 21.0 / 46}, [HANN] = {0.5, 0.5}};
    const double *a = terms[call->definition->variant];
    int size = positive_size(call, 0), period = size - !nw_onnx_flag(call, "periodic", true);
    nw_spend(call->job, NW_COST_FOLDING, (uint64_t)size * NW_COUNT_OF(terms[0]));
    double *window = NW_NEW_ARRAY(call->job, double, size);
    for (int i = 0; i < size; i++) {
        double angle = 2 * acos(-1) * i / period;
        window[i] = a[0] - a[1] * cos(angle) + a[2] * cos(2 * angle);
    }
    return as_asked(call, nw_constant(call->graph, (nw_type){NW_F64, NW_SHAPE(size)}, window));
}

static nw_value *number_input(const nw_onnx_call *call, int input) {
    return nw_cast(call->graph, nw_reshape(call->graph, call->in[input], (nw_shape){0}), NW_F64);
}

/* The bins at which the triangles start, peak and end. Even steps in mel are even ratios of the
 * frequency plus 700 Hz. As in ONNX's own code, the last one stops a step short of the upper edge.
 */
static nw_value *mel_corners(const nw_onnx_call *call, int count, int length) {
    enum { RATE = 2, LOWER_EDGE, UPPER_EDGE, KNEE = 700 };
    nw_graph *graph = call->graph;
    nw_value *low = nw_with_scalar(graph, NW_FN_ADD, number_input(call, LOWER_EDGE), KNEE);
    nw_value *high = nw_with_scalar(graph, NW_FN_ADD, number_input(call, UPPER_EDGE), KNEE);
    nw_value *y = nw_cast(graph, nw_positions(graph, &NW_SHAPE(count), 0), NW_F64);
    y = nw_binary(graph, NW_FN_POWER, nw_binary(graph, NW_FN_DIVIDE, high, low),
                  nw_with_scalar(graph, NW_FN_DIVIDE, y, count));
    y = nw_with_scalar(graph, NW_FN_SUBTRACT, nw_binary(graph, NW_FN_MULTIPLY, y, low), KNEE);
    y = nw_with_scalar(graph, NW_FN_MULTIPLY, y, length + 1.0);
    return nw_unary(graph, NW_FN_FLOOR,
                    nw_binary(graph, NW_FN_DIVIDE, y, number_input(call, RATE)));
}

static nw_value *mel_weight_matrix(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    int bands = positive_size(call, 0), length = positive_size(call, 1);
    nw_value *corners = mel_corners(call, nw_narrow(call->job, (int64_t)bands + 2), length);
    nw_value *peak = nw_slice(graph, corners, (nw_slice_attrs){0, 1, bands, 1});
    nw_value *bin = nw_cast(graph, nw_positions(graph, &NW_SHAPE(length / 2 + 1, 1), 0), NW_F64);
    nw_value *foot = nw_select(graph, nw_binary(graph, NW_FN_LESS, bin, peak),
                               nw_slice(graph, corners, (nw_slice_attrs){0, 0, bands, 1}),
                               nw_slice(graph, corners, (nw_slice_attrs){0, 2, bands, 1}));
    nw_value *width = nw_unary(graph, NW_FN_ABS, nw_binary(graph, NW_FN_SUBTRACT, foot, peak));
    width = nw_with_scalar(graph, NW_FN_MAX, width, 1);
    nw_value *distance = nw_unary(graph, NW_FN_ABS, nw_binary(graph, NW_FN_SUBTRACT, bin, peak));
    nw_value *height =
        nw_with_scalar(graph, NW_FN_MAX, nw_binary(graph, NW_FN_SUBTRACT, width, distance), 0);
    return as_asked(call, nw_binary(graph, NW_FN_DIVIDE, height, width));
}

const nw_onnx_operator nw_onnx_signals[] = {
    {"BlackmanWindow", 1, 1, cosine_window, BLACKMAN},
    {"DFT", 1, 3, dft, 0},
    {"HammingWindow", 1, 1, cosine_window, HAMMING},
    {"HannWindow", 1, 1, cosine_window, HANN},
    {"MelWeightMatrix", 5, 5, mel_weight_matrix, 0},
    {"STFT", 2, 4, stft, 0},
    {0},
};
