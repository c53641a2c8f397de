/* Functions of one tensor, element by element. */
#include "import/formulas.h"
#include "import/onnx/operator.h"

#include <float.h>
#include <math.h>

static nw_value *apply(const nw_onnx_call *call, nw_function function, float alpha, float beta) {
    return nw_map(call->graph, (nw_operation){function, alpha, beta}, call->in);
}

static nw_value *number(const nw_onnx_call *call, double value) {
    return nw_scalar(call->graph, call->in[0]->type.dtype, value);
}

static nw_value *plain(nw_onnx_call *call) {
    return apply(call, (nw_function)call->definition->variant, 0, 0);
}

static nw_value *relu(nw_onnx_call *call) {
    if (nw_dtypes[call->in[0]->type.dtype].kind != NW_REAL) /* A clamp's bounds are floats. */
        return nw_with_scalar(call->graph, NW_FN_MAX, call->in[0], 0);
    return apply(call, NW_FN_CLAMP, 0, INFINITY);
}

static nw_value *clip_bound(nw_onnx_call *call, const char *name, int input, float otherwise) {
    if (call->opset < 11) {
        NW_ONNX_VALID(call, !call->in[input], "before opset 11 it takes one input");
        return number(call, nw_onnx_float(call, name, otherwise));
    }
    if (call->in[input])
        return nw_reshape(call->graph, call->in[input], (nw_shape){0});
    return call->in[0]->type.dtype == NW_F32 ? number(call, otherwise) : NULL;
}

/* NaN unless the bound is a float32 constant. */
static float fixed_bound(const nw_value *bound) {
    return bound && bound->data && bound->type.dtype == NW_F32 ? *(const float *)bound->data : NAN;
}

static nw_value *clip(nw_onnx_call *call) {
    nw_value *low = clip_bound(call, "min", 1, -FLT_MAX),
             *high = clip_bound(call, "max", 2, FLT_MAX);
    nw_value *x = call->in[0];
    if (x->type.dtype == NW_F32 && fixed_bound(low) <= fixed_bound(high))
        return apply(call, NW_FN_CLAMP, fixed_bound(low), fixed_bound(high));
    x = low ? nw_binary(call->graph, NW_FN_MAX, x, low) : x;
    return high ? nw_binary(call->graph, NW_FN_MIN, x, high) : x;
}

static nw_value *leaky_relu(nw_onnx_call *call) {
    return apply(call, NW_FN_LEAKY_RELU, nw_onnx_float(call, "alpha", 0.01F), 0);
}

static nw_value *prelu(nw_onnx_call *call) {
    nw_value *x = call->in[0], *slope = call->in[1];
    int rank = x->type.shape.rank;
    if (call->opset < 7 && slope->type.shape.rank == 1 && rank > 1) /* One for each channel. */
        slope = nw_align(call->graph, slope, 1, rank);
    return nw_binary(call->graph, NW_FN_PRELU, x, slope);
}

static nw_value *elu(nw_onnx_call *call) {
    return apply(call, NW_FN_ELU, nw_onnx_float(call, "alpha", 1), 0);
}

static nw_value *selu(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_value *y = apply(call, NW_FN_ELU, nw_onnx_float(call, "alpha", 1.67326319F), 0);
    return nw_with_scalar(call->graph, NW_FN_MULTIPLY, y,
                          nw_onnx_float(call, "gamma", 1.05070102F));
}

static nw_value *celu(nw_onnx_call *call) {
    nw_onnx_widen(call);
    float alpha = nw_onnx_float(call, "alpha", 1);
    NW_ONNX_SUPPORTED(call, alpha > 0, "alpha=%g", alpha);
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0], *y = nw_with_scalar(graph, NW_FN_DIVIDE, x, alpha);
    y = nw_map(graph, (nw_operation){NW_FN_ELU, alpha, 0}, &y);
    return nw_select(graph, nw_with_scalar(graph, NW_FN_LESS, x, 0), y, x);
}

static nw_value *hard_sigmoid(nw_onnx_call *call) {
    float alpha = nw_onnx_float(call, "alpha", 0.2F);
    return apply(call, NW_FN_HARD_SIGMOID, alpha, nw_onnx_float(call, "beta", 0.5F));
}

static nw_value *gelu(nw_onnx_call *call) {
    static const char *const approximations[] = {"none", "tanh", NULL};
    bool approximate = nw_onnx_choice(call, "approximate", approximations, 0);
    return apply(call, approximate ? NW_FN_GELU_TANH : NW_FN_GELU, 0, 0);
}

static nw_value *swish(nw_onnx_call *call) {
    nw_onnx_widen(call);
    float alpha = nw_onnx_float(call, "alpha", 1);
    if (alpha == 1)
        return apply(call, NW_FN_SILU, 0, 0);
    nw_value *gate = nw_with_scalar(call->graph, NW_FN_MULTIPLY, call->in[0], alpha);
    gate = nw_unary(call->graph, NW_FN_SIGMOID, gate);
    return nw_binary(call->graph, NW_FN_MULTIPLY, call->in[0], gate);
}

static nw_value *mish(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_value *gate = nw_unary(call->graph, NW_FN_TANH, apply(call, NW_FN_SOFTPLUS, 0, 0));
    return nw_binary(call->graph, NW_FN_MULTIPLY, call->in[0], gate);
}

static nw_value *softsign(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_value *divisor = nw_with_scalar(call->graph, NW_FN_ADD, apply(call, NW_FN_ABS, 0, 0), 1);
    return nw_binary(call->graph, NW_FN_DIVIDE, call->in[0], divisor);
}

static nw_value *exceeds(const nw_onnx_call *call, double threshold) {
    return nw_binary(call->graph, NW_FN_LESS, number(call, threshold), call->in[0]);
}

static nw_value *thresholded_relu(nw_onnx_call *call) {
    nw_value *passes = exceeds(call, nw_onnx_float(call, "alpha", 1));
    return nw_select(call->graph, passes, call->in[0], number(call, 0));
}

static nw_value *shrink(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_dtype dtype = call->in[0]->type.dtype;
    nw_value *x = call->in[0] = nw_cast(graph, call->in[0], dtype == NW_F32 ? dtype : NW_F64);
    float bias = nw_onnx_float(call, "bias", 0), threshold = nw_onnx_float(call, "lambd", 0.5F);
    nw_value *above = exceeds(call, threshold),
             *lowered = nw_with_scalar(graph, NW_FN_ADD, x, -bias);
    nw_value *rest = nw_select(graph, above, lowered, number(call, 0));
    nw_value *below = nw_with_scalar(graph, NW_FN_LESS, x, -threshold);
    return nw_cast(graph, nw_select(graph, below, nw_with_scalar(graph, NW_FN_ADD, x, bias), rest),
                   dtype);
}

/* Until opset 13 it also took integers. */
static nw_value *error_function(nw_onnx_call *call) {
    nw_dtype dtype = call->in[0]->type.dtype;
    nw_value *x =
        nw_cast(call->graph, call->in[0], nw_dtypes[dtype].kind == NW_REAL ? dtype : NW_F64);
    return nw_cast(call->graph, nw_unary(call->graph, NW_FN_ERF, x), dtype);
}

static nw_value *reciprocal(nw_onnx_call *call) { return nw_reciprocal(call->graph, call->in[0]); }

static nw_value *is_nan(nw_onnx_call *call) {
    nw_value *ordered = nw_binary(call->graph, NW_FN_EQUAL, call->in[0], call->in[0]);
    return nw_unary(call->graph, NW_FN_NOT, ordered);
}

static nw_value *is_inf(nw_onnx_call *call) {
    bool negative = nw_onnx_flag(call, "detect_negative", true);
    bool positive = nw_onnx_flag(call, "detect_positive", true);
    nw_value *x = negative && positive ? apply(call, NW_FN_ABS, 0, 0) : call->in[0];
    double sought = positive ? INFINITY : -INFINITY;
    return nw_with_scalar(call->graph, NW_FN_EQUAL, x, negative || positive ? sought : NAN);
}

const nw_onnx_operator nw_onnx_activations[] = {
    {"Abs", 1, 1, plain, NW_FN_ABS},
    {"Acos", 1, 1, plain, NW_FN_ACOS},
    {"Acosh", 1, 1, plain, NW_FN_ACOSH},
    {"Asin", 1, 1, plain, NW_FN_ASIN},
    {"Asinh", 1, 1, plain, NW_FN_ASINH},
    {"Atan", 1, 1, plain, NW_FN_ATAN},
    {"Atanh", 1, 1, plain, NW_FN_ATANH},
    {"BitwiseNot", 1, 1, plain, NW_FN_NOT},
    {"Ceil", 1, 1, plain, NW_FN_CEIL},
    {"Celu", 1, 1, celu, 0},
    {"Clip", 1, 3, clip, 0},
    {"Cos", 1, 1, plain, NW_FN_COS},
    {"Cosh", 1, 1, plain, NW_FN_COSH},
    {"Elu", 1, 1, elu, 0},
    {"Erf", 1, 1, error_function, 0},
    {"Exp", 1, 1, plain, NW_FN_EXP},
    {"Floor", 1, 1, plain, NW_FN_FLOOR},
    {"Gelu", 1, 1, gelu, 0},
    {"HardSigmoid", 1, 1, hard_sigmoid, 0},
    {"HardSwish", 1, 1, plain, NW_FN_HARD_SWISH},
    {"IsInf", 1, 1, is_inf, 0},
    {"IsNaN", 1, 1, is_nan, 0},
    {"LeakyRelu", 1, 1, leaky_relu, 0},
    {"Log", 1, 1, plain, NW_FN_LOG},
    {"Mish", 1, 1, mish, 0},
    {"Neg", 1, 1, plain, NW_FN_NEGATE},
    {"Not", 1, 1, plain, NW_FN_NOT},
    {"PRelu", 2, 2, prelu, 0},
    {"Reciprocal", 1, 1, reciprocal, 0},
    {"Relu", 1, 1, relu, 0},
    {"Round", 1, 1, plain, NW_FN_ROUND},
    {"Selu", 1, 1, selu, 0},
    {"Shrink", 1, 1, shrink, 0},
    {"Sigmoid", 1, 1, plain, NW_FN_SIGMOID},
    {"Sign", 1, 1, plain, NW_FN_SIGN},
    {"Sin", 1, 1, plain, NW_FN_SIN},
    {"Sinh", 1, 1, plain, NW_FN_SINH},
    {"Softplus", 1, 1, plain, NW_FN_SOFTPLUS},
    {"Softsign", 1, 1, softsign, 0},
    {"Sqrt", 1, 1, plain, NW_FN_SQRT},
    {"Swish", 1, 1, swish, 0},
    {"Tan", 1, 1, plain, NW_FN_TAN},
    {"Tanh", 1, 1, plain, NW_FN_TANH},
    {"ThresholdedRelu", 1, 1, thresholded_relu, 0},
    {0},
};
