#ifndef NW_KERNEL_SIMD_INTEGER_AVX2_H
#define NW_KERNEL_SIMD_INTEGER_AVX2_H

#include "kernel/simd/integer/gnu.h"

#define NW_DOT_ROWS 4

static inline uint32_t ivec_total(nw_ivec x) {
    __m128i half =
        _mm_add_epi32(_mm256_castsi256_si128((__m256i)x), _mm256_extracti128_si256((__m256i)x, 1));
    half = _mm_add_epi32(half, _mm_shuffle_epi32(half, 0x4E));
    return (uint32_t)_mm_cvtsi128_si32(_mm_add_epi32(half, _mm_shuffle_epi32(half, 0xB1)));
}

static inline __m256i nw_odd_lanes(nw_ivec x) { return (__m256i)_mm256_movehdup_ps((__m256)x); }

static inline nw_wide wide_multiply_add(nw_ivec a, nw_ivec b, nw_wide c) {
    c.even += (nw_double_lanes)_mm256_mul_epi32((__m256i)a, (__m256i)b);
    c.odd += (nw_double_lanes)_mm256_mul_epi32(nw_odd_lanes(a), nw_odd_lanes(b));
    return c;
}

static inline nw_ivec ivec_narrow(nw_wide x, int bits) {
    return (nw_ivec)_mm256_blend_epi32((__m256i)(x.even >> bits), (__m256i)(x.odd << (32 - bits)),
                                       0xAA);
}

static inline nw_ivec ivec_rescale_as_float(nw_ivec x, nw_ivec fraction, nw_ivec shift) {
    return (nw_ivec)_mm256_cvtps_epi32(vec_rescale(x, fraction, shift));
}

static NW_INLINE __m128i nw_load_eight(const uint8_t *from, int32_t count) {
    return _mm_cvtsi64_si128((long long)nw_load_short(from, count));
}

static NW_INLINE nw_ivec ivec_load_bytes(const uint8_t *from, int32_t count) {
    return (nw_ivec)_mm256_cvtepu8_epi32(nw_load_eight(from, count));
}

static NW_INLINE nw_ivec ivec_load_pairs(const uint8_t *low, const uint8_t *high, int32_t count) {
    return (nw_ivec)_mm256_cvtepu8_epi16(
        _mm_unpacklo_epi8(nw_load_eight(low, count), nw_load_eight(high, count)));
}

static NW_INLINE void ivec_store_bytes(uint8_t *to, ptrdiff_t pitch, const nw_ivec *x, int rows,
                                       int32_t count, nw_byte_range range) {
    __m256i zero_point = _mm256_set1_epi16((short)range.zero_point);
    __m256i bytes = _mm256_packus_epi16(
        _mm256_adds_epi16(_mm256_packs_epi32((__m256i)x[0], (__m256i)x[1]), zero_point),
        _mm256_adds_epi16(_mm256_packs_epi32((__m256i)x[2], (__m256i)x[3]), zero_point));
    bytes = _mm256_min_epu8(_mm256_max_epu8(bytes, _mm256_set1_epi8((char)range.low)),
                            _mm256_set1_epi8((char)range.high));
    bytes ^= _mm256_set1_epi8((char)range.flip);
    __m128i left = _mm256_castsi256_si128(bytes), right = _mm256_extracti128_si256(bytes, 1);
    __m128i first = _mm_unpacklo_epi32(left, right), second = _mm_unpackhi_epi32(left, right);
    if (count < NW_LANES) {
        nw_store_short(to, pitch, (nw_ivec)_mm256_setr_m128i(first, second), rows, count);
        return;
    }
    NW_UNROLL
    for (int r = 0; r < rows; r++)
        memcpy(to + r * pitch, &(double){((__m128d)(r < 2 ? first : second))[r % 2]}, NW_LANES);
}

static inline nw_ivec ivec_dot2(nw_ivec sum, nw_ivec a, nw_ivec b) {
    return sum + (nw_ivec)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

static inline nw_ivec ivec_raise_bytes(nw_ivec x) {
    return (nw_ivec)_mm256_bslli_epi128((__m256i)x, 1);
}

#include "kernel/simd/integer/paired.h"

#endif
