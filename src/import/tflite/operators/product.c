/* Convolutions, pools and matrix products in float. */
#include "import/formulas.h"
#include "import/tflite/geometry.h"

#include <string.h>

static nw_value *convolve(nw_tflite_call *call, nw_tflite_conv conv) {
    return nw_tflite_activate(call,
                              nw_conv(call->graph, conv.x, conv.weights, conv.bias, conv.attrs));
}

static nw_value *conv_2d(nw_tflite_call *call) { return convolve(call, nw_tflite_conv_2d(call)); }

static nw_value *depthwise_conv_2d(nw_tflite_call *call) {
    return convolve(call, nw_tflite_depthwise_conv_2d(call));
}

static nw_value *conv_3d(nw_tflite_call *call) {
    nw_value *weights =
        nw_transpose(call->graph, nw_tflite_ranked(call, 1, 5), (int[]){4, 0, 1, 2, 3});
    return convolve(call, nw_tflite_convolution(call, weights));
}

static nw_value *transpose_conv(nw_tflite_call *call) {
    nw_tflite_conv conv = nw_tflite_transpose_conv(call);
    return nw_tflite_activate(
        call, nw_conv_transpose(call->graph, conv.x, conv.weights, conv.bias, conv.attrs));
}

/* MediaPipe's. Its options are the bytes of a C struct: three int32. */
static nw_value *transpose_conv_bias(nw_tflite_call *call) {
    enum { PADDING, STRIDE_W, STRIDE_H, OPTION_COUNT };
    enum { SAME = 1, VALID };
    nw_job *job = call->job;
    nw_bytes bytes = call->node->custom_options;
    int32_t options[OPTION_COUNT];
    NW_SUPPORTED(job, bytes.size == sizeof options, "a struct of options with %zu bytes",
                 bytes.size);
    memcpy(options, bytes.data, sizeof options);
    NW_SUPPORTED(job, options[PADDING] == SAME || options[PADDING] == VALID, "padding number %d",
                 options[PADDING]);
    nw_value *x = nw_tflite_ranked(call, 0, 4), *weights = nw_tflite_ranked(call, 1, 4);
    nw_conv_attrs attrs = {.groups = 1};
    for (int i = 0; i < 2; i++) {
        int taps = weights->type.shape.dims[1 + i], stride = options[STRIDE_H - i];
        attrs.window.axis[i] = (nw_window_axis){.taps = taps, .stride = stride, .dilation = 1};
        /* Unlike TRANSPOSE_CONV, it pads as a convolution of its own input would. */
        nw_tflite_pad_window(job, &attrs.window.axis[i], x->type.shape.dims[1 + i],
                             options[PADDING] == SAME);
    }
    return nw_conv_transpose(call->graph, x, weights, call->in[2], attrs);
}

static nw_value *pooled(nw_tflite_call *call, nw_value *x, nw_reduction reduction) {
    nw_pool_attrs attrs = {.window = nw_tflite_pool_window(call), .reduction = reduction};
    return nw_pool(call->graph, x, attrs);
}

static nw_value *pool(nw_tflite_call *call) {
    nw_reduction reduction = (nw_reduction)call->definition->variant;
    return nw_tflite_activate(call, pooled(call, call->in[0], reduction));
}

static nw_value *l2_pool(nw_tflite_call *call) {
    nw_value *squares = nw_square(call->graph, call->in[0]);
    return nw_tflite_activate(call,
                              nw_unary(call->graph, NW_FN_SQRT, pooled(call, squares, NW_MEAN)));
}

static nw_value *fully_connected(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_tflite_dense dense = nw_tflite_fully_connected(call);
    nw_tflite_ignore(call, "asymmetric_quantize_inputs");
    nw_value *y = nw_times_transposed(graph, dense.x, dense.weights);
    if (dense.bias)
        y = nw_binary(graph, NW_FN_ADD, y, dense.bias);
    return nw_reshape(graph, nw_tflite_activate(call, y), dense.shape);
}

static nw_value *batch_matmul(nw_tflite_call *call) {
    nw_tflite_ignore(call, "asymmetric_quantize_inputs");
    nw_value *a = nw_tflite_matmul_operand(call, 0);
    return nw_matmul(call->graph, a, nw_tflite_matmul_operand(call, 1));
}

/* TensorFlow's own operator, which ONE keeps as a custom one. */
static nw_value *batch_matmul_v2(nw_tflite_call *call) {
    nw_tflite_read_custom_options(call);
    nw_tflite_ignore(call, "T"); /* The type, which the operands tell. */
    return batch_matmul(call);
}

const nw_tflite_operator nw_tflite_products[] = {
    {"AVERAGE_POOL_2D", NW_TFLITE_PLAIN, 1, 1, pool, NW_MEAN},
    {"BATCH_MATMUL", NW_TFLITE_PLAIN, 2, 2, batch_matmul, 0},
    {"BatchMatMulV2", NW_TFLITE_PLAIN, 2, 2, batch_matmul_v2, 0},
    {"CONV_2D", NW_TFLITE_PLAIN, 2, 3, conv_2d, 0},
    {"CONV_3D", NW_TFLITE_PLAIN, 2, 3, conv_3d, 0},
    {"Convolution2DTransposeBias", NW_TFLITE_PLAIN, 3, 3, transpose_conv_bias, 0},
    {"DEPTHWISE_CONV_2D", NW_TFLITE_PLAIN, 2, 3, depthwise_conv_2d, 0},
    {"FULLY_CONNECTED", NW_TFLITE_PLAIN, 2, 3, fully_connected, 0},
    {"L2_POOL_2D", NW_TFLITE_PLAIN, 1, 1, l2_pool, 0},
    {"MAX_POOL_2D", NW_TFLITE_PLAIN, 1, 1, pool, NW_MAXIMUM},
    {"TRANSPOSE_CONV", NW_TFLITE_PLAIN, 3, 4, transpose_conv, 0},
    {0},
};
