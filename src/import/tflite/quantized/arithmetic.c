/* Quantized operators with several operands, and the conversions. */
#include "import/formulas.h"
#include "import/tflite/quantized/operands.h"

#include <math.h>

/* int16 whose scales are powers of two is only shifted. NULL if this is not such a node. */
static nw_value *shift_and_add(nw_tflite_call *call, nw_quantized_type to) {
    nw_graph *graph = call->graph;
    int powers[3];
    bool is_wanted = nw_tflite_flag(call, "pot_scale_int16", true);
    if (!is_wanted || to.dtype != NW_I16 ||
        !nw_tflite_is_power_of_two(to.quantization.scale, &powers[2]))
        return NULL;
    for (int i = 0; i < 2; i++)
        if (!nw_tflite_is_power_of_two(nw_tflite_per_tensor(call, i).quantization.scale,
                                       &powers[i]) ||
            powers[i] > powers[2])
            return NULL;
    nw_value *terms[2];
    for (int i = 0; i < 2; i++)
        terms[i] = nw_scale_by_power(graph, nw_centered(graph, nw_tflite_per_tensor(call, i)),
                                     powers[i] - powers[2]);
    return nw_uncentered(
        graph, nw_binary(graph, (nw_function)call->definition->variant, terms[0], terms[1]), to);
}

static nw_value *binary(nw_tflite_call *call) {
    nw_function function = (nw_function)call->definition->variant;
    nw_quantized_type to = nw_tflite_activated_result(call);
    nw_value *shifted = function == NW_FN_MULTIPLY ? NULL : shift_and_add(call, to);
    return shifted ? shifted
                   : nw_quantized_binary(call->graph, function, nw_tflite_per_tensor(call, 0),
                                         nw_tflite_per_tensor(call, 1), to);
}

static nw_value *divide(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_quantized a = nw_tflite_per_tensor(call, 0);
    nw_quantized b = nw_tflite_per_tensor(call, 1);
    nw_quantized_type to = nw_tflite_activated_result(call);
    nw_multiplier by = nw_multiplier_of(
        call->job, a.quantization.scale / (b.quantization.scale * to.quantization.scale));
    nw_value *divisor = nw_centered(graph, b);
    nw_value *dividend = nw_centered(graph, a);
    dividend = nw_binary(graph, NW_FN_MULTIPLY, dividend, nw_unary(graph, NW_FN_SIGN, divisor));
    nw_multipliers inverse = nw_reciprocal_multipliers(graph, nw_unary(graph, NW_FN_ABS, divisor));

    /* The dividend moves as far to the left as it can, and the quotient back. */
    nw_value *size = nw_binary(graph, NW_FN_MAX, dividend, nw_unary(graph, NW_FN_NOT, dividend));
    nw_value *room = nw_binary(graph, NW_FN_SUBTRACT, nw_scalar(graph, NW_I32, 31),
                               nw_unary(graph, NW_FN_BIT_LENGTH, size));
    nw_value *quotient = nw_rescale_each(graph, dividend, (nw_multipliers){inverse.fraction, room});
    quotient = nw_with_scalar(graph, NW_FN_HIGH_MULTIPLY, quotient, by.fraction);
    nw_value *back = nw_with_scalar(
        graph, NW_FN_SUBTRACT, nw_binary(graph, NW_FN_SUBTRACT, room, inverse.shift), by.shift);
    return nw_uncentered(graph, nw_binary(graph, NW_FN_ROUNDING_SHIFT, quotient, back), to);
}

/* (x - zero_point) * 2^headroom * factor, as int32. */
static nw_value *aligned(nw_graph *graph, nw_quantized x, int headroom, double factor) {
    nw_value *raised = nw_with_scalar(graph, NW_FN_SHIFT_LEFT,
                                      nw_centered(graph, nw_begin_unary(graph, x)), headroom);
    return nw_end_unary(graph, x, nw_tflite_scaled(graph, raised, factor));
}

static nw_value *squared_difference(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_quantized x[] = {nw_tflite_per_tensor(call, 0), nw_tflite_per_tensor(call, 1)};
    nw_quantized_type to = nw_tflite_result(call);
    int headroom = to.dtype == NW_I16 ? 0 : 7;
    double common = 2.0 * fmaxf(x[0].quantization.scale, x[1].quantization.scale);
    nw_value *terms[2];
    for (int i = 0; i < 2; i++)
        terms[i] = aligned(graph, x[i], headroom, x[i].quantization.scale / common);
    nw_value *difference = nw_binary(graph, NW_FN_SUBTRACT, terms[0], terms[1]);
    nw_value *square = nw_square(graph, difference);
    double factor = ldexp(common * common / to.quantization.scale, -2 * headroom);
    return nw_uncentered(graph, nw_tflite_scaled(graph, square, factor), to);
}

enum { SWAPPED = 1 << 8, NEGATED = 1 << 9 };

/* Bytes are compared in steps of 1/256, whatever their scale, and int16 as it is. */
static nw_value *compare(nw_tflite_call *call) {
    int variant = call->definition->variant;
    nw_value *sides[2];
    for (int i = 0; i < 2; i++) {
        nw_quantized x = nw_tflite_per_tensor(call, i);
        sides[variant & SWAPPED ? 1 - i : i] =
            x.value->type.dtype == NW_I16 ? x.value
                                          : aligned(call->graph, x, 8, x.quantization.scale);
    }
    nw_value *holds = nw_binary(call->graph, (nw_function)(variant % SWAPPED), sides[0], sides[1]);
    return variant & NEGATED ? nw_unary(call->graph, NW_FN_NOT, holds) : holds;
}

static nw_value *prelu(nw_tflite_call *call) {
    return nw_quantized_binary(call->graph, NW_FN_PRELU, nw_tflite_per_tensor(call, 0),
                               nw_tflite_per_tensor(call, 1), nw_tflite_result(call));
}

/* A part with another quantization is converted in float. */
static nw_value *part_of_concatenation(nw_graph *graph, nw_quantized x, nw_quantized_type to) {
    nw_quantization own = x.quantization;
    if (own.scale == to.quantization.scale && own.zero_point == to.quantization.zero_point)
        return x.value;
    NW_SUPPORTED(graph->job, nw_dtypes[x.value->type.dtype].size == 1,
                 "joining %s of different scales", nw_dtypes[x.value->type.dtype].name);
    float factor = own.scale * (1 / to.quantization.scale);
    nw_value *steps = nw_cast(graph, nw_begin_unary(graph, x).value, NW_F32);
    steps = nw_with_scalar(graph, NW_FN_MULTIPLY, steps, factor);
    steps = nw_with_scalar(graph, NW_FN_SUBTRACT, steps, (float)own.zero_point * factor);
    steps = nw_round_within(graph, steps, -UINT8_MAX, UINT8_MAX);
    return nw_end_unary(graph, x, nw_uncentered(graph, steps, to));
}

static nw_value *concatenation(nw_tflite_call *call) {
    nw_quantized_type to = nw_tflite_activated_result(call);
    NW_SUPPORTED(call->job, to.activation.function == NW_FN_IDENTITY, "a fused activation here");
    nw_value **parts = NW_NEW_ARRAY(call->job, nw_value *, call->input_count);
    for (int i = 0; i < call->input_count; i++)
        parts[i] = part_of_concatenation(call->graph, nw_tflite_per_tensor(call, i), to);
    int axis = nw_axis(call->job, nw_tflite_int(call, "axis", 0), parts[0]->type.shape.rank);
    return nw_concat(call->graph, parts, call->input_count, axis);
}

static nw_value *quantize(nw_tflite_call *call) {
    if (call->in[0]->type.dtype == NW_F32)
        return nw_quantize(call->graph, call->in[0], nw_tflite_result(call));
    return nw_requantize(call->graph, nw_tflite_per_tensor(call, 0), nw_tflite_result(call));
}

static nw_value *dequantize(nw_tflite_call *call) {
    return nw_dequantize(call->graph, nw_tflite_per_channel(call, 0));
}

const nw_tflite_operator nw_tflite_quantized_arithmetic[] = {
    {"ADD", NW_TFLITE_QUANTIZED, 2, 2, binary, NW_FN_ADD},
    {"CONCATENATION", NW_TFLITE_QUANTIZED, 1, NW_TFLITE_VARIADIC, concatenation, 0},
    {"DEQUANTIZE", NW_TFLITE_QUANTIZED, 1, 1, dequantize, 0},
    {"DIV", NW_TFLITE_QUANTIZED, 2, 2, divide, 0},
    {"EQUAL", NW_TFLITE_QUANTIZED, 2, 2, compare, NW_FN_EQUAL},
    {"GREATER", NW_TFLITE_QUANTIZED, 2, 2, compare, NW_FN_LESS + SWAPPED},
    {"GREATER_EQUAL", NW_TFLITE_QUANTIZED, 2, 2, compare, NW_FN_LESS_EQUAL + SWAPPED},
    {"LESS", NW_TFLITE_QUANTIZED, 2, 2, compare, NW_FN_LESS},
    {"LESS_EQUAL", NW_TFLITE_QUANTIZED, 2, 2, compare, NW_FN_LESS_EQUAL},
    {"MUL", NW_TFLITE_QUANTIZED, 2, 2, binary, NW_FN_MULTIPLY},
    {"NOT_EQUAL", NW_TFLITE_QUANTIZED, 2, 2, compare, NW_FN_EQUAL + NEGATED},
    {"PRELU", NW_TFLITE_QUANTIZED, 2, 2, prelu, 0},
    {"QUANTIZE", NW_TFLITE_QUANTIZED, 1, 1, quantize, 0},
    {"SQUARED_DIFFERENCE", NW_TFLITE_QUANTIZED, 2, 2, squared_difference, 0},
    {"SUB", NW_TFLITE_QUANTIZED, 2, 2, binary, NW_FN_SUBTRACT},
    {0},
};
