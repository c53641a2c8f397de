#include "import/quantized.h"
#include "import/arrange.h"

#include <math.h>
#include <string.h>

/* Room for a sum's precision, which 8 or 16 bits and a sign leave in an int32. */
enum { BYTE_HEADROOM = 20, SHORT_HEADROOM = 15 };

static void check_scale(nw_job *job, float scale) {
    if (!(scale > 0 && isfinite(scale)))
        nw_fail(job, "it has a tensor with a scale of %g; quantize the model again", scale);
}

static int32_t quantized_bound(float bound, nw_quantization quantization, nw_range limits) {
    double number = (double)roundf(bound / quantization.scale) + quantization.zero_point;
    return (int32_t)fmin(fmax(number, limits.begin), limits.end);
}

nw_range nw_activation_limits(nw_job *job, nw_quantized_type type) {
    nw_dtype_kind kind = nw_dtypes[type.dtype].kind;
    if (kind != NW_SIGNED && kind != NW_UNSIGNED)
        nw_fail(job, "its operands are quantized, but its result is %s; quantize the model again",
                nw_dtypes[type.dtype].name);
    nw_range limits = nw_integer_limits(type.dtype);
    if (type.activation.function == NW_FN_IDENTITY)
        return limits;
    if (type.activation.function != NW_FN_CLAMP)
        nw_fail(job, "a quantized operator cannot apply %s; make that an operator of its own",
                nw_functions[type.activation.function].name);
    check_scale(job, type.quantization.scale);
    return (nw_range){quantized_bound(type.activation.alpha, type.quantization, limits),
                      quantized_bound(type.activation.beta, type.quantization, limits)};
}

nw_requantization nw_requantization_to(nw_job *job, nw_quantized_type to, nw_rounding rounding) {
    nw_range limits = nw_activation_limits(job, to);
    return (nw_requantization){to.dtype, rounding, to.quantization.zero_point, limits.begin,
                               limits.end};
}

/* The scales or the zero points, shaped to broadcast against the value. */
static nw_value *parameters_of(nw_graph *graph, nw_quantized x, nw_dtype dtype) {
    if (!x.channels)
        return nw_scalar(graph, dtype,
                         dtype == NW_F32 ? (double)x.quantization.scale
                                         : x.quantization.zero_point);
    nw_shape shape = x.value->type.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = axis == x.axis ? shape.dims[axis] : 1;
    int32_t *numbers = NW_NEW_ARRAY(graph->job, int32_t, shape.dims[x.axis]);
    for (int i = 0; i < shape.dims[x.axis]; i++)
        memcpy(&numbers[i],
               dtype == NW_F32 ? (const void *)&x.channels[i].scale : &x.channels[i].zero_point,
               sizeof *numbers);
    return nw_constant(graph, (nw_type){dtype, shape}, numbers);
}

nw_value *nw_centered(nw_graph *graph, nw_quantized x) {
    nw_value *wide = nw_cast(graph, x.value, NW_I32);
    if (!x.channels && x.quantization.zero_point == 0)
        return wide;
    return nw_binary(graph, NW_FN_SUBTRACT, wide, parameters_of(graph, x, NW_I32));
}

static nw_value *with_zero_point(nw_graph *graph, nw_value *x, int zero_point) {
    return zero_point == 0 ? x : nw_with_scalar(graph, NW_FN_ADD, x, zero_point);
}

nw_value *nw_uncentered(nw_graph *graph, nw_value *x, nw_quantized_type to) {
    return nw_clamp_to(graph, with_zero_point(graph, x, to.quantization.zero_point),
                       nw_activation_limits(graph->job, to), to.dtype);
}

nw_value *nw_every_byte(nw_graph *graph, nw_dtype dtype) {
    if (nw_dtypes[dtype].size != 1)
        nw_fail(graph->job, "it takes int8 or uint8, not %s; quantize the model again",
                nw_dtypes[dtype].name);
    uint8_t *bytes = NW_NEW_ARRAY(graph->job, uint8_t, 256);
    for (int i = 0; i < 256; i++)
        bytes[i] = (uint8_t)i;
    return nw_constant(graph, (nw_type){dtype, NW_SHAPE(256)}, bytes);
}

static bool suits_table(nw_quantized x) {
    return !x.channels && (x.value->type.dtype == NW_I8 || x.value->type.dtype == NW_U8);
}

nw_quantized nw_begin_unary(nw_graph *graph, nw_quantized x) {
    if (suits_table(x))
        x.value = nw_every_byte(graph, x.value->type.dtype);
    return x;
}

nw_value *nw_end_unary(nw_graph *graph, nw_quantized x, nw_value *result) {
    if (!suits_table(x))
        return result;
    bool changes_nothing =
        result->type.dtype == x.value->type.dtype &&
        memcmp(result->data, nw_every_byte(graph, result->type.dtype)->data, 256) == 0;
    return changes_nothing ? x.value : nw_lookup(graph, x.value, result);
}

/* A cast cuts toward zero, which keeps the one bit that decides. */
nw_value *nw_round_within(nw_graph *graph, nw_value *x, double low, double high) {
    nw_value *twice = nw_binary(graph, NW_FN_ADD, x, x);
    twice = nw_map(graph, (nw_operation){NW_FN_CLAMP, (float)(2 * low), (float)(2 * high)}, &twice);
    return nw_with_scalar(graph, NW_FN_ROUNDING_SHIFT, nw_cast(graph, twice, NW_I32), 1);
}

nw_value *nw_quantize(nw_graph *graph, nw_value *x, nw_quantized_type to) {
    nw_range limits = nw_activation_limits(graph->job, to);
    int zero_point = to.quantization.zero_point;
    check_scale(graph->job, to.quantization.scale);
    if (nw_dtypes[to.dtype].size > 2)
        nw_fail(graph->job, "it quantizes to %s; use 8 or 16 bits", nw_dtypes[to.dtype].name);
    nw_value *steps = nw_with_scalar(graph, NW_FN_DIVIDE, x, to.quantization.scale);
    steps = nw_round_within(graph, steps, (double)limits.begin - zero_point,
                            (double)limits.end - zero_point);
    return nw_cast(graph, with_zero_point(graph, steps, zero_point), to.dtype);
}

nw_value *nw_dequantize(nw_graph *graph, nw_quantized x) {
    nw_value *steps = nw_cast(graph, nw_centered(graph, nw_begin_unary(graph, x)), NW_F32);
    return nw_end_unary(graph, x,
                        nw_binary(graph, NW_FN_MULTIPLY, steps, parameters_of(graph, x, NW_F32)));
}

nw_value *nw_requantize(nw_graph *graph, nw_quantized x, nw_quantized_type to) {
    nw_multiplier by =
        nw_multiplier_of(graph->job, (double)x.quantization.scale / to.quantization.scale);
    nw_value *steps = nw_rescale(graph, nw_centered(graph, nw_begin_unary(graph, x)), by);
    return nw_end_unary(graph, x, nw_uncentered(graph, steps, to));
}

nw_value *nw_quantized_binary(nw_graph *graph, nw_function function, nw_quantized a, nw_quantized b,
                              nw_quantized_type to) {
    nw_job *job = graph->job;
    float scales[2] = {a.quantization.scale, b.quantization.scale};
    nw_integer_arithmetic arithmetic = {
        .zero_points = {a.quantization.zero_point, b.quantization.zero_point},
        .output = nw_requantization_to(job, to, NW_ROUND_TWICE)};
    if (function == NW_FN_PRELU)
        arithmetic.operand_multipliers[0] =
            nw_multiplier_of(job, scales[0] / to.quantization.scale);
    if (function == NW_FN_MULTIPLY || function == NW_FN_PRELU) {
        arithmetic.multiplier =
            nw_multiplier_of(job, scales[0] * scales[1] / to.quantization.scale);
    } else {
        double common = 2.0 * fmaxf(scales[0], scales[1]);
        arithmetic.headroom = a.value->type.dtype == NW_I16 ? SHORT_HEADROOM : BYTE_HEADROOM;
        for (int i = 0; i < 2; i++)
            arithmetic.operand_multipliers[i] = nw_multiplier_of(job, scales[i] / common);
        arithmetic.multiplier =
            nw_multiplier_of(job, ldexp(common / to.quantization.scale, -arithmetic.headroom));
    }
    return nw_integer_binary(graph, a.value, b.value,
                             (nw_integer_binary_attrs){function, arithmetic});
}

/* The axis of the weights along which the output channels lie. */
static int filter_axis(nw_job *job, const nw_quantized_product *product) {
    const nw_quantized *weights = &product->weights;
    int rank = weights->value->type.shape.rank;
    int axis = product->kind == NW_PRODUCT_MATMUL ? rank - 1 : 0;
    if (rank < 2)
        nw_fail(job, "its weights have %d axes, but need at least 2", rank);
    if (product->data.channels || (weights->channels && weights->axis != axis))
        nw_fail(job, "only its output channels can each have a scale; quantize the model again");
    return axis;
}

static nw_value *add_product(nw_graph *graph, const nw_quantized_product *product,
                             nw_integer_operands operands, int zero_point,
                             nw_requantization output) {
    static nw_value *(*const builders[])(nw_graph *, nw_integer_operands,
                                         nw_integer_product_attrs) = {
        [NW_PRODUCT_CONV] = nw_integer_conv,
        [NW_PRODUCT_CONV_TRANSPOSE] = nw_integer_conv_transpose,
        [NW_PRODUCT_MATMUL] = nw_integer_matmul};
    return builders[product->kind](
        graph, operands,
        (nw_integer_product_attrs){product->window, product->groups, zero_point, output});
}

nw_value *nw_quantized_multiply(nw_graph *graph, const nw_quantized_product *product,
                                nw_quantized_type to, nw_rounding rounding, bool narrows_scale) {
    nw_job *job = graph->job;
    const nw_quantized *weights = &product->weights;
    nw_quantization data = product->data.quantization;
    int count = weights->value->type.shape.dims[filter_axis(job, product)];
    nw_filter *filters = NW_NEW_ARRAY(job, nw_filter, count);
    for (int i = 0; i < count; i++) {
        nw_quantization own = weights->channels ? weights->channels[i] : weights->quantization;
        filters[i].zero_point = own.zero_point;
        if (rounding == NW_UNSCALED)
            continue;
        float narrow = data.scale * own.scale;
        double real =
            (narrows_scale ? narrow : (double)data.scale * own.scale) / to.quantization.scale;
        if (rounding == NW_ROUND_AS_FLOAT)
            real = narrow / to.quantization.scale;
        if (real < 0)
            nw_fail(job, "one of its scales is negative; quantize the model again");
        filters[i].multiplier = nw_multiplier_of(job, real);
    }
    nw_integer_operands operands = {product->data.value, weights->value, product->bias, filters};
    return add_product(graph, product, operands, data.zero_point,
                       nw_requantization_to(job, to, rounding));
}

nw_value *nw_hybrid_multiply(nw_graph *graph, const nw_quantized_product *product,
                             bool asymmetric) {
    bool is_matmul = product->kind == NW_PRODUCT_MATMUL;
    int axis = filter_axis(graph->job, product);
    nw_value *x = product->data.value;
    nw_dynamic data =
        nw_quantize_dynamically(graph, x, is_matmul ? x->type.shape.rank - 1 : 1, asymmetric);

    /* Old files call these weights uint8, though they are symmetric and have a sign. */
    nw_integer_operands operands = {.data = data.value,
                                    .weights = nw_cast(graph, product->weights.value, NW_I8)};
    /* Padding must count as the zero point, which varies from run to run. */
    if (asymmetric && !is_matmul) {
        nw_value *wide = nw_cast(graph, data.value, NW_I16);
        operands.data =
            nw_binary(graph, NW_FN_SUBTRACT, wide, nw_cast(graph, data.zero_points, NW_I16));
    }
    nw_value *sums = add_product(graph, product, operands, 0, NW_PLAIN_SUMS);
    if (asymmetric && is_matmul) {
        nw_value *totals =
            nw_reduce(graph, nw_cast(graph, operands.weights, NW_I32), NW_SUM, 1U << (axis - 1));
        sums = nw_binary(graph, NW_FN_SUBTRACT, sums,
                         nw_binary(graph, NW_FN_MULTIPLY, data.zero_points, totals));
    }

    nw_value *scales = parameters_of(graph, product->weights, NW_F32);
    scales = nw_flatten(graph, scales);
    scales = nw_binary(graph, NW_FN_MULTIPLY, data.scales, scales);
    nw_value *result = nw_binary(graph, NW_FN_MULTIPLY, nw_cast(graph, sums, NW_F32), scales);
    return product->bias ? nw_binary(graph, NW_FN_ADD, result, product->bias) : result;
}
