/* What each scalar function means. The vector kernels are tested against this. */
#ifndef NW_KERNEL_GENERIC_SCALAR_H
#define NW_KERNEL_GENERIC_SCALAR_H

#include "kernel/fixed.h"
#include "kernel/function.h"
#include "kernel/generic/element.h"

#include <math.h>

/* NaN stays, and the upper bound wins where they cross. */
static inline double nw_clamp_real(double x, double low, double high) {
    x = x < low ? low : x;
    return x > high ? high : x;
}

static inline double nw_modulo_real(double a, double b) {
    double rest = fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

static inline double nw_apply_real(const nw_operation *operation, double a, double b, double c) {
    (void)b;
    (void)c;
    switch (operation->function) {
    case NW_FN_NEGATE: return -a;
    case NW_FN_ABS: return fabs(a);
    case NW_FN_SIGN: return a > 0 ? 1 : a < 0 ? -1 : a;
    case NW_FN_FLOOR: return floor(a);
    case NW_FN_CEIL: return ceil(a);
    case NW_FN_ROUND: return nearbyint(a);
    case NW_FN_SQRT: return sqrt(a);
    case NW_FN_EXP: return exp(a);
    case NW_FN_LOG: return log(a);
    case NW_FN_SIN: return sin(a);
    case NW_FN_COS: return cos(a);
    case NW_FN_TAN: return tan(a);
    case NW_FN_ASIN: return asin(a);
    case NW_FN_ACOS: return acos(a);
    case NW_FN_ATAN: return atan(a);
    case NW_FN_SINH: return sinh(a);
    case NW_FN_COSH: return cosh(a);
    case NW_FN_ASINH: return asinh(a);
    case NW_FN_ACOSH: return acosh(a);
    case NW_FN_ATANH: return atanh(a);
    case NW_FN_TANH: return tanh(a);
    case NW_FN_ERF: return erf(a);
    case NW_FN_SIGMOID: return 1 / (1 + exp(-a));
    case NW_FN_SOFTPLUS: return (a < 0 ? 0 : a) + log1p(exp(-fabs(a)));
    case NW_FN_CLAMP: return nw_clamp_real(a, operation->alpha, operation->beta);
    case NW_FN_LEAKY_RELU: return a < 0 ? a * operation->alpha : a;
    case NW_FN_ELU: return a < 0 ? expm1(a) * operation->alpha : a;
    case NW_FN_HARD_SIGMOID: return nw_clamp_real(a * operation->alpha + operation->beta, 0, 1);
    case NW_FN_HARD_SWISH: return a * nw_clamp_real(a / 6 + 0.5, 0, 1);
    case NW_FN_SILU: return a / (1 + exp(-a));
    case NW_FN_GELU: return 0.5 * a * erfc(-a * 0.7071067811865476);
    case NW_FN_GELU_TANH: return a / (1 + exp(-1.5957691216057308 * (a + 0.044715 * a * a * a)));
    case NW_FN_ADD: return a + b;
    case NW_FN_SUBTRACT: return a - b;
    case NW_FN_MULTIPLY: return a * b;
    case NW_FN_DIVIDE: return a / b;
    case NW_FN_REMAINDER: return fmod(a, b);
    case NW_FN_MODULO: return nw_modulo_real(a, b);
    case NW_FN_POWER: return pow(a, b);
    case NW_FN_MAX: return a > b || isnan(a) ? a : b;
    case NW_FN_MIN: return a < b || isnan(a) ? a : b;
    case NW_FN_PRELU: return a < 0 ? a * b : a;
    case NW_FN_EQUAL: return a == b;
    case NW_FN_LESS: return a < b;
    case NW_FN_LESS_EQUAL: return a <= b;
    case NW_FN_MULTIPLY_ADD: return a * b + c;
    case NW_FN_SELECT: return c != 0 ? a : b;
    default: return a;
    }
}

/* Only uint64 has values that int64 reads as negative. */
static inline int nw_is_below(nw_dtype dtype, int64_t a, int64_t b) {
    return dtype == NW_U64 ? (uint64_t)a < (uint64_t)b : a < b;
}

/* Integer arithmetic wraps around, which C allows only without a sign. */
static inline int64_t nw_wrapped(int64_t a, int64_t b, int64_t c) {
    return (int64_t)((uint64_t)a * (uint64_t)b + (uint64_t)c);
}

static inline int64_t nw_quotient(nw_dtype dtype, int64_t a, int64_t b) {
    if (b == 0)
        return 0;
    if (dtype == NW_U64)
        return (int64_t)((uint64_t)a / (uint64_t)b);
    return b == -1 ? nw_wrapped(a, -1, 0) : a / b;
}

static inline int64_t nw_remainder(nw_dtype dtype, int64_t a, int64_t b) {
    return b == 0 ? 0 : nw_wrapped(nw_quotient(dtype, a, b), nw_wrapped(b, -1, 0), a);
}

static inline int64_t nw_modulo(nw_dtype dtype, int64_t a, int64_t b) {
    int64_t rest = nw_remainder(dtype, a, b);
    return rest != 0 && nw_is_below(dtype, rest, 0) != nw_is_below(dtype, b, 0) ? rest + b : rest;
}

static inline int64_t nw_power(nw_dtype dtype, int64_t base, int64_t exponent) {
    if (nw_is_below(dtype, exponent, 0) && base != 1 && base != -1)
        return 0;
    int64_t result = 1;
    for (uint64_t bits = (uint64_t)exponent; bits != 0; bits >>= 1) {
        if (bits & 1)
            result = nw_wrapped(result, base, 0);
        base = nw_wrapped(base, base, 0);
    }
    return result;
}

static inline int64_t nw_clamp_integer(nw_dtype dtype, int64_t x, float low, float high) {
    if (low > 0 || dtype != NW_U64)
        x = nw_is_below(dtype, x, nw_truncate(low)) ? nw_truncate(low) : x;
    return !isinf(high) && nw_is_below(dtype, nw_truncate(high), x) ? nw_truncate(high) : x;
}

static inline int32_t nw_shift_count(int64_t bits) {
    return bits < 0 ? 0 : bits > 63 ? 63 : (int32_t)bits;
}

static inline int64_t nw_rescale_integer(nw_dtype dtype, int64_t x, int64_t fraction,
                                         int64_t shift) {
    nw_multiplier by = {(int32_t)fraction, nw_max(nw_min((int32_t)shift, 31), -31)};
    return dtype == NW_I64 ? nw_rescale_wide(x, by) : nw_rescale_twice((int32_t)x, by);
}

static inline int64_t nw_apply_integer(const nw_operation *operation, nw_dtype dtype, int64_t a,
                                       int64_t b, int64_t c) {
    (void)dtype;
    (void)b;
    (void)c;
    switch (operation->function) {
    case NW_FN_NEGATE: return nw_wrapped(a, -1, 0);
    case NW_FN_ABS: return nw_is_below(dtype, a, 0) ? nw_wrapped(a, -1, 0) : a;
    case NW_FN_SIGN: return nw_is_below(dtype, a, 0) ? -1 : a != 0;
    case NW_FN_CLAMP: return nw_clamp_integer(dtype, a, operation->alpha, operation->beta);
    case NW_FN_NOT: return dtype == NW_BOOL ? !a : ~a;
    case NW_FN_ADD: return nw_wrapped(a, 1, b);
    case NW_FN_SUBTRACT: return nw_wrapped(b, -1, a);
    case NW_FN_MULTIPLY: return nw_wrapped(a, b, 0);
    case NW_FN_DIVIDE: return nw_quotient(dtype, a, b);
    case NW_FN_REMAINDER: return nw_remainder(dtype, a, b);
    case NW_FN_MODULO: return nw_modulo(dtype, a, b);
    case NW_FN_POWER: return nw_power(dtype, a, b);
    case NW_FN_MAX: return nw_is_below(dtype, a, b) ? b : a;
    case NW_FN_MIN: return nw_is_below(dtype, a, b) ? a : b;
    case NW_FN_PRELU: return nw_is_below(dtype, a, 0) ? nw_wrapped(a, b, 0) : a;
    case NW_FN_AND: return a & b;
    case NW_FN_OR: return a | b;
    case NW_FN_XOR: return a ^ b;
    case NW_FN_EQUAL: return a == b;
    case NW_FN_LESS: return nw_is_below(dtype, a, b);
    case NW_FN_LESS_EQUAL: return !nw_is_below(dtype, b, a);
    case NW_FN_BIT_LENGTH: return nw_bit_length((uint64_t)a);
    case NW_FN_SHIFT_LEFT: return nw_shift_left(a, nw_shift_count(b));
    case NW_FN_SHIFT_RIGHT:
        return dtype == NW_U64 ? (int64_t)((uint64_t)a >> nw_shift_count(b))
                               : nw_shift_right(a, nw_shift_count(b));
    case NW_FN_ROUNDING_SHIFT: return nw_rounding_shift(a, nw_shift_count(b));
    case NW_FN_HIGH_MULTIPLY:
        return nw_high_multiply((int32_t)a, (int32_t)b, dtype == NW_I16 ? 15 : 31);
    case NW_FN_RESCALE: return nw_rescale_integer(dtype, a, b, c);
    case NW_FN_MULTIPLY_ADD: return nw_wrapped(a, b, c);
    case NW_FN_SELECT: return c ? a : b;
    default: return a;
    }
}

/* Stores activation(sum + bias + residual), the last step of a convolution or a matmul. */
static inline void nw_finish_product(nw_dtype dtype, const nw_operation *activation,
                                     const nw_call *call, ptrdiff_t at, int32_t channel,
                                     double sum) {
    if (call->in[2])
        sum += nw_load_real(dtype, call->in[2], channel);
    if (call->in[3])
        sum += nw_load_real(dtype, call->in[3], at);
    nw_store_real(dtype, call->out[0], at, nw_apply_real(activation, sum, 0, 0));
}

#endif
