#ifndef NW_KERNEL_SIMD_INTEGER_SSE2_H
#define NW_KERNEL_SIMD_INTEGER_SSE2_H

#include "kernel/simd/integer/gnu.h"

#define NW_DOT_ROWS 4

static inline uint32_t ivec_total(nw_ivec x) { return x[0] + x[1] + x[2] + x[3]; }

/* SSE2 multiplies only unsigned numbers, in which a negative one counts 2^32 too much. */
static inline nw_wide wide_multiply_add(nw_ivec a, nw_ivec b, nw_wide c) {
    nw_double_lanes excess = (nw_double_lanes)((-(a >> 31) & b) + (-(b >> 31) & a));
    __m128i x = (__m128i)a, y = (__m128i)b;
    c.even += (nw_double_lanes)_mm_mul_epu32(x, y) - (excess << 32);
    c.odd += (nw_double_lanes)_mm_mul_epu32(_mm_srli_epi64(x, 32), _mm_srli_epi64(y, 32)) -
             (excess >> 32 << 32);
    return c;
}

static inline nw_ivec ivec_narrow(nw_wide x, int bits) {
    return (nw_ivec)((x.even >> bits & UINT32_MAX) | x.odd >> bits << 32);
}

static inline nw_ivec ivec_rescale_as_float(nw_ivec x, nw_ivec fraction, nw_ivec shift) {
    return (nw_ivec)_mm_cvtps_epi32(vec_rescale(x, fraction, shift));
}

static NW_INLINE __m128i nw_load_halves(const uint8_t *from, int32_t count) {
    return _mm_unpacklo_epi8(_mm_cvtsi32_si128((int)nw_load_short(from, count)),
                             _mm_setzero_si128());
}

static NW_INLINE nw_ivec ivec_load_bytes(const uint8_t *from, int32_t count) {
    return (nw_ivec)_mm_unpacklo_epi16(nw_load_halves(from, count), _mm_setzero_si128());
}

static NW_INLINE nw_ivec ivec_load_pairs(const uint8_t *low, const uint8_t *high, int32_t count) {
    return (nw_ivec)_mm_unpacklo_epi16(nw_load_halves(low, count), nw_load_halves(high, count));
}

static NW_INLINE void ivec_store_bytes(uint8_t *to, ptrdiff_t pitch, const nw_ivec *x, int rows,
                                       int32_t count, nw_byte_range range) {
    __m128i zero_point = _mm_set1_epi16((short)range.zero_point);
    __m128i bytes =
        _mm_packus_epi16(_mm_adds_epi16(_mm_packs_epi32((__m128i)x[0], (__m128i)x[1]), zero_point),
                         _mm_adds_epi16(_mm_packs_epi32((__m128i)x[2], (__m128i)x[3]), zero_point));
    bytes = _mm_min_epu8(_mm_max_epu8(bytes, _mm_set1_epi8((char)range.low)),
                         _mm_set1_epi8((char)range.high));
    nw_store_words(to, pitch, (nw_ivec)(bytes ^ _mm_set1_epi8((char)range.flip)), rows, count);
}

static inline nw_ivec ivec_dot2(nw_ivec sum, nw_ivec a, nw_ivec b) {
    return sum + (nw_ivec)_mm_madd_epi16((__m128i)a, (__m128i)b);
}

static inline nw_ivec ivec_raise_bytes(nw_ivec x) {
    return (nw_ivec)_mm_bslli_si128((__m128i)x, 1);
}

#include "kernel/simd/integer/paired.h"

#endif
