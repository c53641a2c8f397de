/* Transcendental functions for every float, with NaN kept. The polynomials are minimax fits. */
#ifndef NW_KERNEL_F32_MATH_H
#define NW_KERNEL_F32_MATH_H

#include "kernel/f32/bundle.h"

/* One step of Horner's rule. */
static NW_INLINE nw_bundle bundle_horner(nw_bundle sum, nw_bundle x, float coefficient) {
    return bundle_fma(sum, x, bundle_splat(coefficient));
}

/* exp(x) is 2^n * (1 + fraction). */
typedef struct {
    nw_bundle n, fraction;
} nw_exponential;

static NW_INLINE nw_exponential bundle_split_exp(nw_bundle x) {
    nw_bundle n = bundle_round(bundle_mul(x, bundle_splat(1.44269504F)));
    /* ln 2 in two parts, the first so short that its product with n is exact. */
    nw_bundle r = bundle_fma(n, bundle_splat(-0.693145752F), x);
    r = bundle_fma(n, bundle_splat(-1.42860682e-6F), r);
    nw_bundle sum = bundle_horner(bundle_splat(0.0013882526F), r, 0.00836654141F);
    sum = bundle_horner(sum, r, 0.0416672004F);
    sum = bundle_horner(sum, r, 0.166665435F);
    sum = bundle_horner(sum, r, 0.499999982F);
    return (nw_exponential){n, bundle_fma(sum, bundle_mul(r, r), r)};
}

/* Scaling in two halves reaches the subnormal numbers and the largest ones. */
static NW_INLINE nw_bundle bundle_exp(nw_bundle x) {
    nw_exponential e = bundle_split_exp(bundle_clamp(x, -105, 89));
    nw_bundle half = bundle_round(bundle_mul(e.n, bundle_splat(0.5F)));
    nw_bundle scaled = bundle_mul(bundle_add(e.fraction, bundle_splat(1)), bundle_pow2(half));
    return bundle_mul(scaled, bundle_pow2(bundle_sub(e.n, half)));
}

/* Quicker, and zero below 1e-38, where subnormal numbers would slow all that follows. It is
 * infinite above 2.4e38. */
static NW_INLINE nw_bundle bundle_exp_normal(nw_bundle x) {
    nw_exponential e = bundle_split_exp(bundle_clamp(x, -88, 89));
    return bundle_mul(bundle_add(e.fraction, bundle_splat(1)), bundle_pow2(e.n));
}

/* exp(x) - 1 for x up to 0, with no loss near 0. */
static NW_INLINE nw_bundle bundle_expm1(nw_bundle x) {
    nw_exponential e = bundle_split_exp(bundle_clamp(x, -20, 0));
    nw_bundle scale = bundle_pow2(e.n);
    return bundle_fma(e.fraction, scale, bundle_sub(scale, bundle_splat(1)));
}

static NW_INLINE nw_bundle bundle_negate(nw_bundle x) { return bundle_mul(x, bundle_splat(-1)); }

static NW_INLINE nw_bundle bundle_if_negative(nw_bundle x, nw_bundle then, nw_bundle otherwise) {
    return bundle_if_less(x, bundle_splat(0), then, otherwise);
}

/* scale * sigmoid(x). */
static NW_INLINE nw_bundle bundle_gate(nw_bundle scale, nw_bundle x) {
    return bundle_div(scale, bundle_add(bundle_splat(1), bundle_exp_normal(bundle_negate(x))));
}

static NW_INLINE nw_bundle bundle_tanh(nw_bundle x) {
    nw_bundle e = bundle_expm1(bundle_mul(bundle_abs(x), bundle_splat(-2)));
    nw_bundle below_zero = bundle_div(e, bundle_add(e, bundle_splat(2)));
    return bundle_if_negative(x, below_zero, bundle_abs(below_zero));
}

/* ln(erfc(x)) for x from 0 on. Past 4, where erf is 1 in float, it only keeps falling. */
static NW_INLINE nw_bundle bundle_log_erfc(nw_bundle x) {
    nw_bundle fitted = bundle_min(bundle_splat(4), x);
    nw_bundle sum = bundle_horner(bundle_splat(5.62458176e-06F), fitted, -8.50191144e-05F);
    sum = bundle_horner(sum, fitted, 0.000518819979F);
    sum = bundle_horner(sum, fitted, -0.00146822212F);
    sum = bundle_horner(sum, fitted, -2.34742852e-05F);
    sum = bundle_horner(sum, fitted, 0.0192413531F);
    sum = bundle_horner(sum, fitted, -0.102797689F);
    sum = bundle_horner(sum, fitted, -0.636617764F);
    return bundle_mul(bundle_horner(sum, fitted, -1.12837919F), x);
}

static NW_INLINE nw_bundle bundle_erf(nw_bundle x) {
    nw_bundle below_zero = bundle_expm1(bundle_log_erfc(bundle_abs(x)));
    return bundle_if_negative(x, below_zero, bundle_abs(below_zero));
}

static NW_INLINE nw_bundle bundle_gelu(nw_bundle x) {
    nw_bundle tail =
        bundle_exp_normal(bundle_log_erfc(bundle_mul(bundle_abs(x), bundle_splat(0.707106781F))));
    tail = bundle_mul(tail, bundle_splat(0.5F));
    return bundle_mul(x, bundle_if_negative(x, tail, bundle_sub(bundle_splat(1), tail)));
}

static NW_INLINE nw_bundle bundle_gelu_tanh(nw_bundle x) {
    nw_bundle slope = bundle_horner(bundle_splat(0.0713548163F), bundle_mul(x, x), 1.59576912F);
    return bundle_gate(x, bundle_mul(x, slope));
}

/* max(x, 0) + ln(1 + e) for e = exp(-|x|), with the logarithm as 2 atanh(e / (2 + e)). */
static NW_INLINE nw_bundle bundle_softplus(nw_bundle x) {
    nw_bundle e = bundle_exp_normal(bundle_negate(bundle_abs(x)));
    nw_bundle ratio = bundle_div(e, bundle_add(e, bundle_splat(2)));
    nw_bundle square = bundle_mul(ratio, ratio);
    nw_bundle sum = bundle_horner(bundle_splat(2.0F / 13), square, 2.0F / 11);
    sum = bundle_horner(sum, square, 2.0F / 9);
    sum = bundle_horner(sum, square, 2.0F / 7);
    sum = bundle_horner(sum, square, 2.0F / 5);
    sum = bundle_horner(sum, square, 2.0F / 3);
    return bundle_fma(bundle_horner(sum, square, 2), ratio, bundle_max(bundle_splat(0), x));
}

static NW_INLINE nw_bundle bundle_leak(nw_bundle x, nw_bundle slope) {
    return bundle_if_negative(x, bundle_mul(x, slope), x);
}

static NW_INLINE nw_bundle bundle_elu(nw_bundle x, float alpha) {
    return bundle_if_negative(x, bundle_mul(bundle_expm1(x), bundle_splat(alpha)), x);
}

static NW_INLINE nw_bundle bundle_hard_sigmoid(nw_bundle x, float slope, float offset) {
    return bundle_clamp(bundle_horner(bundle_splat(slope), x, offset), 0, 1);
}

#endif
