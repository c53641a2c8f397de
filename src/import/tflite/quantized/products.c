/* Quantized convolutions, pools and matrix products, and those with quantized weights alone. */
#include "import/arrange.h"
#include "import/tflite/geometry.h"
#include "import/tflite/quantized/operands.h"

static bool is_hybrid(const nw_tflite_call *call, int data) {
    return call->in[data]->type.dtype == NW_F32;
}

/* The weights as geometry.h has arranged them, which moves their channels to another axis. */
static nw_quantized arranged_weights(const nw_tflite_call *call, nw_value *arranged, int from_axis,
                                     int to_axis) {
    nw_quantized weights = nw_tflite_per_channel(call, 1);
    NW_SUPPORTED(call->job, !weights.channels || weights.axis == from_axis,
                 "a scale for each place on axis %d of the weights", weights.axis);
    weights.value = arranged;
    weights.axis = to_axis;
    return weights;
}

/* Where TensorFlow Lite would drop them, and other runtimes honour them. */
static void refuse_zero_points(const nw_tflite_call *call) {
    NW_FOR_EACH (channel, call->inputs[1]->channels)
        NW_SUPPORTED(call->job, call->in[1]->type.dtype != NW_I8 || channel->zero_point == 0,
                     "a zero point in these int8 weights");
}

static nw_rounding rounding_of(nw_tflite_call *call, const nw_quantized_product *product) {
    enum { INT32_CODE = 2 };
    bool has_narrow_bias = product->bias
                               ? product->bias->type.dtype == NW_I32
                               : nw_tflite_int(call, "quantized_bias_type", 0) == INT32_CODE;
    return product->data.value->type.dtype == NW_I16 && !has_narrow_bias ? NW_ROUND_WIDE
                                                                         : NW_ROUND_TWICE;
}

static nw_value *multiply(nw_tflite_call *call, nw_quantized_product *product, int data,
                          bool narrows_scale, bool asymmetric) {
    if (is_hybrid(call, data))
        return nw_tflite_activate(call, nw_hybrid_multiply(call->graph, product, asymmetric));
    product->data.quantization = nw_tflite_per_tensor(call, data).quantization;
    return nw_quantized_multiply(call->graph, product, nw_tflite_activated_result(call),
                                 rounding_of(call, product), narrows_scale);
}

static bool has_differing_scales(const nw_quantized *weights) {
    bool differ = false;
    for (int i = 1; weights->channels && i < weights->value->type.shape.dims[0]; i++)
        differ |= weights->channels[i].scale != weights->channels[0].scale;
    return differ;
}

enum { CONV, DEPTHWISE, TRANSPOSED };

static nw_value *convolve(nw_tflite_call *call) {
    static const struct {
        nw_tflite_conv (*read)(nw_tflite_call *call);
        nw_product_kind kind;
        int data, channel_axis;
    } forms[] = {[CONV] = {nw_tflite_conv_2d, NW_PRODUCT_CONV, 0, 0},
                 [DEPTHWISE] = {nw_tflite_depthwise_conv_2d, NW_PRODUCT_CONV, 0, 3},
                 [TRANSPOSED] = {nw_tflite_transpose_conv, NW_PRODUCT_CONV_TRANSPOSE, 2, 0}};
    int form = call->definition->variant;
    nw_tflite_conv conv = forms[form].read(call);
    nw_quantized_product product = {
        .kind = forms[form].kind,
        .data = {.value = conv.x},
        .weights = arranged_weights(call, conv.weights, forms[form].channel_axis, 0),
        .bias = conv.bias,
        .window = conv.attrs.window,
        .groups = conv.attrs.groups};
    refuse_zero_points(call);
    bool asymmetric = form != CONV || has_differing_scales(&product.weights);
    return multiply(call, &product, forms[form].data, conv.x->type.dtype == NW_U8, asymmetric);
}

static nw_value *fully_connected(nw_tflite_call *call) {
    nw_tflite_dense dense = nw_tflite_fully_connected(call);
    nw_value *columns = nw_transpose_matrices(call->graph, dense.weights);
    nw_quantized_product product = {.kind = NW_PRODUCT_MATMUL,
                                    .data = {.value = dense.x},
                                    .weights = arranged_weights(call, columns, 0, 1),
                                    .bias = dense.bias};
    bool asymmetric = nw_tflite_flag(call, "asymmetric_quantize_inputs", false);
    if (product.weights.channels || is_hybrid(call, 0))
        refuse_zero_points(call);
    nw_value *rows = multiply(call, &product, 0, !product.weights.channels, asymmetric);
    return nw_reshape(call->graph, rows, dense.shape);
}

static nw_value *batch_matmul(nw_tflite_call *call) {
    nw_quantized_product product = {.kind = NW_PRODUCT_MATMUL,
                                    .weights = nw_tflite_per_tensor(call, 1)};
    product.data.value = nw_tflite_matmul_operand(call, 0);
    product.weights.value = nw_tflite_matmul_operand(call, 1);
    bool asymmetric = nw_tflite_flag(call, "asymmetric_quantize_inputs", false);
    if (is_hybrid(call, 0))
        refuse_zero_points(call);
    if (call->outputs[0]->type.dtype != NW_I32)
        return multiply(call, &product, 0, true, asymmetric);
    /* This form takes no notice of scales and zero points. */
    product.weights.quantization = (nw_quantization){0};
    return nw_quantized_multiply(call->graph, &product, (nw_quantized_type){.dtype = NW_I32},
                                 NW_UNSCALED, false);
}

/* A pool does not rescale, whatever its output's quantization says. */
static nw_value *pool(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_pool_attrs attrs = {.window = nw_tflite_pool_window(call),
                           .reduction = (nw_reduction)call->definition->variant};
    nw_quantized y = {.value = nw_pool(graph, call->in[0], attrs)};
    nw_range limits = nw_activation_limits(call->job, nw_tflite_activated_result(call));
    return nw_end_unary(
        graph, y, nw_clamp_to(graph, nw_begin_unary(graph, y).value, limits, y.value->type.dtype));
}

const nw_tflite_operator nw_tflite_quantized_products[] = {
    {"AVERAGE_POOL_2D", NW_TFLITE_QUANTIZED, 1, 1, pool, NW_MEAN},
    {"BATCH_MATMUL", NW_TFLITE_QUANTIZED, 2, 2, batch_matmul, 0},
    {"CONV_2D", NW_TFLITE_QUANTIZED, 2, 3, convolve, CONV},
    {"DEPTHWISE_CONV_2D", NW_TFLITE_QUANTIZED, 2, 3, convolve, DEPTHWISE},
    {"FULLY_CONNECTED", NW_TFLITE_QUANTIZED, 2, 3, fully_connected, 0},
    {"MAX_POOL_2D", NW_TFLITE_QUANTIZED, 1, 1, pool, NW_MAXIMUM},
    {"TRANSPOSE_CONV", NW_TFLITE_QUANTIZED, 3, 4, convolve, TRANSPOSED},
    {0},
};
