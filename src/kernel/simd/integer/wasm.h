/* The halves of an nw_wide hold the two low lanes and the two high ones. */
#ifndef NW_KERNEL_SIMD_INTEGER_WASM_H
#define NW_KERNEL_SIMD_INTEGER_WASM_H

#include "kernel/simd/integer/gnu.h"

#define NW_DOT_ROWS 4

static inline uint32_t ivec_total(nw_ivec x) { return x[0] + x[1] + x[2] + x[3]; }

static inline nw_wide wide_multiply_add(nw_ivec a, nw_ivec b, nw_wide c) {
    c.even += (nw_double_lanes)wasm_i64x2_extmul_low_i32x4((v128_t)a, (v128_t)b);
    c.odd += (nw_double_lanes)wasm_i64x2_extmul_high_i32x4((v128_t)a, (v128_t)b);
    return c;
}

static inline nw_ivec ivec_narrow(nw_wide x, int bits) {
    return __builtin_shufflevector((nw_ivec)(x.even >> bits), (nw_ivec)(x.odd >> bits), 0, 2, 4, 6);
}

static inline nw_ivec ivec_rescale_as_float(nw_ivec x, nw_ivec fraction, nw_ivec shift) {
    return (nw_ivec)wasm_i32x4_trunc_sat_f32x4((v128_t)vec_round(vec_rescale(x, fraction, shift)));
}

static NW_INLINE nw_ivec ivec_load_bytes(const uint8_t *from, int32_t count) {
    v128_t bytes = (v128_t)ivec_splat((uint32_t)nw_load_short(from, count));
    return (nw_ivec)wasm_u32x4_extend_low_u16x8(wasm_u16x8_extend_low_u8x16(bytes));
}

static NW_INLINE nw_ivec ivec_load_pairs(const uint8_t *low, const uint8_t *high, int32_t count) {
    return ivec_load_bytes(low, count) | ivec_load_bytes(high, count) << 16;
}

static inline v128_t nw_moved_halves(nw_ivec a, nw_ivec b, int32_t zero_point) {
    return wasm_i16x8_add_sat(wasm_i16x8_narrow_i32x4((v128_t)a, (v128_t)b),
                              wasm_i16x8_splat((int16_t)zero_point));
}

static NW_INLINE void ivec_store_bytes(uint8_t *to, ptrdiff_t pitch, const nw_ivec *x, int rows,
                                       int32_t count, nw_byte_range range) {
    v128_t bytes = wasm_u8x16_narrow_i16x8(nw_moved_halves(x[0], x[1], range.zero_point),
                                           nw_moved_halves(x[2], x[3], range.zero_point));
    bytes = wasm_u8x16_max(bytes, wasm_u8x16_splat((uint8_t)range.low));
    bytes = wasm_u8x16_min(bytes, wasm_u8x16_splat((uint8_t)range.high));
    nw_store_words(to, pitch, (nw_ivec)(bytes ^ wasm_u8x16_splat((uint8_t)range.flip)), rows,
                   count);
}

static inline nw_ivec ivec_dot2(nw_ivec sum, nw_ivec a, nw_ivec b) {
    return sum + (nw_ivec)wasm_i32x4_dot_i16x8((v128_t)a, (v128_t)b);
}

static inline nw_ivec ivec_raise_bytes(nw_ivec x) { return x << 8; }

#include "kernel/simd/integer/paired.h"

#endif
