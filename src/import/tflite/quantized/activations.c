/* Quantized functions of one operand. With 8 bits, each ends as one lookup. */
#include "import/tflite/quantized/operands.h"
#include "import/tflite/quantized/tables.h"

#include <math.h>

/* In fixed point. */

/* Turns the centered input into the centered output. */
typedef nw_value *centered_function(nw_tflite_call *call, nw_value *x, float from, float to);

static nw_value *apply(nw_tflite_call *call, centered_function *function, nw_operation activation) {
    nw_graph *graph = call->graph;
    nw_quantized x = nw_tflite_per_tensor(call, 0);
    nw_quantized_type to = nw_tflite_result(call);
    to.activation = activation;
    nw_value *result = function(call, nw_centered(graph, nw_begin_unary(graph, x)),
                                x.quantization.scale, to.quantization.scale);
    return nw_end_unary(graph, x, nw_uncentered(graph, result, to));
}

static nw_value *rescaled(nw_tflite_call *call, nw_value *x, float from, float to) {
    return nw_tflite_scaled(call->graph, x, from / to);
}

static nw_value *relu(nw_tflite_call *call) {
    return apply(call, rescaled, nw_tflite_activations[call->definition->variant]);
}

static nw_value *absolute(nw_tflite_call *call, nw_value *x, float from, float to) {
    return rescaled(call, nw_unary(call->graph, NW_FN_ABS, x), from, to);
}

static nw_value *leaky_relu(nw_tflite_call *call, nw_value *x, float from, float to) {
    nw_value *below = rescaled(call, x, from * nw_tflite_float(call, "alpha", 0), to);
    nw_value *above = rescaled(call, x, from, to);
    return nw_select(call->graph, nw_with_scalar(call->graph, NW_FN_LESS, x, 0), below, above);
}

/* x times the multiplier's fraction, in 16 bits. */
static nw_value *times_short(nw_graph *graph, nw_value *x, nw_multiplier by) {
    double fraction = fmin((double)nw_rounding_shift(by.fraction, 16), INT16_MAX);
    return nw_with_scalar(graph, NW_FN_HIGH_MULTIPLY, x, fraction);
}

static nw_value *hard_swish(nw_tflite_call *call, nw_value *x, float from, float to) {
    nw_graph *graph = call->graph;
    NW_SUPPORTED(call->job, call->in[0]->type.dtype != NW_I16, "this operator on int16");
    nw_multiplier to_output = nw_multiplier_of(call->job, from / 128 / to);
    nw_multiplier to_thirds = nw_multiplier_of(call->job, from / 128 / (3.0F / 32768));
    NW_VALID(call->job, to_output.shift <= 0, "its output's scale is too fine for its input's");
    nw_value *fine = nw_cast(graph, nw_with_scalar(graph, NW_FN_SHIFT_LEFT, x, 7), NW_I16);

    /* x / 3 saturates to [-1, 1], and then moves to [0, 1]. */
    nw_value *gate = nw_scale_by_power(graph, fine, nw_max(to_thirds.shift - 1, 0));
    gate =
        nw_scale_by_power(graph, times_short(graph, gate, to_thirds), nw_min(to_thirds.shift, 1));
    gate = nw_with_scalar(graph, NW_FN_ADD, nw_cast(graph, gate, NW_I32), 1 << 15);
    gate = nw_with_scalar(graph, NW_FN_SHIFT_RIGHT, gate, 1);

    nw_value *linear = nw_cast(graph, times_short(graph, fine, to_output), NW_I32);
    nw_value *product = nw_binary(graph, NW_FN_MULTIPLY, gate, linear);
    return nw_scale_by_power(graph, nw_with_scalar(graph, NW_FN_DIVIDE, product, 1 << 15),
                             to_output.shift);
}

static nw_value *inverse_root(nw_tflite_call *call, nw_value *x, float from, float to) {
    enum { KEPT_BITS = 20 };
    nw_graph *graph = call->graph;
    nw_multipliers roots =
        nw_inverse_root_multipliers(graph, nw_with_scalar(graph, NW_FN_MAX, x, 1));
    roots.shift = nw_with_scalar(graph, NW_FN_ADD, roots.shift, KEPT_BITS);
    nw_value *root = nw_rescale_each(graph, nw_scalar(graph, NW_I32, 1), roots);
    root = nw_tflite_scaled(graph, root, ldexp(1.0 / (sqrtf(from) * to), -KEPT_BITS));
    return nw_select(graph, nw_with_scalar(graph, NW_FN_LESS_EQUAL, x, 0),
                     nw_scalar(graph, NW_I32, UINT16_MAX), root);
}

enum { ABSOLUTE, HARD_SWISH, LEAKY_RELU };

static nw_value *in_fixed_point(nw_tflite_call *call) {
    static centered_function *const functions[] = {
        [ABSOLUTE] = absolute, [HARD_SWISH] = hard_swish, [LEAKY_RELU] = leaky_relu};
    return apply(call, functions[call->definition->variant], (nw_operation){0});
}

/* By a table of the real function. Outside its domain, it gives the nearer end of the output. */

static float real_elu(float x) { return x < 0 ? expm1f(x) : x; }
static float real_gelu(float x) { return 0.5F * x * erfcf(x * -0.70710678F); }
static float real_inverse_root(float x) { return x <= 0 ? INFINITY : 1 / sqrtf(x); }
static float real_log(float x) { return x <= 0 ? -INFINITY : logf(x); }
static float real_logistic(float x) { return 1 / (1 + expf(-x)); }
static float real_root(float x) { return sqrtf(fmaxf(x, 0)); }

static float real_gelu_tanh(float x) {
    return 0.5F * x * (1 + tanhf(0.79788456F * (x + 0.044715F * x * x * x)));
}

static nw_value *tabulate(nw_tflite_call *call, float (*function)(float)) {
    return nw_tflite_tabulate(call->graph, nw_tflite_per_tensor(call, 0), nw_tflite_result(call),
                              function);
}

enum { ELU, EXP, LOG, ROOT };

static nw_value *by_table(nw_tflite_call *call) {
    static float (*const functions[])(float) = {
        [ELU] = real_elu, [EXP] = expf, [LOG] = real_log, [ROOT] = real_root};
    return tabulate(call, functions[call->definition->variant]);
}

static nw_value *gelu(nw_tflite_call *call) {
    return tabulate(call, nw_tflite_flag(call, "approximate", false) ? real_gelu_tanh : real_gelu);
}

static nw_value *rsqrt(nw_tflite_call *call) {
    if (call->in[0]->type.dtype == NW_I16)
        return tabulate(call, real_inverse_root);
    return apply(call, inverse_root, (nw_operation){0});
}

static nw_value *sigmoid(nw_tflite_call *call) {
    bool is_tanh = call->definition->variant == NW_FN_TANH;
    if (call->in[0]->type.dtype != NW_I16)
        return tabulate(call, is_tanh ? tanhf : real_logistic);
    nw_tflite_expect_result(call, (nw_quantization){0x1p-15F, 0});
    return (is_tanh ? nw_tflite_tanh_16 : nw_tflite_logistic_16)(call->graph,
                                                                 nw_tflite_per_tensor(call, 0));
}

const nw_tflite_operator nw_tflite_quantized_activations[] = {
    {"ABS", NW_TFLITE_QUANTIZED, 1, 1, in_fixed_point, ABSOLUTE},
    {"ELU", NW_TFLITE_QUANTIZED, 1, 1, by_table, ELU},
    {"EXP", NW_TFLITE_QUANTIZED, 1, 1, by_table, EXP},
    {"GELU", NW_TFLITE_QUANTIZED, 1, 1, gelu, 0},
    {"HARD_SWISH", NW_TFLITE_QUANTIZED, 1, 1, in_fixed_point, HARD_SWISH},
    {"LEAKY_RELU", NW_TFLITE_QUANTIZED, 1, 1, in_fixed_point, LEAKY_RELU},
    {"LOG", NW_TFLITE_QUANTIZED, 1, 1, by_table, LOG},
    {"LOGISTIC", NW_TFLITE_QUANTIZED, 1, 1, sigmoid, NW_FN_SIGMOID},
    {"RELU", NW_TFLITE_QUANTIZED, 1, 1, relu, NW_TFLITE_RELU},
    {"RELU6", NW_TFLITE_QUANTIZED, 1, 1, relu, NW_TFLITE_RELU6},
    {"RELU_0_TO_1", NW_TFLITE_QUANTIZED, 1, 1, relu, NW_TFLITE_RELU_0_TO_1},
    {"RELU_N1_TO_1", NW_TFLITE_QUANTIZED, 1, 1, relu, NW_TFLITE_RELU_N1_TO_1},
    {"RSQRT", NW_TFLITE_QUANTIZED, 1, 1, rsqrt, 0},
    {"SQRT", NW_TFLITE_QUANTIZED, 1, 1, by_table, ROOT},
    {"TANH", NW_TFLITE_QUANTIZED, 1, 1, sigmoid, NW_FN_TANH},
    {0},
};
