#ifndef NW_KERNEL_SIMD_AVX2_H
#define NW_KERNEL_SIMD_AVX2_H

#include "kernel/simd/gnu.h"

#include <immintrin.h>

#define NW_LANES 8
#define NW_PANEL 16
#define NW_TILE_VECTORS 2
#define NW_BUNDLE 4

typedef __m256 nw_vec;

static inline nw_vec vec_splat(float x) { return _mm256_set1_ps(x); }

static inline nw_vec vec_load(const float *from) { return _mm256_loadu_ps(from); }

static inline void vec_store(float *to, nw_vec x) { _mm256_storeu_ps(to, x); }

static inline nw_vec vec_add(nw_vec a, nw_vec b) { return _mm256_add_ps(a, b); }

static inline nw_vec vec_sub(nw_vec a, nw_vec b) { return _mm256_sub_ps(a, b); }

static inline nw_vec vec_mul(nw_vec a, nw_vec b) { return _mm256_mul_ps(a, b); }

static inline nw_vec vec_div(nw_vec a, nw_vec b) { return _mm256_div_ps(a, b); }

static inline nw_vec vec_max(nw_vec a, nw_vec b) { return _mm256_max_ps(a, b); }

static inline nw_vec vec_min(nw_vec a, nw_vec b) { return _mm256_min_ps(a, b); }

static inline nw_vec vec_sqrt(nw_vec x) { return _mm256_sqrt_ps(x); }

static inline nw_vec vec_fma(nw_vec a, nw_vec b, nw_vec c) { return _mm256_fmadd_ps(a, b, c); }

static inline nw_vec vec_abs(nw_vec x) { return _mm256_andnot_ps(vec_splat(-0.0F), x); }

static inline nw_vec vec_if_less(nw_vec a, nw_vec b, nw_vec x, nw_vec y) {
    return _mm256_blendv_ps(y, x, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

static inline nw_vec vec_round(nw_vec x) { return _mm256_round_ps(x, _MM_FROUND_NO_EXC); }

static inline nw_vec vec_pow2(nw_vec n) {
    __m256i exponent = _mm256_castps_si256(vec_add(n, vec_splat(0x1p23F + 127)));
    return _mm256_castsi256_ps(_mm256_slli_epi32(exponent, 23));
}

static inline nw_vec vec_load_part(const float *from, int32_t count, nw_vec rest) {
    __m256i mask =
        _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    return _mm256_blendv_ps(rest, _mm256_maskload_ps(from, mask), _mm256_castsi256_ps(mask));
}

/* In pieces, because AMD's masked store takes some forty micro-operations. */
static NW_INLINE void vec_store_part(float *to, int32_t count, nw_vec x) {
    __m128 rest = _mm256_castps256_ps128(x);
    if (count & 4) {
        _mm_storeu_ps(to, rest);
        rest = _mm256_extractf128_ps(x, 1);
    }
    if (count & 2) {
        _mm_storeu_si64(to + (count & 4), _mm_castps_si128(rest));
        rest = _mm_movehl_ps(rest, rest);
    }
    if (count & 1)
        _mm_store_ss(to + (count & 6), rest);
}

#endif
