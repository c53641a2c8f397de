#include "import/fixed_point.h"

#include <math.h>

/* Constants have 31 bits of fraction, but for Newton's first guess, which has 29. */
enum {
    ONE_THIRD = 715827883,
    EXP_OF_MINUS_AN_EIGHTH = 1895147668,
    ROOT_OF_A_HALF = 1518500250,
    FOURTH_ROOT_OF_A_HALF = 1805811301,
    LOG_OF_TWO = 1488522236,
    GUESS_AT_ZERO = 1515870810, /* 48 / 17 */
    GUESS_SLOPE = -1010580540   /* -32 / 17 */
};

nw_multiplier nw_multiplier_of(nw_job *job, double real) {
    if (!(fabs(real) < 0x1p30 - 1))
        nw_fail(job, "its scales call for a multiplier of %g; quantize the model again", real);
    int shift;
    int64_t fraction = llround(ldexp(frexp(real, &shift), 31));
    if (fraction > INT32_MAX) {
        fraction /= 2;
        shift++;
    }
    return shift < -31 ? (nw_multiplier){0} : (nw_multiplier){(int32_t)fraction, shift};
}

nw_value *nw_rescale_each(nw_graph *graph, nw_value *x, nw_multipliers by) {
    nw_value *fraction = nw_cast(graph, by.fraction, x->type.dtype);
    nw_value *shift = nw_cast(graph, by.shift, x->type.dtype);
    return nw_map(graph, (nw_operation){.function = NW_FN_RESCALE},
                  (nw_value *[]){x, fraction, shift});
}

nw_value *nw_rescale(nw_graph *graph, nw_value *x, nw_multiplier by) {
    return nw_rescale_each(graph, x,
                           (nw_multipliers){nw_scalar(graph, NW_I32, by.fraction),
                                            nw_scalar(graph, NW_I32, by.shift)});
}

/* NW_FN_CLAMP has its bounds as floats. */
nw_value *nw_clamp_to(nw_graph *graph, nw_value *x, nw_range limits, nw_dtype dtype) {
    nw_range own = nw_integer_limits(x->type.dtype);
    bool is_wide = nw_dtypes[x->type.dtype].size == 8;
    if (is_wide || limits.begin > own.begin)
        x = nw_with_scalar(graph, NW_FN_MAX, x, limits.begin);
    if (is_wide || limits.end < own.end)
        x = nw_with_scalar(graph, NW_FN_MIN, x, limits.end);
    return nw_cast(graph, x, dtype);
}

nw_value *nw_saturate(nw_graph *graph, nw_value *x, nw_dtype dtype) {
    return nw_clamp_to(graph, x, nw_integer_limits(dtype), dtype);
}

static nw_value *saturating(nw_graph *graph, nw_function function, nw_value *a, nw_value *b) {
    nw_value *wide = nw_cast(graph, a, NW_I64);
    return nw_saturate(graph, nw_binary(graph, function, wide, nw_cast(graph, b, NW_I64)),
                       a->type.dtype);
}

nw_value *nw_scale_by_power(nw_graph *graph, nw_value *x, int bits) {
    if (bits <= 0)
        return bits == 0 ? x : nw_with_scalar(graph, NW_FN_ROUNDING_SHIFT, x, -bits);
    return saturating(graph, NW_FN_SHIFT_LEFT, x, nw_scalar(graph, NW_I64, nw_min(bits, 31)));
}

static int fraction_bits(const nw_value *x) { return 8 * nw_dtypes[x->type.dtype].size - 1; }

/* A constant of 32 bits, cut to the type of x. */
static nw_value *constant_like(nw_graph *graph, const nw_value *x, int32_t number) {
    int64_t cut = nw_rounding_shift(number, 31 - fraction_bits(x));
    return nw_scalar(graph, x->type.dtype, fmin((double)cut, nw_integer_limits(x->type.dtype).end));
}

static nw_value *times(nw_graph *graph, nw_value *a, nw_value *b) {
    return nw_binary(graph, NW_FN_HIGH_MULTIPLY, a, b);
}

static nw_value *times_constant(nw_graph *graph, nw_value *x, int32_t number) {
    return times(graph, x, constant_like(graph, x, number));
}

static nw_value *plus(nw_graph *graph, nw_value *a, nw_value *b) {
    return nw_binary(graph, NW_FN_ADD, a, b);
}

static nw_value *plus_constant(nw_graph *graph, nw_value *x, int32_t number) {
    return plus(graph, x, constant_like(graph, x, number));
}

static nw_value *constant_minus(nw_graph *graph, int32_t number, nw_value *x) {
    return nw_binary(graph, NW_FN_SUBTRACT, constant_like(graph, x, number), x);
}

static nw_value *at_zero(nw_graph *graph, nw_value *x, int32_t number, nw_value *otherwise) {
    return nw_select(graph, nw_with_scalar(graph, NW_FN_EQUAL, x, 0),
                     constant_like(graph, x, number), otherwise);
}

/* On [-1/4, 0): four terms of the series around -1/8. */
static nw_value *exp_near_zero(nw_graph *graph, nw_value *a) {
    nw_value *x = plus_constant(graph, a, 1 << 28);
    nw_value *square = times(graph, x, x);
    nw_value *cube = times(graph, square, x);
    nw_value *tail = plus(graph, nw_scale_by_power(graph, times(graph, square, square), -2), cube);
    tail =
        nw_scale_by_power(graph, plus(graph, times_constant(graph, tail, ONE_THIRD), square), -1);
    return saturating(graph, NW_FN_ADD,
                      times_constant(graph, plus(graph, x, tail), EXP_OF_MINUS_AN_EIGHTH),
                      constant_like(graph, a, EXP_OF_MINUS_AN_EIGHTH));
}

nw_value *nw_fixed_exp(nw_graph *graph, nw_value *x, int whole_bits) {
    int point = fraction_bits(x) - whole_bits;
    double quarter = ldexp(1, point - 2);
    nw_value *rest = nw_with_scalar(graph, NW_FN_OR, x, -quarter);
    nw_value *quarters = nw_binary(graph, NW_FN_SUBTRACT, rest, x);
    nw_value *result = exp_near_zero(graph, nw_scale_by_power(graph, rest, whole_bits));
    for (int power = -2; power < nw_min(whole_bits, 5); power++) {
        nw_value *bit = nw_with_scalar(graph, NW_FN_AND, quarters, ldexp(1, point + power));
        int32_t factor = (int32_t)lround(ldexp(exp(-ldexp(1, power)), 31));
        nw_value *smaller = times_constant(graph, result, factor);
        result = nw_select(graph, nw_cast(graph, bit, NW_BOOL), smaller, result);
    }
    if (whole_bits > 5)
        result = nw_select(graph, nw_with_scalar(graph, NW_FN_LESS, x, -ldexp(32, point)),
                           constant_like(graph, x, 0), result);
    return at_zero(graph, x, INT32_MAX, result);
}

/* For x in [0, 1), with two whole bits in the result. nw_fixed_reciprocal() takes the same steps.
 */
static nw_value *two_over_one_plus(nw_graph *graph, nw_value *x) {
    nw_value *half = plus_constant(graph, nw_with_scalar(graph, NW_FN_SHIFT_RIGHT, x, 1), 1 << 30);
    nw_value *guess = plus_constant(graph, times_constant(graph, half, GUESS_SLOPE), GUESS_AT_ZERO);
    for (int step = 0; step < 3; step++) {
        nw_value *error = constant_minus(graph, 1 << 29, times(graph, half, guess));
        guess = plus(graph, guess,
                     nw_with_scalar(graph, NW_FN_SHIFT_LEFT, times(graph, guess, error), 2));
    }
    return guess;
}

static nw_value *one_over_one_plus(nw_graph *graph, nw_value *x) {
    return nw_scale_by_power(graph, two_over_one_plus(graph, x), 1);
}

/* How far a positive int32 can move to the left and stay positive. */
static nw_value *headroom(nw_graph *graph, nw_value *x) {
    return constant_minus(graph, 31, nw_unary(graph, NW_FN_BIT_LENGTH, x));
}

nw_multipliers nw_reciprocal_multipliers(nw_graph *graph, nw_value *x) {
    nw_value *room = headroom(graph, x);
    nw_value *raised = nw_binary(graph, NW_FN_SHIFT_LEFT, x, plus_constant(graph, room, 1));
    nw_value *excess = nw_with_scalar(graph, NW_FN_AND, raised, INT32_MAX);
    return (nw_multipliers){one_over_one_plus(graph, excess), plus_constant(graph, room, -30)};
}

/* Five of Newton's steps from one, with three whole bits. */
static nw_value *inverse_root(nw_graph *graph, nw_value *x) {
    nw_value *half = nw_scale_by_power(graph, x, -1);
    nw_value *guess = constant_like(graph, x, 1 << 28);
    for (int step = 0; step < 5; step++) {
        nw_value *cube =
            nw_scale_by_power(graph, times(graph, times(graph, guess, guess), guess), 6);
        nw_value *more = times_constant(graph, guess, 3 << 27);
        guess = nw_scale_by_power(
            graph, nw_binary(graph, NW_FN_SUBTRACT, more, times(graph, half, cube)), 3);
    }
    return guess;
}

nw_multipliers nw_inverse_root_multipliers(nw_graph *graph, nw_value *x) {
    /* An even shift takes x into [2^27, 2^29), and halving it then to [1/4, 1). */
    nw_value *pairs = nw_with_scalar(graph, NW_FN_SHIFT_RIGHT, headroom(graph, x), 1);
    nw_value *raised = nw_binary(graph, NW_FN_SHIFT_LEFT, x, plus(graph, pairs, pairs));
    nw_value *root = inverse_root(graph, nw_with_scalar(graph, NW_FN_SHIFT_RIGHT, raised, 3));
    nw_value *shift = plus_constant(graph, pairs, -12);
    nw_value *fraction =
        nw_binary(graph, NW_FN_SHIFT_LEFT, times_constant(graph, root, ROOT_OF_A_HALF), shift);
    nw_value *is_tiny = nw_with_scalar(graph, NW_FN_LESS_EQUAL, x, 1);
    fraction = nw_select(graph, is_tiny, constant_like(graph, x, INT32_MAX), fraction);
    return (nw_multipliers){fraction, nw_with_scalar(graph, NW_FN_MIN, shift, 0)};
}

/* log(r) + log(2) / 4 for r in [sqrt(1/2), 1), as a ratio of polynomials. */
static nw_value *log_near_one(nw_graph *graph, nw_value *r, int whole_bits) {
    enum { TOP_CUBIC = 117049297, SQUARE = 127690142, CONSTANT = 1057819769, LINEAR = 638450708 };
    nw_value *distance = plus_constant(graph, r, -FOURTH_ROOT_OF_A_HALF);
    nw_value *middle = plus_constant(
        graph, nw_with_scalar(graph, NW_FN_SHIFT_RIGHT, plus_constant(graph, distance, 1), 1),
        FOURTH_ROOT_OF_A_HALF);
    nw_value *q = plus(graph, distance, distance);
    nw_value *square = times(graph, q, q);
    nw_value *top = times_constant(graph, times(graph, q, square), TOP_CUBIC);
    top = plus(graph, times(graph, q, r), top);
    nw_value *bottom = times_constant(graph, square, SQUARE);
    bottom = times(graph, middle, plus(graph, plus_constant(graph, q, CONSTANT), bottom));
    bottom = one_over_one_plus(graph, plus(graph, bottom, times_constant(graph, q, LINEAR)));
    return times(graph, nw_scale_by_power(graph, top, -whole_bits), bottom);
}

/* halves / 2 + 1/4 - room, with `whole_bits`. */
static nw_value *exponent_of(nw_graph *graph, nw_value *room, int halves, int whole_bits) {
    nw_value *quarters =
        constant_minus(graph, 2 * halves + 1, nw_with_scalar(graph, NW_FN_SHIFT_LEFT, room, 2));
    return nw_scale_by_power(graph, quarters, 29 - whole_bits);
}

nw_value *nw_fixed_log(nw_graph *graph, nw_value *x, int whole_bits, int result_whole_bits) {
    /* Of x as a fraction times 2^n, and times 2^(n + 1/2), one has the fraction in range. */
    int bits = result_whole_bits + 1;
    nw_value *room = headroom(graph, x);
    nw_value *half_step = nw_scale_by_power(
        graph, times_constant(graph, nw_binary(graph, NW_FN_SHIFT_LEFT, x, room), ROOT_OF_A_HALF),
        1);
    nw_value *other_room = headroom(graph, times_constant(graph, x, ROOT_OF_A_HALF));
    nw_value *whole_step = saturating(graph, NW_FN_SHIFT_LEFT, x, other_room);
    nw_value *exponent = exponent_of(graph, room, 2 * whole_bits - 2, bits);
    exponent = nw_binary(graph, NW_FN_MAX, exponent,
                         exponent_of(graph, other_room, 2 * whole_bits - 1, bits));
    nw_value *rest = log_near_one(graph, nw_binary(graph, NW_FN_MIN, half_step, whole_step), bits);
    return nw_scale_by_power(graph, plus(graph, times_constant(graph, exponent, LOG_OF_TWO), rest),
                             1);
}
