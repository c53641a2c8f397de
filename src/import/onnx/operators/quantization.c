/* To and from integers, and the products that give their sums as they are. */
#include "import/onnx/operator.h"
#include "import/onnx/qdq/qdq.h"
#include "import/quantized.h"

/* A scale or a zero point, so that it broadcasts to the first input. */
static nw_value *spread(nw_onnx_call *call, nw_value *parameter) {
    const nw_shape *shape = &call->in[0]->type.shape, *own = &parameter->type.shape;
    int64_t given_axis = nw_onnx_int(call, "axis", 1);
    int block = nw_narrow(call->job, nw_onnx_int(call, "block_size", 0));
    NW_ONNX_VALID(call, block >= 0, "the block size is %d", block);
    if (block == 0 && nw_shape_count(own) == 1)
        return nw_reshape(call->graph, parameter, (nw_shape){0});
    int axis = nw_onnx_axis(call, given_axis, shape->rank);
    nw_shape wanted = block > 0 ? *shape : NW_SHAPE(shape->dims[axis]);
    if (block > 0)
        wanted.dims[axis] = (int)(((int64_t)shape->dims[axis] + block - 1) / block);
    NW_ONNX_VALID(call, nw_shape_equal(own, &wanted),
                  "its scale or zero point is %s, where %s belongs", nw_shape_text(call->job, own),
                  nw_shape_text(call->job, &wanted));
    if (block == 0)
        return nw_align(call->graph, parameter, axis, shape->rank);
    nw_value *blocks =
        nw_with_scalar(call->graph, NW_FN_DIVIDE, nw_positions(call->graph, shape, axis), block);
    return nw_gather_along(call->graph, parameter, blocks, axis);
}

static nw_value *scales_of(nw_onnx_call *call) {
    return spread(call, nw_cast(call->graph, call->in[1], NW_F32));
}

static nw_value *zero_points_of(nw_onnx_call *call, nw_dtype otherwise) {
    return call->in[2] ? spread(call, call->in[2]) : nw_scalar(call->graph, otherwise, 0);
}

static nw_dtype dtype_attribute(nw_onnx_call *call, const char *name, nw_dtype otherwise) {
    int64_t code = nw_onnx_int(call, name, 0);
    return code ? nw_onnx_dtype(call->job, code) : otherwise;
}

static nw_value *quantize(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    bool saturates = nw_onnx_flag(call, "saturate", true); /* It concerns only float8. */
    NW_ONNX_SUPPORTED(call, dtype_attribute(call, "precision", NW_F32) == NW_F32,
                      "a precision other than float32");
    int64_t code = nw_onnx_int(call, "output_dtype", 0);
    const nw_narrow_type *narrow =
        code ? nw_find_narrow_type(code) : nw_onnx_narrow_type(call, call->in[2]);
    nw_dtype dtype = narrow ? narrow->carrier
                            : dtype_attribute(call, "output_dtype",
                                              call->in[2] ? call->in[2]->type.dtype : NW_U8);
    nw_value *zero_points = zero_points_of(call, dtype), *y = nw_cast(graph, call->in[0], NW_F32);
    NW_ONNX_VALID(call, zero_points->type.dtype == dtype, "'output_dtype' is not the zero point's");
    if (narrow && dtype == NW_BF16) {
        y = nw_binary(graph, NW_FN_DIVIDE, y, scales_of(call));
        y = nw_binary(graph, NW_FN_ADD, y, nw_cast(graph, zero_points, NW_F32));
    } else {
        y = nw_linear(graph, &nw_op_quantize, y, scales_of(call), zero_points);
    }
    if (narrow)
        y = nw_round_to_narrow(graph, y, narrow, saturates || dtype != NW_BF16, NW_EXPONENT_UP);
    return nw_onnx_mark(call, y, narrow);
}

static nw_value *dequantize(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *y = call->in[0], *zero_points = zero_points_of(call, y->type.dtype);
    if (y->type.dtype == NW_BF16) { /* The carrier of the narrow floats. */
        y = nw_binary(graph, NW_FN_SUBTRACT, nw_cast(graph, y, NW_F32),
                      nw_cast(graph, zero_points, NW_F32));
        y = nw_binary(graph, NW_FN_MULTIPLY, y, scales_of(call));
    } else {
        y = nw_onnx_dequantize(graph, y, scales_of(call), zero_points);
    }
    y = nw_cast(graph, y, dtype_attribute(call, "output_dtype", call->in[1]->type.dtype));
    return nw_onnx_mark(call, y, NULL);
}

/* To uint8, over a range that holds x and zero. Gives the integers, the scale and the zero point.
 */
static void quantize_by_range(nw_graph *graph, nw_value *x, nw_value **results) {
    nw_value *all = nw_flatten(graph, x);
    nw_value *low = nw_with_scalar(graph, NW_FN_MIN, nw_reduce(graph, all, NW_MINIMUM, 1), 0);
    nw_value *high = nw_with_scalar(graph, NW_FN_MAX, nw_reduce(graph, all, NW_MAXIMUM, 1), 0);
    nw_value *range = nw_binary(graph, NW_FN_SUBTRACT, high, low);
    nw_value *scale = nw_select(graph, nw_with_scalar(graph, NW_FN_EQUAL, range, 0),
                                nw_scalar(graph, x->type.dtype, 1),
                                nw_with_scalar(graph, NW_FN_DIVIDE, range, UINT8_MAX));
    nw_value *zero_point = nw_linear(graph, &nw_op_quantize, nw_unary(graph, NW_FN_NEGATE, low),
                                     scale, nw_scalar(graph, NW_U8, 0));
    results[1] = nw_reshape(graph, scale, (nw_shape){0});
    results[2] = nw_reshape(graph, zero_point, (nw_shape){0});
    results[0] = nw_linear(graph, &nw_op_quantize, x, results[1], results[2]);
}

static nw_value *dynamic_quantize(nw_onnx_call *call) {
    quantize_by_range(call->graph, call->in[0], call->out);
    return call->out[0];
}

/* An integer product takes zero points that are constants. The others are made up for here. */

static bool is_single(const nw_value *value) { return nw_shape_count(&value->type.shape) == 1; }

/* Checked, and zero if it is left out. */
static nw_value *zero_point_of(const nw_onnx_call *call, const nw_value *x, nw_value *zero_point) {
    nw_dtype dtype = x->type.dtype;
    NW_ONNX_VALID(call,
                  (dtype == NW_I8 || dtype == NW_U8) &&
                      (!zero_point || zero_point->type.dtype == dtype),
                  "an operand and its zero point must both be int8, or both uint8");
    if (!zero_point)
        return nw_scalar(call->graph, dtype, 0);
    return is_single(zero_point) ? nw_reshape(call->graph, zero_point, (nw_shape){0}) : zero_point;
}

static nw_value *centered(const nw_onnx_call *call, nw_value *x, nw_value *zero_point) {
    return nw_binary(
        call->graph, NW_FN_SUBTRACT, nw_cast(call->graph, x, NW_I16),
        nw_cast(call->graph, nw_onnx_fitting(call, zero_point, &x->type.shape), NW_I16));
}

/* The zero points are one, or broadcast to the weights. */
static nw_integer_operands with_weights(const nw_onnx_call *call, nw_value *x, nw_value *weights,
                                        nw_value *zero_points, int axis) {
    int channels = weights->type.shape.dims[axis], count = nw_shape_count(&zero_points->type.shape);
    nw_shape spread =
        nw_shape_raise(&nw_onnx_fitting(call, zero_points, &weights->type.shape)->type.shape,
                       weights->type.shape.rank);
    if (!zero_points->data || count != spread.dims[axis])
        return (nw_integer_operands){x, .weights = centered(call, weights, zero_points)};
    nw_tensor known = nw_constant_tensor(zero_points);
    nw_filter *filters = NW_NEW_ARRAY(call->job, nw_filter, channels);
    for (int c = 0; c < channels; c++)
        filters[c].zero_point = (int32_t)nw_tensor_integer(&known, c % count);
    return (nw_integer_operands){x, weights, .filters = filters};
}

/* What the data's zero point adds to the sums: itself times the weights' own sums. */
static nw_value *excess(const nw_onnx_call *call, nw_value *zero_point, nw_value *weights,
                        unsigned summed_axes) {
    nw_graph *graph = call->graph;
    nw_value *sums = nw_reduce(graph, nw_cast(graph, weights, NW_I32), NW_SUM, summed_axes);
    return nw_binary(graph, NW_FN_MULTIPLY, nw_cast(graph, zero_point, NW_I32), sums);
}

static nw_value *integer_matmul(const nw_onnx_call *call, nw_value *a, nw_value *b,
                                nw_value *a_zero, nw_value *b_zero) {
    nw_graph *graph = call->graph;
    a_zero = zero_point_of(call, a, a_zero);
    b_zero = zero_point_of(call, b, b_zero);
    bool has_rows = a->type.shape.rank != 1, has_columns = b->type.shape.rank != 1;
    NW_ONNX_VALID(call, a->type.shape.rank > 0 && b->type.shape.rank > 0, "a scalar is no matrix");
    if (a_zero->type.shape.rank == 1) /* One for each row. */
        a_zero = nw_align(call->graph, a_zero, 0, 2);
    a = nw_raise(graph, a, nw_max(a->type.shape.rank, 2));
    b = has_columns ? b : nw_align(call->graph, b, 0, 2);
    NW_ONNX_VALID(call, a_zero->type.shape.rank == 0 || nw_channels(a_zero) == 1,
                  "a zero point varies along a row");
    int last = b->type.shape.rank - 1;
    nw_value *y = nw_integer_matmul(graph, with_weights(call, a, b, b_zero, last),
                                    (nw_integer_product_attrs){.output = NW_PLAIN_SUMS});
    nw_value *surplus = excess(call, a_zero, centered(call, b, b_zero), 1U << (last - 1));
    y = nw_binary(graph, NW_FN_SUBTRACT, y, nw_onnx_fitting(call, surplus, &y->type.shape));
    int rank = y->type.shape.rank;
    return nw_squeeze(graph, y,
                      (unsigned)!has_rows << (rank - 2) | (unsigned)!has_columns << (rank - 1));
}

static nw_value *matmul_integer(nw_onnx_call *call) {
    return integer_matmul(call, call->in[0], call->in[1], call->in[2], call->in[3]);
}

static nw_value *conv_integer(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_conv_attrs conv = nw_onnx_conv_attrs(call);
    int rank = call->in[0]->type.shape.rank;
    nw_value *x_zero = zero_point_of(call, call->in[0], call->in[2]);
    nw_value *w_zero =
        nw_align(call->graph, zero_point_of(call, call->in[1], call->in[3]), 0, rank);
    NW_ONNX_VALID(call, is_single(x_zero), "the data has several zero points");
    nw_pad_attrs pad = {.mode = NW_PAD_CONSTANT};
    for (int i = 0; i < rank - 2; i++) {
        nw_window_axis *axis = &conv.window.axis[i];
        pad.begin[1 + i] = axis->pad_begin;
        pad.end[1 + i] = axis->pad_end;
        axis->pad_begin = axis->pad_end = 0;
    }
    nw_value *x = nw_pad(graph, nw_to_channels_last(graph, call->in[0]), x_zero, pad);
    nw_value *weights = nw_to_channels_last(graph, call->in[1]);
    nw_value *y =
        nw_integer_conv(graph, with_weights(call, x, weights, w_zero, 0),
                        (nw_integer_product_attrs){conv.window, conv.groups, 0, NW_PLAIN_SUMS});
    nw_value *surplus = excess(call, x_zero, centered(call, weights, w_zero), (1U << rank) - 2);
    surplus = nw_reshape(graph, surplus, NW_SHAPE(nw_channels(y)));
    return nw_to_channels_first(graph, nw_binary(graph, NW_FN_SUBTRACT, y, surplus));
}

static nw_value *scaled_sums(const nw_onnx_call *call, nw_value *sums, nw_value *a_scale,
                             nw_value *b_scale, nw_value *bias) {
    nw_graph *graph = call->graph;
    NW_ONNX_SUPPORTED(call, is_single(a_scale), "a scale for each row");
    nw_value *y =
        nw_linear(graph, &nw_op_dequantize, sums,
                  nw_binary(graph, NW_FN_MULTIPLY, a_scale, b_scale), nw_scalar(graph, NW_I32, 0));
    return nw_onnx_plus(call, y, bias);
}

static nw_value *matmul_integer_to_float(nw_onnx_call *call) {
    nw_value **in = call->in;
    return scaled_sums(call, integer_matmul(call, in[0], in[1], in[4], in[5]), in[2], in[3], in[6]);
}

static nw_value *dynamic_matmul(nw_onnx_call *call) {
    nw_value **in = call->in, *a[3];
    quantize_by_range(call->graph, in[0], a);
    return scaled_sums(call, integer_matmul(call, a[0], in[1], a[2], in[3]), a[1], in[2], in[4]);
}

const nw_onnx_operator nw_onnx_quantization[] = {
    {"ConvInteger", 2, 4, conv_integer, 0},
    {"DequantizeLinear", 2, 3, dequantize, 0},
    {"DynamicQuantizeLinear", 1, 1, dynamic_quantize, 0},
    {"MatMulInteger", 2, 4, matmul_integer, 0},
    {"QuantizeLinear", 2, 3, quantize, 0},
    {"com.microsoft.DequantizeLinear", 2, 3, dequantize, 0},
    {"com.microsoft.DynamicQuantizeMatMul", 3, 5, dynamic_matmul, 0},
    {"com.microsoft.MatMulIntegerToFloat", 4, 7, matmul_integer_to_float, 0},
    {"com.microsoft.QuantizeLinear", 2, 3, quantize, 0},
    {0},
};
