/* Operators on quantized tensors. Each is its float operator between a dequantize and a quantize
 * op, and becomes an integer op as those patterns do. */
#include "import/formulas.h"
#include "import/onnx/operator.h"
#include "import/onnx/qdq/qdq.h"

#include <math.h>
#include <string.h>

enum { PER_TENSOR = -1 };

static nw_value *given(const nw_onnx_call *call, int input) {
    NW_ONNX_VALID(call, call->in[input], "its input %d is missing", input);
    return call->in[input];
}

/* A scale or a zero point of x: one in all, or one for each position along the axis. Only constants
 * make an integer op, and only that rounds as the operator does. */
static nw_value *parameter(const nw_onnx_call *call, int input, const nw_value *x, int axis) {
    nw_value *value = given(call, input);
    nw_shape shape = nw_onnx_known(call, input).type.shape;
    if (nw_shape_count(&shape) == 1)
        return nw_reshape(call->graph, value, (nw_shape){0});
    NW_ONNX_SUPPORTED(call, axis != PER_TENSOR, "more than one number as input %d", input);
    return shape.rank == 1 ? nw_align(call->graph, value, axis, x->type.shape.rank) : value;
}

static nw_value *scale_at(const nw_onnx_call *call, int input, const nw_value *x, int axis) {
    return nw_cast(call->graph, parameter(call, input, x, axis), NW_F32);
}

static nw_value *zero_point_at(const nw_onnx_call *call, int input, const nw_value *x, int axis) {
    return call->in[input] ? parameter(call, input, x, axis)
                           : nw_scalar(call->graph, x->type.dtype, 0);
}

/* An input that its scale and its zero point follow. */
static nw_value *real_input(const nw_onnx_call *call, int input, int axis) {
    nw_value *x = given(call, input);
    return nw_onnx_dequantize(call->graph, x, scale_at(call, input + 1, x, axis),
                              zero_point_at(call, input + 2, x, axis));
}

/* By the scale in that input and the zero point after it, or else to the type of `like`. */
static nw_value *quantized(const nw_onnx_call *call, nw_value *y, int input, const nw_value *like) {
    return nw_linear(call->graph, &nw_op_quantize, y, scale_at(call, input, y, PER_TENSOR),
                     zero_point_at(call, input + 1, like, PER_TENSOR));
}

/* A product's int32 bias has the scale of its data times that of its weights. */
static nw_value *real_bias(const nw_onnx_call *call, int input) {
    nw_graph *graph = call->graph;
    nw_value *bias = call->in[input], *by_channel = nw_cast(graph, call->in[4], NW_F32);
    if (!bias)
        return NULL;
    by_channel = nw_flatten(graph, by_channel);
    nw_value *scales =
        nw_binary(graph, NW_FN_MULTIPLY, scale_at(call, 1, bias, PER_TENSOR), by_channel);
    bias = nw_expand(graph, bias,
                     nw_shape_broadcast(call->job, &bias->type.shape, &scales->type.shape));
    return nw_onnx_dequantize(graph, bias, scales, nw_scalar(graph, NW_I32, 0));
}

static bool has_constant_parameters(const nw_onnx_call *call) {
    nw_value *const *in = call->in;
    return in[1]->data && in[2]->data && in[4]->data && in[5]->data && in[6]->data && in[7]->data;
}

/* A product whose scales or zero points only a run knows: its exact sums, scaled in one step as the
 * integer op would. The output's channels are on this axis from the end. */
static nw_value *scaled_sums(const nw_onnx_call *call, const char *product, nw_value *bias,
                             int axes_from_end) {
    nw_graph *graph = call->graph;
    nw_value *const *in = call->in;
    nw_value *y = nw_onnx_apply(call, product, (nw_value *[]){in[0], in[3], in[2], in[5]}, 4);
    nw_shape shape = y->type.shape, single = {0};
    NW_ONNX_SUPPORTED(call, nw_shape_count(&in[1]->type.shape) == 1,
                      "more than one number as input 1");
    nw_value *factor = nw_cast(graph, in[4], NW_F32);
    if (nw_shape_count(&factor->type.shape) == 1)
        factor = nw_reshape(graph, factor, single);
    else if (factor->type.shape.rank == 1)
        factor = nw_align(graph, factor, 0, axes_from_end);
    factor = nw_binary(graph, NW_FN_MULTIPLY, factor,
                       nw_reshape(graph, nw_cast(graph, in[1], NW_F32), single));
    factor = nw_binary(graph, NW_FN_DIVIDE, factor,
                       nw_reshape(graph, nw_cast(graph, in[6], NW_F32), single));
    if (bias)
        y = nw_onnx_plus(call, y, nw_align(graph, bias, 0, axes_from_end));
    y = nw_binary(graph, NW_FN_MULTIPLY, nw_cast(graph, y, NW_F32),
                  nw_onnx_fitting(call, factor, &shape));
    return nw_linear(graph, &nw_op_quantize, y, nw_scalar(graph, NW_F32, 1),
                     nw_reshape(graph, in[7], single));
}

static nw_value *conv(nw_onnx_call *call) {
    if (!has_constant_parameters(call))
        return scaled_sums(call, "ConvInteger", call->in[8], call->in[0]->type.shape.rank - 1);
    nw_value *in[] = {real_input(call, 0, PER_TENSOR), real_input(call, 3, 0), NULL};
    in[2] = real_bias(call, 8);
    return quantized(call, nw_onnx_apply(call, "Conv", in, 3), 6, call->in[0]);
}

static nw_value *matmul(nw_onnx_call *call) {
    if (!has_constant_parameters(call))
        return scaled_sums(call, "MatMulInteger", NULL, 1);
    nw_value *a = real_input(call, 0, PER_TENSOR);
    nw_value *b = real_input(call, 3, call->in[3]->type.shape.rank - 1);
    return quantized(call, nw_matmul(call->graph, a, b), 6, call->in[0]);
}

/* Unlike Gemm's, its alpha scales the bias too. */
static nw_value *gemm(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    bool transposed[] = {nw_onnx_flag(call, "transA", false), nw_onnx_flag(call, "transB", false)};
    nw_value *in[] = {real_input(call, 0, PER_TENSOR), real_input(call, 3, !transposed[1])};
    for (int i = 0; i < 2; i++) {
        NW_ONNX_VALID(call, in[i]->type.shape.rank == 2, "an operand is not a matrix");
        in[i] = transposed[i] ? nw_transpose_matrices(graph, in[i]) : in[i];
    }
    nw_value *y = nw_matmul(graph, in[0], in[1]), *bias = real_bias(call, 6);
    y = nw_onnx_plus(call, y, bias);
    y = nw_scaled(call->graph, y, nw_onnx_float(call, "alpha", 1));
    return call->in[7] ? quantized(call, y, 7, call->in[0]) : y;
}

static nw_value *binary(nw_onnx_call *call) {
    nw_value *a = real_input(call, 0, PER_TENSOR), *b = real_input(call, 3, PER_TENSOR);
    nw_value *y = nw_binary(call->graph, (nw_function)call->definition->variant, a, b);
    return quantized(call, y, 6, call->in[0]);
}

static nw_value *unary(nw_onnx_call *call) {
    const char *float_name = call->node->op_type + strlen("QLinear");
    nw_value *x = real_input(call, 0, PER_TENSOR);
    return quantized(call, nw_onnx_apply(call, float_name, &x, 1), 3, call->in[0]);
}

static nw_value *pool(nw_onnx_call *call) {
    if (!nw_onnx_flag(call, "channels_last", false))
        return unary(call);
    nw_onnx_rank_from(call, 3);
    call->in[0] = nw_to_channels_first(call->graph, call->in[0]);
    return nw_to_channels_last(call->graph, unary(call));
}

/* onnxruntime takes a whole number of steps to make one. */
static nw_value *softmax(nw_onnx_call *call) {
    call->opset = nw_narrow(call->job, nw_onnx_required_int(call, "opset"));
    given(call, 3);
    float scale = (float)nw_onnx_known_number(call, 3);
    nw_value *x = real_input(call, 0, PER_TENSOR), *y = nw_onnx_apply(call, "Softmax", &x, 1);
    return quantized(call, nw_scaled(call->graph, y, floorf(1 / scale) * scale), 3, call->in[0]);
}

static nw_value *concat(nw_onnx_call *call) {
    int count = (call->input_count - 2) / 3;
    NW_ONNX_VALID(call, call->input_count % 3 == 2, "its inputs do not come in threes");
    nw_value **parts = NW_NEW_ARRAY(call->job, nw_value *, count);
    for (int i = 0; i < count; i++)
        parts[i] = real_input(call, 2 + 3 * i, PER_TENSOR);
    return quantized(call, nw_onnx_apply(call, "Concat", parts, count), 0, call->in[2]);
}

static nw_value *where(nw_onnx_call *call) {
    nw_value *then = real_input(call, 1, PER_TENSOR), *otherwise = real_input(call, 4, PER_TENSOR);
    return quantized(call, nw_select(call->graph, call->in[0], then, otherwise), 7, call->in[1]);
}

const nw_onnx_operator nw_onnx_qlinear[] = {
    {"QLinearConv", 8, 9, conv, 0},
    {"QLinearMatMul", 8, 8, matmul, 0},
    {"com.microsoft.QGemm", 2, 9, gemm, 0},
    {"com.microsoft.QLinearAdd", 2, 8, binary, NW_FN_ADD},
    {"com.microsoft.QLinearAveragePool", 2, 5, pool, 0},
    {"com.microsoft.QLinearConcat", 5, NW_ONNX_VARIADIC, concat, 0},
    {"com.microsoft.QLinearGlobalAveragePool", 2, 5, pool, 0},
    {"com.microsoft.QLinearLeakyRelu", 2, 5, unary, 0},
    {"com.microsoft.QLinearMul", 2, 8, binary, NW_FN_MULTIPLY},
    {"com.microsoft.QLinearSigmoid", 2, 5, unary, 0},
    {"com.microsoft.QLinearSoftmax", 2, 5, softmax, 0},
    {"com.microsoft.QLinearWhere", 9, 9, where, 0},
    {0},
};
