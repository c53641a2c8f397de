#ifndef NW_KERNEL_SIMD_INTEGER_AVX512_H
#define NW_KERNEL_SIMD_INTEGER_AVX512_H

#include "kernel/simd/integer/avx512bw.h"

static inline nw_ivec ivec_dot2(nw_ivec sum, nw_ivec a, nw_ivec b) {
    return sum + (nw_ivec)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

static inline nw_ivec ivec_raise_bytes(nw_ivec x) {
    return (nw_ivec)_mm512_bslli_epi128((__m512i)x, 1);
}

#include "kernel/simd/integer/paired.h"

#endif
