#ifndef NW_KERNEL_SIMD_INTEGER_ARMV7_H
#define NW_KERNEL_SIMD_INTEGER_ARMV7_H

#include "kernel/simd/integer/neon.h"

#define NW_DOT_VECTORS 2

static inline nw_ivec ivec_rescale_as_float(nw_ivec x, nw_ivec fraction, nw_ivec shift) {
    nw_vec product = vec_scale_integers(x, fraction, shift);
    return (nw_ivec)nw_nearest_integers(
        vminq_f32(vmaxq_f32(product, vec_splat(-0x1p22F)), vec_splat(0x1p22F)));
}

static inline nw_ivec ivec_dot2(nw_ivec sum, nw_ivec a, nw_ivec b) {
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    int32x4_t low = vmlal_s16((int32x4_t)sum, vget_low_s16(x), vget_low_s16(y));
    return (nw_ivec)vmlal_s16(low, vget_high_s16(x), vget_high_s16(y));
}

static inline int16x8x2_t nw_widen_transposed(nw_ivec bytes, uint8x16_t order) {
    int8x8x2_t table = {{vget_low_s8((int8x16_t)bytes), vget_high_s8((int8x16_t)bytes)}};
    return (int16x8x2_t){{vmovl_s8(vtbl2_s8(table, (int8x8_t)vget_low_u8(order))),
                          vmovl_s8(vtbl2_s8(table, (int8x8_t)vget_high_u8(order)))}};
}

static inline int16x8_t nw_widen_quad(const uint8_t *from) {
    return vmovl_s8((int8x8_t)vld1_dup_u32((const void *)from));
}

static inline int32x4_t nw_dot_widened(int32x4_t sum, int16x8_t x, int16x8x2_t w) {
    sum = vmlal_lane_s16(sum, vget_low_s16(w.val[0]), vget_low_s16(x), 0);
    sum = vmlal_lane_s16(sum, vget_high_s16(w.val[0]), vget_low_s16(x), 1);
    sum = vmlal_lane_s16(sum, vget_low_s16(w.val[1]), vget_low_s16(x), 2);
    return vmlal_lane_s16(sum, vget_high_s16(w.val[1]), vget_low_s16(x), 3);
}

#include "kernel/simd/integer/widening.h"

#endif
