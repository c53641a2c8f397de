/* The arithmetic on floats here keeps TensorFlow Lite's order, on which the last bit depends. */
#include "import/tflite/quantized/tables.h"

#include "import/tflite/quantized/operands.h"

#include <math.h>

enum { SEGMENTS = 512, SEGMENT_BITS = 7, LOGISTIC_ENTRIES = 256, LOGISTIC_STEPS_IN_ONE = 24 };

static int32_t within(double number, nw_range limits) {
    return (int32_t)fmin(fmax(number, limits.begin), limits.end);
}

static nw_value *int32_table(nw_graph *graph, const int32_t *entries, int count) {
    return nw_constant(graph, (nw_type){NW_I32, NW_SHAPE(count)}, entries);
}

static nw_value *tabulate_bytes(nw_graph *graph, nw_quantized x, nw_quantized_type to,
                                float (*function)(float)) {
    nw_tensor bytes = nw_constant_tensor(nw_every_byte(graph, x.value->type.dtype));
    nw_range limits = nw_activation_limits(graph->job, to);
    int32_t *entries = NW_NEW_ARRAY(graph->job, int32_t, 256);
    float inverse = 1 / to.quantization.scale;
    for (int i = 0; i < 256; i++) {
        float steps = (float)(nw_tensor_integer(&bytes, i) - x.quantization.zero_point);
        float result = roundf(function(x.quantization.scale * steps) * inverse);
        entries[i] = within(result + (float)to.quantization.zero_point, limits);
    }
    return nw_lookup(graph, x.value, nw_cast(graph, int32_table(graph, entries, 256), to.dtype));
}

static float real_of(nw_quantization quantization, int number) {
    return quantization.scale * (float)((int64_t)number - quantization.zero_point);
}

/* At a pole, or outside its domain, a function is taken for the end of the output's range. */
static float finite_at(float (*function)(float), float x, nw_quantization to) {
    float y = function(x);
    return isinf(y) ? real_of(to, y < 0 ? INT16_MIN : INT16_MAX) : y;
}

/* Of a function at the start, the middle and the end of a segment, in steps of the output. The
 * entry takes on half of the error that interpolation has in the middle. */
static int32_t segment_entry(double start, double middle, double start_plus_end) {
    double error = round(start_plus_end / 2) - round(middle);
    return within(round(start) - round(error / 2), nw_integer_limits(NW_I16));
}

static const int32_t *segment_ends(nw_job *job, nw_quantization from, nw_quantization to,
                                   float (*function)(float)) {
    int32_t *entries = NW_NEW_ARRAY(job, int32_t, SEGMENTS + 1);
    float first = real_of(from, INT16_MIN);
    float last = real_of(from, INT16_MAX);
    float width = (last - first) / SEGMENTS;
    float inverse = 65536 / (real_of(to, INT16_MAX) - real_of(to, INT16_MIN));
    for (int i = 0; i < SEGMENTS; i++) {
        float x = first + (float)i * width;
        float start = finite_at(function, x, to) * inverse;
        float end = finite_at(function, first + (float)(i + 1) * width, to) * inverse;
        entries[i] = segment_entry(start, finite_at(function, x + width / 2, to) * inverse,
                                   roundf(start) + end);
    }
    entries[SEGMENTS] =
        within(roundf(finite_at(function, last, to) * inverse), nw_integer_limits(NW_I16));
    return entries;
}

/* The position and the result both have `bits` of fraction. A rise has 16 bits, and the last entry
 * has none. */
static nw_value *interpolate(nw_graph *graph, const int32_t *entries, int count, nw_value *position,
                             int bits) {
    int32_t *rises = NW_NEW_ARRAY(graph->job, int32_t, count);
    for (int i = 0; i + 1 < count; i++)
        rises[i] = (int16_t)(entries[i + 1] - entries[i]);
    nw_value *bases =
        nw_with_scalar(graph, NW_FN_SHIFT_LEFT, int32_table(graph, entries, count), bits);
    nw_value *index = nw_with_scalar(graph, NW_FN_SHIFT_RIGHT, position, bits);
    nw_value *operands[3];
    operands[0] = nw_gather(graph, int32_table(graph, rises, count), index, 0);
    operands[1] = nw_with_scalar(graph, NW_FN_AND, position, (1 << bits) - 1);
    operands[2] = nw_gather(graph, bases, index, 0);
    return nw_map(graph, (nw_operation){.function = NW_FN_MULTIPLY_ADD}, operands);
}

static nw_value *shift_with_ties_up(nw_graph *graph, nw_value *x, int bits) {
    x = nw_with_scalar(graph, NW_FN_ADD, x, floor(ldexp(1, bits - 1)));
    return nw_with_scalar(graph, NW_FN_SHIFT_RIGHT, x, bits);
}

static nw_value *follow_segments(nw_graph *graph, nw_value *x, const int32_t *ends) {
    nw_value *position =
        nw_with_scalar(graph, NW_FN_SUBTRACT, nw_cast(graph, x, NW_I32), INT16_MIN);
    nw_value *fine = interpolate(graph, ends, SEGMENTS + 1, position, SEGMENT_BITS);
    return nw_cast(graph, shift_with_ties_up(graph, fine, SEGMENT_BITS), NW_I16);
}

nw_value *nw_tflite_tabulate(nw_graph *graph, nw_quantized x, nw_quantized_type to,
                             float (*function)(float)) {
    if (x.value->type.dtype != NW_I16)
        return tabulate_bytes(graph, x, to, function);
    return follow_segments(graph, x.value,
                           segment_ends(graph->job, x.quantization, to.quantization, function));
}

nw_value *nw_tflite_tabulate_fraction(nw_graph *graph, nw_value *x, double first, double last,
                                      double (*function)(double)) {
    const double one = 32768;
    int32_t *ends = NW_NEW_ARRAY(graph->job, int32_t, SEGMENTS + 1);
    double width = (last - first) / SEGMENTS;
    for (int i = 0; i < SEGMENTS; i++) {
        double start = function(first + i * width) * one;
        ends[i] = segment_entry(start, function(first + (i + 0.5) * width) * one,
                                round(start) + function(first + (i + 1) * width) * one);
    }
    ends[SEGMENTS] = within(round(function(last) * one), nw_integer_limits(NW_I16));
    return follow_segments(graph, x, ends);
}

static double logistic_at(double step) { return 65536 / (1 + exp(-step / LOGISTIC_STEPS_IN_ONE)); }

static const int32_t *logistic_table(nw_job *job) {
    int32_t *entries = NW_NEW_ARRAY(job, int32_t, LOGISTIC_ENTRIES);
    for (int i = 0; i < LOGISTIC_ENTRIES - 1; i++) {
        double error = logistic_at(i + 0.5) - (logistic_at(i) + logistic_at(i + 1)) / 2;
        entries[i] = (int32_t)lround(logistic_at(i) + error / 2);
    }
    entries[LOGISTIC_ENTRIES - 1] = UINT16_MAX;
    return entries;
}

/* x in steps of 1 / (3 * 4096). Scales near 2^-12, up to 2^highest_power, count as exactly that. */
static nw_value *in_table_steps(nw_graph *graph, nw_quantized x, int highest_power) {
    NW_VALID(graph->job, x.quantization.zero_point == 0 && x.quantization.scale < 4,
             "its int16 input has the scale %g and the zero point %d", x.quantization.scale,
             x.quantization.zero_point);
    int power;
    bool snaps = nw_tflite_is_power_of_two(x.quantization.scale, &power) && power >= -12 &&
                 power <= highest_power;
    double factor = (snaps ? ldexp(1, power) : x.quantization.scale) * 4096 * 3;
    int bits = 0;
    for (; factor <= INT16_MAX / 2.0 && bits <= 30; bits++)
        factor *= 2;
    nw_value *wide = nw_cast(graph, x.value, NW_I32);
    return shift_with_ties_up(graph, nw_with_scalar(graph, NW_FN_MULTIPLY, wide, floor(factor)),
                              bits);
}

/* How far the logistic is from a half, signed, with 16 + `bits` bits. Past the table it is `top`.
 */
static nw_value *logistic_offset(nw_graph *graph, nw_value *steps, int bits, int top) {
    int end = (LOGISTIC_ENTRIES - 1) << bits;
    nw_value *size = nw_with_scalar(graph, NW_FN_MIN, nw_unary(graph, NW_FN_ABS, steps), end);
    nw_value *upper = interpolate(graph, logistic_table(graph->job), LOGISTIC_ENTRIES, size, bits);
    upper = nw_select(graph, nw_with_scalar(graph, NW_FN_LESS, size, end), upper,
                      nw_scalar(graph, NW_I32, top << bits));
    upper = nw_with_scalar(graph, NW_FN_SUBTRACT, upper, 1 << (15 + bits));
    return nw_binary(graph, NW_FN_MULTIPLY, upper, nw_unary(graph, NW_FN_SIGN, steps));
}

nw_value *nw_tflite_logistic_16(nw_graph *graph, nw_quantized x) {
    nw_value *offset = logistic_offset(graph, in_table_steps(graph, x, -12), 9, UINT16_MAX - 1);
    offset = nw_with_scalar(graph, NW_FN_ROUNDING_SHIFT, offset, 10);
    return nw_cast(graph, nw_with_scalar(graph, NW_FN_ADD, offset, 1 << 14), NW_I16);
}

/* tanh(x) is 2 * logistic(2 * x) - 1. */
nw_value *nw_tflite_tanh_16(nw_graph *graph, nw_quantized x) {
    nw_value *offset = logistic_offset(graph, in_table_steps(graph, x, -11), 8, UINT16_MAX);
    return nw_cast(graph, nw_with_scalar(graph, NW_FN_ROUNDING_SHIFT, offset, 8), NW_I16);
}
