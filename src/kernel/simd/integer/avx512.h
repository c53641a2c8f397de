#ifndef NW_KERNEL_SIMD_INTEGER_AVX512_H
#define NW_KERNEL_SIMD_INTEGER_AVX512_H

#include "kernel/simd/integer/avx512bw.h"

static inline nw_ivec ivec_dot2(nw_ivec sum, nw_ivec a, nw_ivec b) {
    return sum + (nw_ivec)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

#include "kernel/simd/integer/paired.h"

#endif
