/* Layers that work element by element. */
#include "import/caffe/layer.h"
#include "import/formulas.h"
#include "import/operands.h"

#include <math.h>

static nw_value *apply(const nw_caffe_call *call, nw_function function, float alpha, float beta) {
    return nw_map(call->graph, (nw_operation){function, alpha, beta}, call->in);
}

static nw_value *plain(nw_caffe_call *call) {
    return apply(call, (nw_function)call->variant, 0, 0);
}

static nw_value *relu(nw_caffe_call *call) {
    float slope = nw_prototxt_float(call->param, "negative_slope", 0);
    return slope == 0 ? apply(call, NW_FN_CLAMP, 0, INFINITY)
                      : apply(call, NW_FN_LEAKY_RELU, slope, 0);
}

static nw_value *prelu(nw_caffe_call *call) {
    nw_caffe_check_rank(call, 2, NW_MAX_RANK);
    bool shared = nw_prototxt_flag(call->param, "channel_shared", false);
    nw_value *slopes = nw_caffe_weights(call, NW_SHAPE(shared ? 1 : call->shape->dims[1]));
    return nw_binary(call->graph, NW_FN_PRELU, call->in[0], nw_caffe_align(call, slopes, 1));
}

static nw_value *elu(nw_caffe_call *call) {
    return apply(call, NW_FN_ELU, nw_prototxt_float(call->param, "alpha", 1), 0);
}

static nw_value *clip(nw_caffe_call *call) {
    float low = nw_prototxt_float(call->param, "min", NAN);
    float high = nw_prototxt_float(call->param, "max", NAN);
    NW_CAFFE_VALID(call, low <= high, "it needs a 'min', and a 'max' that is no lower");
    return apply(call, NW_FN_CLAMP, low, high);
}

static nw_value *swish(nw_caffe_call *call) {
    nw_graph *graph = call->graph;
    nw_value *gate = nw_scaled(graph, call->in[0], nw_prototxt_float(call->param, "beta", 1));
    return nw_binary(graph, NW_FN_MULTIPLY, call->in[0], nw_unary(graph, NW_FN_SIGMOID, gate));
}

static nw_value *threshold(nw_caffe_call *call) {
    nw_graph *graph = call->graph;
    nw_value *limit = nw_scalar(graph, NW_F32, nw_prototxt_float(call->param, "threshold", 0));
    return nw_cast(graph, nw_binary(graph, NW_FN_LESS, limit, call->in[0]), NW_F32);
}

/* Caffe scales while training. Faster R-CNN's fork can do so afterwards instead. */
static nw_value *dropout(nw_caffe_call *call) {
    float ratio = nw_prototxt_float(call->param, "dropout_ratio", 0.5F);
    bool scaled = nw_prototxt_flag(call->param, "scale_train", true);
    return nw_scaled(call->graph, call->in[0], scaled ? 1 : 1 - ratio);
}

static nw_value *scaled_and_shifted(const nw_caffe_call *call) {
    nw_value *x = nw_scaled(call->graph, call->in[0], nw_prototxt_float(call->param, "scale", 1));
    float shift = nw_prototxt_float(call->param, "shift", 0);
    return shift == 0 ? x : nw_with_scalar(call->graph, NW_FN_ADD, x, shift);
}

static nw_value *power(nw_caffe_call *call) {
    nw_value *x = scaled_and_shifted(call);
    float exponent = nw_prototxt_float(call->param, "power", 1);
    return exponent == 1 ? x : nw_with_scalar(call->graph, NW_FN_POWER, x, exponent);
}

static double log_of_base(const nw_caffe_call *call) {
    double base = nw_prototxt_float(call->param, "base", -1);
    NW_CAFFE_VALID(call, base > 0 || base == -1, "'base' is %g, and not above 0, or -1 for e",
                   base);
    return base == -1 ? 1 : log(base);
}

static nw_value *exponential(nw_caffe_call *call) {
    nw_value *x = scaled_and_shifted(call);
    return nw_unary(call->graph, NW_FN_EXP, nw_scaled(call->graph, x, log_of_base(call)));
}

static nw_value *logarithm(nw_caffe_call *call) {
    nw_value *y = nw_unary(call->graph, NW_FN_LOG, scaled_and_shifted(call));
    return nw_scaled(call->graph, y, 1 / log_of_base(call));
}

static nw_value *eltwise(nw_caffe_call *call) {
    static const char *const names[] = {"PROD", "SUM", "MAX", NULL};
    static const nw_function functions[] = {NW_FN_MULTIPLY, NW_FN_ADD, NW_FN_MAX};
    nw_function function = functions[nw_prototxt_enum(call->param, "operation", names, 1)];
    nw_prototxt_list factors = nw_caffe_numbers(call, "coeff");
    nw_prototxt_flag(call->param, "stable_prod_grad", true);
    NW_CAFFE_VALID(call,
                   factors.count == 0 || (factors.count == call->in_count && function == NW_FN_ADD),
                   "'coeff' is for a SUM, with one for each bottom");
    nw_value *total = NULL;
    for (int i = 0; i < call->in_count; i++) {
        nw_value *x = call->in[i];
        NW_CAFFE_VALID(call, nw_shape_equal(&x->type.shape, call->shape),
                       "its bottoms are %s and %s", nw_shape_text(call->job, call->shape),
                       nw_shape_text(call->job, &x->type.shape));
        if (factors.count > 0)
            x = nw_scaled(call->graph, x, nw_prototxt_as_float(factors.items[i]));
        total = total ? nw_binary(call->graph, function, total, x) : x;
    }
    return total;
}

/* The other operand of Scale or Bias: the second bottom, or else weights. */
static nw_value *operand(nw_caffe_call *call, int *axis) {
    int count = nw_prototxt_int(call->param, "num_axes", 1), rank = call->shape->rank;
    nw_value *given = call->in_count > 1 ? call->in[1] : NULL;
    if (given)
        count = given->type.shape.rank;
    nw_prototxt_int(call->param, "axis", 1); /* A scalar has no use for it. */
    *axis = count == 0 ? 0 : nw_caffe_axis(call, "axis", 1);
    NW_CAFFE_VALID(call, count >= -1 && count <= rank - *axis, "%s has no %d axes from axis %d on",
                   nw_shape_text(call->job, call->shape), count, *axis);
    nw_shape shape = {0};
    nw_append_axes(call->job, &shape, call->shape, *axis, count < 0 ? rank : *axis + count);
    NW_CAFFE_VALID(call, !given || nw_shape_equal(&given->type.shape, &shape),
                   "its second bottom must be %s", nw_shape_text(call->job, &shape));
    return given ? given : nw_caffe_weights(call, shape);
}

static nw_value *scale_or_bias(nw_caffe_call *call) {
    int axis;
    nw_value *term = operand(call, &axis);
    nw_function function = (nw_function)call->variant;
    nw_value *y = nw_binary(call->graph, function, call->in[0], nw_caffe_align(call, term, axis));
    if (function == NW_FN_ADD || !nw_prototxt_flag(call->param, "bias_term", false))
        return y;
    term = nw_caffe_weights(call, term->type.shape);
    return nw_binary(call->graph, NW_FN_ADD, y, nw_caffe_align(call, term, axis));
}

const nw_caffe_kind nw_caffe_activations[] = {
    {"AbsVal", "", 1, 1, plain, NW_FN_ABS},
    {"BNLL", "", 1, 1, plain, NW_FN_SOFTPLUS},
    {"Bias", "bias_param", 1, 2, scale_or_bias, NW_FN_ADD},
    {"Clip", "clip_param", 1, 1, clip, 0},
    {"Dropout", "dropout_param", 1, 1, dropout, 0},
    {"ELU", "elu_param", 1, 1, elu, 0},
    {"Eltwise", "eltwise_param", 2, NW_CAFFE_MANY, eltwise, 0},
    {"Exp", "exp_param", 1, 1, exponential, 0},
    {"Log", "log_param", 1, 1, logarithm, 0},
    {"PReLU", "prelu_param", 1, 1, prelu, 0},
    {"Power", "power_param", 1, 1, power, 0},
    {"ReLU", "relu_param", 1, 1, relu, 0},
    {"Scale", "scale_param", 1, 2, scale_or_bias, NW_FN_MULTIPLY},
    {"Sigmoid", "sigmoid_param", 1, 1, plain, NW_FN_SIGMOID},
    {"Swish", "swish_param", 1, 1, swish, 0},
    {"TanH", "tanh_param", 1, 1, plain, NW_FN_TANH},
    {"Threshold", "threshold_param", 1, 1, threshold, 0},
    {0},
};
