/* What NEON does in the same way on Armv7 and on AArch64. The data of its matrix products is
 * signed, and a vector of pairs holds the four low halves and then the four high ones. */
#ifndef NW_KERNEL_SIMD_INTEGER_NEON_H
#define NW_KERNEL_SIMD_INTEGER_NEON_H

#include "kernel/simd/integer/gnu.h"

#include "kernel/simd/integer/common.h"

#define NW_QUAD_PARTS 1
#define NW_READS_LINES 0

typedef struct {
    nw_ivec part[NW_QUAD_PARTS];
} nw_quads;

static inline uint32_t ivec_total(nw_ivec x) { return x[0] + x[1] + x[2] + x[3]; }

static inline nw_wide wide_multiply_add(nw_ivec a, nw_ivec b, nw_wide c) {
    int32x4_t x = (int32x4_t)a, y = (int32x4_t)b;
    c.even += (nw_double_lanes)vmull_s32(vget_low_s32(x), vget_low_s32(y));
    c.odd += (nw_double_lanes)vmull_s32(vget_high_s32(x), vget_high_s32(y));
    return c;
}

static inline nw_ivec ivec_narrow(nw_wide x, int bits) {
    return (nw_ivec)vcombine_u32(vmovn_u64((uint64x2_t)(x.even >> bits)),
                                 vmovn_u64((uint64x2_t)(x.odd >> bits)));
}

/* The rounding shift takes a tie upward, so a negative number is first made smaller by one. */
static NW_INLINE nw_ivec ivec_rescale_twice(nw_ivec x, nw_multipliers by) {
    int32x4_t left = vmaxq_s32((int32x4_t)by.shift, vdupq_n_s32(0));
    int32x4_t right = vminq_s32((int32x4_t)by.shift, vdupq_n_s32(0));
    int32x4_t high = vqrdmulhq_s32(vshlq_s32((int32x4_t)x, left), (int32x4_t)by.fraction);
    return (nw_ivec)vrshlq_s32(vsraq_n_s32(high, vandq_s32(high, right), 31), right);
}

static NW_INLINE nw_ivec ivec_rescale_rectified(nw_ivec x, nw_multipliers by) {
    return (nw_ivec)vrshlq_s32(vqrdmulhq_s32((int32x4_t)x, (int32x4_t)by.fraction),
                               (int32x4_t)by.shift);
}

static inline nw_vec vec_scale_integers(nw_ivec x, nw_ivec fraction, nw_ivec shift) {
    return vec_mul(vcvtq_f32_s32((int32x4_t)x), vec_of_multipliers(fraction, shift));
}

static NW_INLINE uint16x8_t nw_load_halves(const uint8_t *low, const uint8_t *high, int32_t count) {
    uint32x2_t words = {(uint32_t)nw_load_short(low, count), (uint32_t)nw_load_short(high, count)};
    return vmovl_u8((uint8x8_t)words);
}

static NW_INLINE nw_ivec ivec_load_bytes(const uint8_t *from, int32_t count) {
    return (nw_ivec)vmovl_u16(vget_low_u16(nw_load_halves(from, from, count)));
}

static NW_INLINE nw_ivec ivec_load_pairs(const uint8_t *low, const uint8_t *high, int32_t count) {
    return (nw_ivec)nw_load_halves(low, high, count);
}

static inline nw_ivec ivec_pair(nw_ivec low, nw_ivec high) {
    return (nw_ivec)vcombine_u16(vmovn_u32((uint32x4_t)low), vmovn_u32((uint32x4_t)high));
}

static NW_INLINE uint8x8_t nw_narrow_two(const nw_ivec *x, int32_t zero_point) {
    int16x8_t halves = vcombine_s16(vqmovn_s32((int32x4_t)x[0]), vqmovn_s32((int32x4_t)x[1]));
    return vqmovun_s16(vqaddq_s16(halves, vdupq_n_s16((int16_t)zero_point)));
}

static NW_INLINE void ivec_store_bytes(uint8_t *to, ptrdiff_t pitch, const nw_ivec *x, int rows,
                                       int32_t count, nw_byte_range range) {
    uint8x16_t bytes =
        vcombine_u8(nw_narrow_two(x, range.zero_point), nw_narrow_two(x + 2, range.zero_point));
    bytes =
        vminq_u8(vmaxq_u8(bytes, vdupq_n_u8((uint8_t)range.low)), vdupq_n_u8((uint8_t)range.high));
    nw_store_words(to, pitch, (nw_ivec)veorq_u8(bytes, vdupq_n_u8((uint8_t)range.flip)), rows,
                   count);
}

static inline nw_quads quads_of_data(nw_ivec bytes) { return (nw_quads){{bytes}}; }

static inline nw_quads quads_of_weights(nw_ivec bytes) { return quads_of_data(bytes); }

static inline nw_ivec ivec_dot4(nw_ivec sum, nw_quads data, nw_quads weights) {
    int8x16_t x = (int8x16_t)data.part[0], w = (int8x16_t)weights.part[0];
    int32x4x2_t pairs = vuzpq_s32(vpaddlq_s16(vmull_s8(vget_low_s8(x), vget_low_s8(w))),
                                  vpaddlq_s16(vmull_s8(vget_high_s8(x), vget_high_s8(w))));
    return sum + (nw_ivec)pairs.val[0] + (nw_ivec)pairs.val[1];
}

#endif
