#ifndef NW_KERNEL_SIMD_AVX512_H
#define NW_KERNEL_SIMD_AVX512_H

#include "kernel/simd/gnu.h"

#include <immintrin.h>

#define NW_LANES 16
#define NW_PANEL 16
#define NW_TILE_VECTORS 4
#define NW_BUNDLE 4

typedef __m512 nw_vec;

static inline nw_vec vec_splat(float x) { return _mm512_set1_ps(x); }

static inline nw_vec vec_load(const float *from) { return _mm512_loadu_ps(from); }

static inline void vec_store(float *to, nw_vec x) { _mm512_storeu_ps(to, x); }

static inline nw_vec vec_add(nw_vec a, nw_vec b) { return _mm512_add_ps(a, b); }

static inline nw_vec vec_sub(nw_vec a, nw_vec b) { return _mm512_sub_ps(a, b); }

static inline nw_vec vec_mul(nw_vec a, nw_vec b) { return _mm512_mul_ps(a, b); }

static inline nw_vec vec_div(nw_vec a, nw_vec b) { return _mm512_div_ps(a, b); }

static inline nw_vec vec_max(nw_vec a, nw_vec b) { return _mm512_max_ps(a, b); }

static inline nw_vec vec_min(nw_vec a, nw_vec b) { return _mm512_min_ps(a, b); }

static inline nw_vec vec_sqrt(nw_vec x) { return _mm512_sqrt_ps(x); }

static inline nw_vec vec_fma(nw_vec a, nw_vec b, nw_vec c) { return _mm512_fmadd_ps(a, b, c); }

static inline nw_vec vec_abs(nw_vec x) { return _mm512_abs_ps(x); }

static inline nw_vec vec_if_less(nw_vec a, nw_vec b, nw_vec x, nw_vec y) {
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), y, x);
}

static inline nw_vec vec_round(nw_vec x) { return _mm512_roundscale_ps(x, _MM_FROUND_NO_EXC); }

static inline nw_vec vec_pow2(nw_vec n) {
    __m512i exponent = _mm512_castps_si512(vec_add(n, vec_splat(0x1p23F + 127)));
    return _mm512_castsi512_ps(_mm512_slli_epi32(exponent, 23));
}

static inline nw_vec vec_load_part(const float *from, int32_t count, nw_vec rest) {
    return _mm512_mask_loadu_ps(rest, (__mmask16)((1U << count) - 1), from);
}

static inline void vec_store_part(float *to, int32_t count, nw_vec x) {
    _mm512_mask_storeu_ps(to, (__mmask16)((1U << count) - 1), x);
}

#endif
