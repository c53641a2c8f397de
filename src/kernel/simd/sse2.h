#ifndef NW_KERNEL_SIMD_SSE2_H
#define NW_KERNEL_SIMD_SSE2_H

#include "kernel/simd/gnu.h"

#include <immintrin.h>

#define NW_LANES 4
#define NW_PANEL 16
#define NW_TILE_VECTORS 2
#define NW_BUNDLE 4

typedef __m128 nw_vec;

static inline nw_vec vec_splat(float x) { return _mm_set1_ps(x); }

static inline nw_vec vec_load(const float *from) { return _mm_loadu_ps(from); }

static inline void vec_store(float *to, nw_vec x) { _mm_storeu_ps(to, x); }

static inline nw_vec vec_add(nw_vec a, nw_vec b) { return _mm_add_ps(a, b); }

static inline nw_vec vec_sub(nw_vec a, nw_vec b) { return _mm_sub_ps(a, b); }

static inline nw_vec vec_mul(nw_vec a, nw_vec b) { return _mm_mul_ps(a, b); }

static inline nw_vec vec_div(nw_vec a, nw_vec b) { return _mm_div_ps(a, b); }

static inline nw_vec vec_max(nw_vec a, nw_vec b) { return _mm_max_ps(a, b); }

static inline nw_vec vec_min(nw_vec a, nw_vec b) { return _mm_min_ps(a, b); }

static inline nw_vec vec_sqrt(nw_vec x) { return _mm_sqrt_ps(x); }

static inline nw_vec vec_fma(nw_vec a, nw_vec b, nw_vec c) { return vec_add(vec_mul(a, b), c); }

static inline nw_vec vec_abs(nw_vec x) { return _mm_andnot_ps(vec_splat(-0.0F), x); }

static inline nw_vec vec_if_less(nw_vec a, nw_vec b, nw_vec x, nw_vec y) {
    nw_vec less = _mm_cmplt_ps(a, b);
    return _mm_or_ps(_mm_and_ps(less, x), _mm_andnot_ps(less, y));
}

static inline nw_vec vec_round(nw_vec x) { return _mm_cvtepi32_ps(_mm_cvtps_epi32(x)); }

static inline nw_vec vec_pow2(nw_vec n) {
    __m128i exponent = _mm_castps_si128(vec_add(n, vec_splat(0x1p23F + 127)));
    return _mm_castsi128_ps(_mm_slli_epi32(exponent, 23));
}

static inline nw_vec vec_load_part(const float *from, int32_t count, nw_vec rest) {
    return _mm_setr_ps(from[0], count > 1 ? from[1] : rest[1], count > 2 ? from[2] : rest[2],
                       rest[3]);
}

static inline void vec_store_part(float *to, int32_t count, nw_vec x) {
    to[0] = x[0];
    if (count > 1)
        to[1] = x[1];
    if (count > 2)
        to[2] = x[2];
}

#endif
