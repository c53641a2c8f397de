/* What NEON does in the same way on Armv7 and on AArch64. */
#ifndef NW_KERNEL_SIMD_NEON_H
#define NW_KERNEL_SIMD_NEON_H

#include "kernel/simd/gnu.h"

#include <arm_neon.h>
#include <math.h>

#define NW_LANES 4

typedef float32x4_t nw_vec;

static inline nw_vec vec_splat(float x) { return vdupq_n_f32(x); }

static inline nw_vec vec_load(const float *from) { return vld1q_f32(from); }

static inline void vec_store(float *to, nw_vec x) { vst1q_f32(to, x); }

static inline nw_vec vec_add(nw_vec a, nw_vec b) { return vaddq_f32(a, b); }

static inline nw_vec vec_sub(nw_vec a, nw_vec b) { return vsubq_f32(a, b); }

static inline nw_vec vec_mul(nw_vec a, nw_vec b) { return vmulq_f32(a, b); }

/* Armv7 divides lane by lane. Its estimate of a reciprocal, however refined, may make 6 / 3 fall
 * short of 2. */
static inline nw_vec vec_div(nw_vec a, nw_vec b) { return a / b; }

static inline nw_vec vec_fma(nw_vec a, nw_vec b, nw_vec c) { return vfmaq_f32(c, a, b); }

static inline nw_vec vec_abs(nw_vec x) { return vabsq_f32(x); }

static inline nw_vec vec_if_less(nw_vec a, nw_vec b, nw_vec x, nw_vec y) {
    return vbslq_f32(vcltq_f32(a, b), x, y);
}

/* NEON's maximum and minimum give NaN if either operand is. So a NaN in the first is replaced,
 * which for the bounds of a clamp happens outside the loop. */
static inline nw_vec vec_max(nw_vec a, nw_vec b) {
    return vmaxq_f32(vbslq_f32(vceqq_f32(a, a), a, vec_splat(-INFINITY)), b);
}

static inline nw_vec vec_min(nw_vec a, nw_vec b) {
    return vminq_f32(vbslq_f32(vceqq_f32(a, a), a, vec_splat(INFINITY)), b);
}

static inline nw_vec vec_pow2(nw_vec n) {
    return (nw_vec)vshlq_n_u32((uint32x4_t)vec_add(n, vec_splat(0x1p23F + 127)), 23);
}

static inline nw_vec vec_load_part(const float *from, int32_t count, nw_vec rest) {
    rest = vld1q_lane_f32(from, rest, 0);
    if (count > 1)
        rest = vld1q_lane_f32(from + 1, rest, 1);
    if (count > 2)
        rest = vld1q_lane_f32(from + 2, rest, 2);
    return rest;
}

static inline void vec_store_part(float *to, int32_t count, nw_vec x) {
    vst1q_lane_f32(to, x, 0);
    if (count > 1)
        vst1q_lane_f32(to + 1, x, 1);
    if (count > 2)
        vst1q_lane_f32(to + 2, x, 2);
}

#endif
