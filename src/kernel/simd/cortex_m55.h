/* Helium. It has eight registers, so a tile is one vector wide. It treats subnormals as zero. */
#ifndef NW_KERNEL_SIMD_CORTEX_M55_H
#define NW_KERNEL_SIMD_CORTEX_M55_H

#include "kernel/simd/gnu.h"

#include <arm_mve.h>
#include <math.h>

#define NW_LANES 4
#define NW_PANEL 4
#define NW_TILE_VECTORS 1
#define NW_BUNDLE 1

#define NW_FMA_BY_NUMBER(number, x, sum) nw_in_order(vfmaq_n_f32(sum, x, number))

typedef float32x4_t nw_vec;

/* GCC otherwise starts all of a tile's loads or comparisons at once, and runs out of registers. */
static inline nw_vec nw_in_order(nw_vec x) {
    __asm__ volatile("" : "+w"(x));
    return x;
}

static inline nw_vec vec_splat(float x) { return vdupq_n_f32(x); }

static inline nw_vec vec_load(const float *from) { return vldrwq_f32(from); }

static inline void vec_store(float *to, nw_vec x) { vstrwq_f32(to, x); }

static inline nw_vec vec_add(nw_vec a, nw_vec b) { return vaddq_f32(a, b); }

static inline nw_vec vec_sub(nw_vec a, nw_vec b) { return vsubq_f32(a, b); }

static inline nw_vec vec_mul(nw_vec a, nw_vec b) { return vmulq_f32(a, b); }

static inline nw_vec vec_div(nw_vec a, nw_vec b) {
    return (nw_vec){a[0] / b[0], a[1] / b[1], a[2] / b[2], a[3] / b[3]};
}

/* Helium's own "less" holds for NaN too. */
static inline nw_vec vec_if_less(nw_vec a, nw_vec b, nw_vec x, nw_vec y) {
    return nw_in_order(vpselq_f32(x, y, vcmpgtq_f32(b, a)));
}

static inline nw_vec vec_max(nw_vec a, nw_vec b) { return vec_if_less(b, a, a, b); }

static inline nw_vec vec_min(nw_vec a, nw_vec b) { return vec_if_less(a, b, a, b); }

static inline nw_vec vec_sqrt(nw_vec x) {
    return (nw_vec){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

static inline nw_vec vec_fma(nw_vec a, nw_vec b, nw_vec c) { return vfmaq_f32(c, a, b); }

static inline nw_vec vec_abs(nw_vec x) { return vabsq_f32(x); }

static inline nw_vec vec_round(nw_vec x) { return vrndnq_f32(x); }

static inline nw_vec vec_pow2(nw_vec n) {
    uint32x4_t exponent = vreinterpretq_u32_f32(vaddq_n_f32(n, 0x1p23F + 127));
    return vreinterpretq_f32_u32(vshlq_n_u32(exponent, 23));
}

static inline nw_vec vec_load_part(const float *from, int32_t count, nw_vec rest) {
    mve_pred16_t first = vctp32q((uint32_t)count);
    return vpselq_f32(vldrwq_z_f32(from, first), rest, first);
}

static inline void vec_store_part(float *to, int32_t count, nw_vec x) {
    vstrwq_p_f32(to, x, vctp32q((uint32_t)count));
}

#endif
