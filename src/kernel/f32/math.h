/* Transcendental functions for every float, with NaN kept. The polynomials are minimax fits. */
#ifndef NW_KERNEL_F32_MATH_H
#define NW_KERNEL_F32_MATH_H

#include "kernel/f32/vector.h"

/* One step of Horner's rule. */
static NW_INLINE nw_vec vec_horner(nw_vec sum, nw_vec x, float coefficient) {
    return vec_fma(sum, x, vec_splat(coefficient));
}

/* exp(x) is 2^n * (1 + fraction). */
typedef struct {
    nw_vec n, fraction;
} nw_exponential;

static NW_INLINE nw_exponential vec_split_exp(nw_vec x) {
    nw_vec n = vec_round(vec_mul(x, vec_splat(1.44269504F)));
    /* ln 2 in two parts, the first so short that its product with n is exact. */
    nw_vec r = vec_fma(n, vec_splat(-0.693145752F), x);
    r = vec_fma(n, vec_splat(-1.42860682e-6F), r);
    nw_vec sum = vec_horner(vec_splat(0.0013882526F), r, 0.00836654141F);
    sum = vec_horner(sum, r, 0.0416672004F);
    sum = vec_horner(sum, r, 0.166665435F);
    sum = vec_horner(sum, r, 0.499999982F);
    return (nw_exponential){n, vec_fma(sum, vec_mul(r, r), r)};
}

/* Scaling in two halves reaches the subnormal numbers and the largest ones. */
static NW_INLINE nw_vec vec_exp(nw_vec x) {
    nw_exponential e = vec_split_exp(vec_clamp(x, -105, 89));
    nw_vec half = vec_round(vec_mul(e.n, vec_splat(0.5F)));
    nw_vec scaled = vec_mul(vec_add(e.fraction, vec_splat(1)), vec_pow2(half));
    return vec_mul(scaled, vec_pow2(vec_sub(e.n, half)));
}

/* Quicker, and zero below 1e-38, where subnormal numbers would slow all that follows. It is
 * infinite above 2.4e38. */
static NW_INLINE nw_vec vec_exp_normal(nw_vec x) {
    nw_exponential e = vec_split_exp(vec_clamp(x, -88, 89));
    return vec_mul(vec_add(e.fraction, vec_splat(1)), vec_pow2(e.n));
}

/* exp(x) - 1 for x up to 0, with no loss near 0. */
static NW_INLINE nw_vec vec_expm1(nw_vec x) {
    nw_exponential e = vec_split_exp(vec_clamp(x, -20, 0));
    nw_vec scale = vec_pow2(e.n);
    return vec_fma(e.fraction, scale, vec_sub(scale, vec_splat(1)));
}

static NW_INLINE nw_vec vec_negate(nw_vec x) { return vec_mul(x, vec_splat(-1)); }

static NW_INLINE nw_vec vec_if_negative(nw_vec x, nw_vec then, nw_vec otherwise) {
    return vec_if_less(x, vec_splat(0), then, otherwise);
}

/* scale * sigmoid(x). */
static NW_INLINE nw_vec vec_gate(nw_vec scale, nw_vec x) {
    return vec_div(scale, vec_add(vec_splat(1), vec_exp_normal(vec_negate(x))));
}

static NW_INLINE nw_vec vec_tanh(nw_vec x) {
    nw_vec e = vec_expm1(vec_mul(vec_abs(x), vec_splat(-2)));
    nw_vec below_zero = vec_div(e, vec_add(e, vec_splat(2)));
    return vec_if_negative(x, below_zero, vec_abs(below_zero));
}

/* ln(erfc(x)) for x from 0 on. Past 4, where erf is 1 in float, it only keeps falling. */
static NW_INLINE nw_vec vec_log_erfc(nw_vec x) {
    nw_vec fitted = vec_min(vec_splat(4), x);
    nw_vec sum = vec_horner(vec_splat(5.62458176e-06F), fitted, -8.50191144e-05F);
    sum = vec_horner(sum, fitted, 0.000518819979F);
    sum = vec_horner(sum, fitted, -0.00146822212F);
    sum = vec_horner(sum, fitted, -2.34742852e-05F);
    sum = vec_horner(sum, fitted, 0.0192413531F);
    sum = vec_horner(sum, fitted, -0.102797689F);
    sum = vec_horner(sum, fitted, -0.636617764F);
    return vec_mul(vec_horner(sum, fitted, -1.12837919F), x);
}

static NW_INLINE nw_vec vec_erf(nw_vec x) {
    nw_vec below_zero = vec_expm1(vec_log_erfc(vec_abs(x)));
    return vec_if_negative(x, below_zero, vec_abs(below_zero));
}

static NW_INLINE nw_vec vec_gelu(nw_vec x) {
    nw_vec tail = vec_exp_normal(vec_log_erfc(vec_mul(vec_abs(x), vec_splat(0.707106781F))));
    tail = vec_mul(tail, vec_splat(0.5F));
    return vec_mul(x, vec_if_negative(x, tail, vec_sub(vec_splat(1), tail)));
}

static NW_INLINE nw_vec vec_gelu_tanh(nw_vec x) {
    nw_vec slope = vec_horner(vec_splat(0.0713548163F), vec_mul(x, x), 1.59576912F);
    return vec_gate(x, vec_mul(x, slope));
}

/* max(x, 0) + ln(1 + e) for e = exp(-|x|), with the logarithm as 2 atanh(e / (2 + e)). */
static NW_INLINE nw_vec vec_softplus(nw_vec x) {
    nw_vec e = vec_exp_normal(vec_negate(vec_abs(x)));
    nw_vec ratio = vec_div(e, vec_add(e, vec_splat(2)));
    nw_vec square = vec_mul(ratio, ratio);
    nw_vec sum = vec_horner(vec_splat(2.0F / 13), square, 2.0F / 11);
    sum = vec_horner(sum, square, 2.0F / 9);
    sum = vec_horner(sum, square, 2.0F / 7);
    sum = vec_horner(sum, square, 2.0F / 5);
    sum = vec_horner(sum, square, 2.0F / 3);
    return vec_fma(vec_horner(sum, square, 2), ratio, vec_max(vec_splat(0), x));
}

static NW_INLINE nw_vec vec_leak(nw_vec x, nw_vec slope) {
    return vec_if_negative(x, vec_mul(x, slope), x);
}

static NW_INLINE nw_vec vec_elu(nw_vec x, float alpha) {
    return vec_if_negative(x, vec_mul(vec_expm1(x), vec_splat(alpha)), x);
}

static NW_INLINE nw_vec vec_hard_sigmoid(nw_vec x, float slope, float offset) {
    return vec_clamp(vec_horner(vec_splat(slope), x, offset), 0, 1);
}

#endif
