/* Products of dequantized bytes, as integer products. */
#include "import/fixed_point.h"
#include "import/onnx/qdq/match.h"
#include "import/quantized.h"

#include <math.h>

/* So many products of two differences of bytes fit int32. */
enum { MOST_TERMS = INT32_MAX / (255 * 255) };

/* How far, in steps of the output, a bias may move in order to become an integer. */
static const double bias_slack = 1e-3;

typedef struct {
    nw_value *(*build)(nw_graph *, nw_integer_operands, nw_integer_product_attrs);
    nw_integer_operands operands;
    nw_integer_product_attrs attrs;
    int channels;
    nw_filter *filters;
    float *scales; /* Of each channel's sum. */
} product;

/* A constant's number for each channel. NULL if it varies along another axis. */
static double *by_channel(nw_job *job, const nw_value *constant, int axis, int channels) {
    nw_tensor tensor = nw_constant_tensor(constant);
    int count = nw_shape_count(&tensor.type.shape);
    nw_lanes lanes =
        count == 1 ? (nw_lanes){1, 1, 1} : nw_lanes_of(&tensor.type.shape, (nw_axes){axis, 1});
    if (lanes.length != 1 && lanes.length != channels)
        return NULL;
    double *numbers = NW_NEW_ARRAY(job, double, channels);
    for (int c = 0; c < channels; c++)
        numbers[c] = nw_tensor_real(&tensor, c % lanes.length * lanes.inner);
    for (int i = 0; i < count; i++)
        if (nw_tensor_real(&tensor, i) != numbers[i / lanes.inner % lanes.length])
            return NULL;
    return numbers;
}

static bool match_data(nw_graph *graph, const nw_node *node, product *p) {
    nw_quantization data;
    *p = (product){nw_integer_conv, .channels = nw_channels(node->output)};
    p->operands.data = nw_match_bytes(graph, node->inputs[NW_DATA], &data);
    if (!p->operands.data)
        return false;
    p->attrs.zero_point = data.zero_point;
    p->operands.filters = p->filters = NW_NEW_ARRAY(graph->job, nw_filter, p->channels);
    p->scales = NW_NEW_ARRAY(graph->job, float, p->channels);
    for (int c = 0; c < p->channels; c++)
        p->scales[c] = data.scale;
    return true;
}

static bool match_product(nw_graph *graph, const nw_node *node, product *p) {
    bool is_matmul = node->op == &nw_op_matmul;
    nw_dequantized weights;
    if ((!is_matmul && node->op != &nw_op_conv && node->op != &nw_op_conv_transpose) ||
        !match_data(graph, node, p) ||
        !nw_match_dequantized(graph, node->inputs[NW_WEIGHTS], &weights))
        return false;
    const nw_type *type = &weights.integers->type;
    int axis = is_matmul ? type->shape.rank - 1 : 0;
    int terms =
        is_matmul ? nw_channels(p->operands.data) : nw_shape_count(&type->shape) / p->channels;
    const double *scales = by_channel(graph->job, weights.scales, axis, p->channels);
    const double *zero_points = by_channel(graph->job, weights.zero_points, axis, p->channels);
    if (nw_dtypes[type->dtype].size != 1 || terms > MOST_TERMS || !scales || !zero_points)
        return false;
    p->operands.weights = weights.integers;
    for (int c = 0; c < p->channels; c++) {
        p->scales[c] *= (float)scales[c];
        p->filters[c].zero_point = (int32_t)zero_points[c];
    }
    if (is_matmul) {
        p->build = nw_integer_matmul;
        return true;
    }
    p->build = node->op == &nw_op_conv ? nw_integer_conv : nw_integer_conv_transpose;
    p->attrs.window = node->attrs.conv.window;
    p->attrs.groups = node->attrs.conv.groups;
    return true;
}

/* A mean is a depthwise convolution with ones, if it always has as many terms. */
static bool match_average(nw_graph *graph, const nw_node *node, product *p) {
    const nw_pool_attrs *pool = &node->attrs.pool;
    if (node->op != &nw_op_pool || pool->reduction != NW_MEAN || !match_data(graph, node, p))
        return false;
    nw_shape shape = NW_SHAPE(p->channels);
    int64_t taps = 1;
    for (int i = 0; i < node->output->type.shape.rank - 2; i++) {
        const nw_window_axis *axis = &pool->window.axis[i];
        if (pool->overhang[i] || (!pool->counts_padding && (axis->pad_begin || axis->pad_end)))
            return false;
        nw_shape_append(graph->job, &shape, axis->taps);
        taps *= axis->taps;
    }
    if (taps > MOST_TERMS)
        return false;
    nw_shape_append(graph->job, &shape, 1);
    p->operands.weights = nw_expand(graph, nw_scalar(graph, NW_I8, 1), shape);
    p->attrs.window = pool->window;
    p->attrs.groups = p->channels;
    for (int c = 0; c < p->channels; c++)
        p->scales[c] /= (float)taps;
    return true;
}

/* In double, where a dequantized int32 loses nothing. */
static const double *real_bias(nw_graph *graph, nw_value *bias, int channels) {
    nw_dequantized found;
    int last = bias->type.shape.rank - 1;
    if (bias->data)
        return by_channel(graph->job, bias, last, channels);
    if (!nw_match_dequantized(graph, bias, &found) || !found.integers->data)
        return NULL;
    bias = nw_binary(graph, NW_FN_SUBTRACT, nw_cast(graph, found.integers, NW_F64),
                     nw_cast(graph, found.zero_points, NW_F64));
    bias = nw_binary(graph, NW_FN_MULTIPLY, bias, nw_cast(graph, found.scales, NW_F64));
    return by_channel(graph->job, bias, last, channels);
}

static bool match_bias(nw_graph *graph, nw_value *bias, float output_scale, product *p) {
    const double *reals = real_bias(graph, bias, p->channels);
    int32_t *integers = NW_NEW_ARRAY(graph->job, int32_t, p->channels);
    for (int c = 0; reals && c < p->channels; c++) {
        double steps = nearbyint(reals[c] / p->scales[c]);
        if (!(fabs(steps) <= 0x1p30) ||
            fabs(steps * p->scales[c] - reals[c]) > bias_slack * output_scale)
            return false;
        integers[c] = (int32_t)steps;
    }
    p->operands.bias = nw_constant(graph, (nw_type){NW_I32, NW_SHAPE(p->channels)}, integers);
    return reals != NULL;
}

nw_value *nw_quantized_product_of(nw_graph *graph, const nw_node *node, nw_integer_goal goal) {
    nw_value *bias = NULL;
    if (node->op == &nw_op_map && node->attrs.map.operation.function == NW_FN_ADD) {
        int side = nw_sole_producer(node->inputs[0], &nw_op_matmul) ? 0 : 1;
        const nw_node *matmul = nw_sole_producer(node->inputs[side], &nw_op_matmul);
        if (!matmul || !nw_type_equal(&matmul->output->type, &node->output->type))
            return NULL;
        bias = node->inputs[1 - side];
        node = matmul;
    }
    product p;
    if (match_product(graph, node, &p))
        bias = bias ? bias : node->inputs[NW_BIAS];
    else if (!match_average(graph, node, &p))
        return NULL;
    for (int c = 0; c < p.channels; c++) {
        float multiplier = p.scales[c] / goal.scale;
        if (!nw_is_multiplier(multiplier))
            return NULL;
        p.filters[c].multiplier = nw_multiplier_of(graph->job, multiplier);
    }
    if (bias && !match_bias(graph, bias, goal.scale, &p))
        return NULL;
    p.attrs.output = goal.output;
    return p.build(graph, p.operands, p.attrs);
}

nw_value *nw_scaled_product_of(nw_graph *graph, const nw_node *node) {
    product p;
    if (!match_product(graph, node, &p))
        return NULL;
    p.attrs.output = NW_PLAIN_SUMS;
    nw_value *scales = nw_constant(graph, (nw_type){NW_F32, NW_SHAPE(p.channels)}, p.scales);
    nw_value *y = nw_linear(graph, &nw_op_dequantize, p.build(graph, p.operands, p.attrs), scales,
                            nw_scalar(graph, NW_I32, 0));
    return node->inputs[NW_BIAS] ? nw_binary(graph, NW_FN_ADD, y, node->inputs[NW_BIAS]) : y;
}
