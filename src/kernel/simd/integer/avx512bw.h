/* What AVX-512 does in the same way with and without VNNI. */
#ifndef NW_KERNEL_SIMD_INTEGER_AVX512BW_H
#define NW_KERNEL_SIMD_INTEGER_AVX512BW_H

#include "kernel/simd/integer/gnu.h"

#define NW_DOT_ROWS 8

static inline uint32_t ivec_total(nw_ivec x) {
    return (uint32_t)_mm512_reduce_add_epi32((__m512i)x);
}

static inline __m512i nw_odd_lanes(nw_ivec x) { return (__m512i)_mm512_movehdup_ps((__m512)x); }

static inline nw_wide wide_multiply_add(nw_ivec a, nw_ivec b, nw_wide c) {
    c.even += (nw_double_lanes)_mm512_mul_epi32((__m512i)a, (__m512i)b);
    c.odd += (nw_double_lanes)_mm512_mul_epi32(nw_odd_lanes(a), nw_odd_lanes(b));
    return c;
}

static inline nw_ivec ivec_narrow(nw_wide x, int bits) {
    return (nw_ivec)_mm512_mask_shuffle_epi32((__m512i)(x.odd << (32 - bits)), 0x5555,
                                              (__m512i)(x.even << (32 - bits)), _MM_PERM_DDBB);
}

static inline nw_ivec ivec_rescale_as_float(nw_ivec x, nw_ivec fraction, nw_ivec shift) {
    return (nw_ivec)_mm512_cvtps_epi32(vec_rescale(x, fraction, shift));
}

static NW_INLINE nw_ivec ivec_load_bytes(const uint8_t *from, int32_t count) {
    return (nw_ivec)_mm512_cvtepu8_epi32(
        count == NW_LANES ? _mm_loadu_si128((const void *)from)
                          : _mm_maskz_loadu_epi8((__mmask16)((1U << count) - 1), from));
}

static NW_INLINE nw_ivec ivec_load_pairs(const uint8_t *low, const uint8_t *high, int32_t count) {
    return ivec_load_bytes(low, count) | ivec_load_bytes(high, count) << 16;
}

static NW_INLINE void ivec_store_bytes(uint8_t *to, ptrdiff_t pitch, const nw_ivec *x, int rows,
                                       int32_t count, nw_byte_range range) {
    __m512i zero_point = _mm512_set1_epi16((short)range.zero_point);
    __m512i bytes = _mm512_packus_epi16(
        _mm512_adds_epi16(_mm512_packs_epi32((__m512i)x[0], (__m512i)x[1]), zero_point),
        _mm512_adds_epi16(_mm512_packs_epi32((__m512i)x[2], (__m512i)x[3]), zero_point));
    bytes = _mm512_min_epu8(_mm512_max_epu8(bytes, _mm512_set1_epi8((char)range.low)),
                            _mm512_set1_epi8((char)range.high));
    bytes = _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15),
        bytes ^ _mm512_set1_epi8((char)range.flip));
    if (rows == 4 && count == NW_LANES && pitch == NW_LANES) {
        _mm512_storeu_si512(to, bytes);
        return;
    }
    const __m128i quarters[] = {_mm512_castsi512_si128(bytes), _mm512_extracti32x4_epi32(bytes, 1),
                                _mm512_extracti32x4_epi32(bytes, 2),
                                _mm512_extracti32x4_epi32(bytes, 3)};
    NW_UNROLL
    for (int r = 0; r < rows; r++) {
        if (count == NW_LANES)
            _mm_storeu_si128((void *)(to + r * pitch), quarters[r]);
        else
            _mm_mask_storeu_epi8(to + r * pitch, (__mmask16)((1U << count) - 1), quarters[r]);
    }
}

#endif
