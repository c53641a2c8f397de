/* Its vectors take subnormal numbers as zero, and have no square root and no rounding. */
#ifndef NW_KERNEL_SIMD_ARMV7_H
#define NW_KERNEL_SIMD_ARMV7_H

#include "kernel/simd/neon.h"

#define NW_PANEL 8
#define NW_TILE_VECTORS 2
#define NW_BUNDLE 2

static inline nw_vec vec_sqrt(nw_vec x) {
    return (nw_vec){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

/* The sum has no bit left for a fraction, so it is rounded, with ties to even. */
static inline int32x4_t nw_nearest_integers(nw_vec x) {
    const nw_vec large = vec_splat(0x1.8p23F);
    return vsubq_s32((int32x4_t)vec_add(x, large), (int32x4_t)large);
}

static inline nw_vec vec_round(nw_vec x) { return vcvtq_f32_s32(nw_nearest_integers(x)); }

#endif
