/* The quantized operators that normalize the last axis. */
#include "import/formulas.h"
#include "import/tflite/quantized/operands.h"
#include "import/tflite/quantized/tables.h"

#include <math.h>

/* The whole bits of a distance below the largest element, and of a sum of exponentials. */
enum { DISTANCE_BITS = 5, SUM_BITS = 12 };

static nw_value *along_last(nw_graph *graph, nw_value *x, nw_reduction reduction) {
    return nw_reduce(graph, x, reduction, 1U << (nw_rank_from(graph->job, x, 1) - 1));
}

/* Of int32 terms from 0 to `most`, as int64. Only a row that may need it is widened first. */
static nw_value *row_sums(nw_graph *graph, nw_value *terms, int most) {
    if (terms->type.shape.rank > 0 && nw_channels(terms) > INT32_MAX / most)
        terms = nw_cast(graph, terms, NW_I64);
    return nw_cast(graph, along_last(graph, terms, NW_SUM), NW_I64);
}

/* How far each element is above the largest of its row: never more than zero. */
static nw_value *from_largest(nw_graph *graph, nw_value *x, nw_dtype dtype) {
    nw_value *largest = nw_cast(graph, along_last(graph, x, NW_MAXIMUM), dtype);
    return nw_binary(graph, NW_FN_SUBTRACT, nw_cast(graph, x, dtype), largest);
}

/* For each count of steps below the largest byte. Those too far below are out of the reckoning. */
typedef struct {
    nw_value *exponents, *exponentials;
} byte_tables;

static byte_tables tables_for(nw_graph *graph, double scale) {
    const int point = 31 - DISTANCE_BITS;
    NW_VALID(graph->job, scale > 0, "its beta is not above zero");
    nw_multiplier by = nw_multiplier_of(graph->job, fmin(ldexp(scale, point), INT32_MAX) / 4);
    by.shift += 2;
    nw_value *steps = nw_cast(graph, nw_every_byte(graph, NW_U8), NW_I32);
    double reach = fmin(floor(ldexp((1 << DISTANCE_BITS) - 1, point - by.shift)), UINT8_MAX);
    nw_value *counts = nw_with_scalar(graph, NW_FN_LESS_EQUAL, steps, reach);
    nw_value *exponents = nw_rescale(graph, nw_unary(graph, NW_FN_NEGATE, steps), by);
    exponents = nw_select(graph, counts, exponents, nw_scalar(graph, NW_I32, INT32_MIN));
    return (byte_tables){exponents,
                         nw_select(graph, counts, nw_fixed_exp(graph, exponents, DISTANCE_BITS),
                                   nw_scalar(graph, NW_I32, 0))};
}

static double one_over_one_plus(double x) { return 1 / (1 + x); }

static nw_value *softmax_16(nw_graph *graph, nw_value *x, float scale) {
    const double reach = 10; /* Of the table of exponentials. */
    nw_value *steps =
        nw_tflite_scaled(graph, from_largest(graph, x, NW_I32), scale / (reach / UINT16_MAX));
    steps = nw_saturate(graph, nw_with_scalar(graph, NW_FN_ADD, steps, INT16_MAX), NW_I16);
    nw_value *terms =
        nw_cast(graph, nw_tflite_tabulate_fraction(graph, steps, -reach, 0, exp), NW_I32);

    /* The sum is 2^(length - 1) times a number in [1, 2), which keeps 16 bits of fraction. */
    nw_value *sum = row_sums(graph, terms, INT16_MAX);
    nw_value *length = nw_unary(graph, NW_FN_BIT_LENGTH, sum);
    sum = nw_binary(graph, NW_FN_ROUNDING_SHIFT, nw_with_scalar(graph, NW_FN_SHIFT_LEFT, sum, 17),
                    length);
    nw_value *excess =
        nw_saturate(graph, nw_with_scalar(graph, NW_FN_SUBTRACT, sum, 3 << 15), NW_I16);
    nw_value *inverse = nw_tflite_tabulate_fraction(graph, excess, 0, 1, one_over_one_plus);

    nw_value *shares = nw_binary(graph, NW_FN_MULTIPLY, terms, nw_cast(graph, inverse, NW_I32));
    nw_value *bits = nw_with_scalar(graph, NW_FN_SUBTRACT, nw_cast(graph, length, NW_I32), 1);
    return nw_saturate(graph, nw_binary(graph, NW_FN_ROUNDING_SHIFT, shares, bits), NW_I16);
}

static nw_value *softmax(nw_tflite_call *call) {
    nw_quantized x = nw_tflite_per_tensor(call, 0);
    nw_dtype dtype = nw_tflite_result(call).dtype;
    float beta = nw_tflite_float(call, "beta", 0);
    if (x.value->type.dtype == NW_I16) {
        nw_tflite_expect_result(call, (nw_quantization){0x1p-15F, 0});
        return softmax_16(call->graph, x.value, x.quantization.scale * beta);
    }
    nw_tflite_expect_result(call, (nw_quantization){ldexpf(1, -8 * nw_dtypes[dtype].size),
                                                    nw_integer_limits(dtype).begin});
    byte_tables tables = tables_for(call->graph, (double)beta * x.quantization.scale);
    return nw_integer_softmax(call->graph, x.value, tables.exponentials, dtype);
}

/* Each bit that the sum drops to fit int32 comes back as ln 2. */
static nw_value *log_of_sum(nw_graph *graph, nw_value *sum) {
    nw_value *dropped =
        nw_unary(graph, NW_FN_BIT_LENGTH, nw_with_scalar(graph, NW_FN_SHIFT_RIGHT, sum, 31));
    nw_value *kept = nw_cast(graph, nw_binary(graph, NW_FN_SHIFT_RIGHT, sum, dropped), NW_I32);
    nw_value *logarithm = nw_fixed_log(graph, kept, SUM_BITS, DISTANCE_BITS);
    nw_value *rest =
        nw_with_scalar(graph, NW_FN_MULTIPLY, dropped, ldexp(log(2), 31 - DISTANCE_BITS));
    return nw_binary(graph, NW_FN_ADD, nw_cast(graph, logarithm, NW_I64), rest);
}

static nw_value *log_softmax(nw_tflite_call *call) {
    enum { OUTPUT_BITS = 4 };
    nw_graph *graph = call->graph;
    nw_quantized x = nw_tflite_per_tensor(call, 0);
    nw_quantized_type to = nw_tflite_result(call);
    NW_SUPPORTED(call->job, nw_dtypes[x.value->type.dtype].size == 1, "this operator on int16");
    nw_tflite_expect_result(
        call, (nw_quantization){1.0F / (1 << OUTPUT_BITS), nw_integer_limits(to.dtype).end});
    byte_tables tables = tables_for(graph, x.quantization.scale);
    nw_value *steps = nw_unary(graph, NW_FN_NEGATE, from_largest(graph, x.value, NW_U8));
    nw_value *terms =
        nw_lookup(graph, steps, nw_scale_by_power(graph, tables.exponentials, -SUM_BITS));
    nw_value *logarithm = log_of_sum(graph, row_sums(graph, terms, 1 << (31 - SUM_BITS)));
    nw_value *result = nw_lookup(graph, steps, nw_cast(graph, tables.exponents, NW_I64));
    result = nw_binary(graph, NW_FN_SUBTRACT, result, logarithm);
    result = nw_with_scalar(graph, NW_FN_ROUNDING_SHIFT, result, 31 - DISTANCE_BITS - OUTPUT_BITS);
    return nw_uncentered(graph, nw_cast(graph, result, NW_I32), to);
}

static nw_value *l2_normalization(nw_tflite_call *call) {
    enum { OUTPUT_BITS = 7 };
    nw_graph *graph = call->graph;
    nw_quantized_type to = nw_tflite_activated_result(call);
    NW_SUPPORTED(call->job, nw_dtypes[to.dtype].size == 1, "this operator on %s",
                 nw_dtypes[to.dtype].name);
    nw_tflite_expect_result(
        call, (nw_quantization){1.0F / (1 << OUTPUT_BITS), to.dtype == NW_U8 ? 128 : 0});
    nw_value *x = nw_centered(graph, nw_tflite_per_tensor(call, 0));
    /* Where this saturates, no element of the result is worth a whole step. */
    nw_value *squares = row_sums(graph, nw_square(graph, x), UINT8_MAX * UINT8_MAX);
    nw_multipliers by = nw_inverse_root_multipliers(graph, nw_saturate(graph, squares, NW_I32));
    if (to.dtype == NW_U8)
        x = nw_with_scalar(graph, NW_FN_SHIFT_LEFT, x, OUTPUT_BITS);
    else
        by.shift = nw_with_scalar(graph, NW_FN_ADD, by.shift, OUTPUT_BITS);
    return nw_uncentered(graph, nw_rescale_each(graph, x, by), to);
}

const nw_tflite_operator nw_tflite_quantized_normalizations[] = {
    {"L2_NORMALIZATION", NW_TFLITE_QUANTIZED, 1, 1, l2_normalization, 0},
    {"LOG_SOFTMAX", NW_TFLITE_QUANTIZED, 1, 1, log_softmax, 0},
    {"SOFTMAX", NW_TFLITE_QUANTIZED, 1, 1, softmax, 0},
    {0},
};
