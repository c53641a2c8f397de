/* Quantizing a float tensor by the range that it has in this run. */
#include "import/quantized.h"

/* Any scale serves a tensor of zeros. */
static nw_value *unless_zero(nw_graph *graph, nw_value *range, double otherwise) {
    return nw_select(graph, nw_with_scalar(graph, NW_FN_EQUAL, range, 0),
                     nw_scalar(graph, range->type.dtype, otherwise), range);
}

static nw_value *number_over(nw_graph *graph, double number, nw_value *x) {
    return nw_binary(graph, NW_FN_DIVIDE, nw_scalar(graph, x->type.dtype, number), x);
}

static nw_dynamic quantize_symmetrically(nw_graph *graph, nw_value *x, unsigned axes) {
    nw_value *range = nw_reduce(graph, nw_unary(graph, NW_FN_ABS, x), NW_MAXIMUM, axes);
    range = unless_zero(graph, range, INT8_MAX);
    nw_value *steps = nw_binary(graph, NW_FN_MULTIPLY, x, number_over(graph, INT8_MAX, range));
    nw_value *bytes = nw_cast(graph, nw_round_within(graph, steps, -INT8_MAX, INT8_MAX), NW_I8);
    return (nw_dynamic){bytes, nw_with_scalar(graph, NW_FN_DIVIDE, range, INT8_MAX), NULL};
}

static nw_value *end_of_range(nw_graph *graph, nw_value *x, nw_reduction reduction, unsigned axes) {
    nw_value *end = nw_cast(graph, nw_reduce(graph, x, reduction, axes), NW_F64);
    return nw_with_scalar(graph, reduction == NW_MAXIMUM ? NW_FN_MAX : NW_FN_MIN, end, 0);
}

/* It is reckoned from the end that is nearer to zero, which decides the ties. */
static nw_value *zero_point_of(nw_graph *graph, nw_value *low, nw_value *high, nw_value *scale) {
    nw_value *below = nw_unary(graph, NW_FN_NEGATE, nw_binary(graph, NW_FN_DIVIDE, low, scale));
    nw_value *above = nw_binary(graph, NW_FN_DIVIDE, high, scale);
    nw_value *from_low = nw_with_scalar(graph, NW_FN_ADD, below, INT8_MIN);
    nw_value *from_high =
        nw_binary(graph, NW_FN_SUBTRACT, nw_scalar(graph, NW_F64, INT8_MAX), above);
    nw_value *low_is_nearer =
        nw_binary(graph, NW_FN_LESS, nw_with_scalar(graph, NW_FN_ADD, below, 1), above);
    return nw_round_within(graph, nw_select(graph, low_is_nearer, from_low, from_high), INT8_MIN,
                           INT8_MAX);
}

static nw_dynamic quantize_asymmetrically(nw_graph *graph, nw_value *x, unsigned axes) {
    nw_value *low = end_of_range(graph, x, NW_MINIMUM, axes);
    nw_value *high = end_of_range(graph, x, NW_MAXIMUM, axes);
    nw_value *range = unless_zero(graph, nw_binary(graph, NW_FN_SUBTRACT, high, low), UINT8_MAX);
    nw_value *exact = nw_with_scalar(graph, NW_FN_DIVIDE, range, UINT8_MAX);
    nw_dynamic result = {.scales = nw_cast(graph, exact, NW_F32)};
    result.zero_points = zero_point_of(graph, low, high, exact);
    nw_value *steps = nw_binary(graph, NW_FN_MULTIPLY, x, number_over(graph, 1, result.scales));
    steps = nw_round_within(graph, steps, -UINT8_MAX, UINT8_MAX);
    result.value =
        nw_saturate(graph, nw_binary(graph, NW_FN_ADD, steps, result.zero_points), NW_I8);
    return result;
}

nw_dynamic nw_quantize_dynamically(nw_graph *graph, nw_value *x, int first_axis, bool asymmetric) {
    if (x->type.dtype != NW_F32 || first_axis < 0 || first_axis >= x->type.shape.rank)
        nw_fail(graph->job, "its input is %s, but must be float32 with more than %d axes",
                nw_type_text(graph->job, &x->type), nw_max(first_axis, 0));
    unsigned axes = (1U << x->type.shape.rank) - (1U << first_axis);
    return (asymmetric ? quantize_asymmetrically : quantize_symmetrically)(graph, x, axes);
}
