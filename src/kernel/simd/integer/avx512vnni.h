#ifndef NW_KERNEL_SIMD_INTEGER_AVX512VNNI_H
#define NW_KERNEL_SIMD_INTEGER_AVX512VNNI_H

#include "kernel/simd/integer/avx512bw.h"

#define NW_QUAD_PARTS 1
#define NW_READS_LINES 1

typedef struct {
    nw_ivec part[NW_QUAD_PARTS];
} nw_quads;

static inline nw_ivec ivec_dot2(nw_ivec sum, nw_ivec a, nw_ivec b) {
    return (nw_ivec)_mm512_dpwssd_epi32((__m512i)sum, (__m512i)a, (__m512i)b);
}

static inline nw_quads quads_of_data(nw_ivec bytes) { return (nw_quads){{bytes}}; }

static inline nw_quads quads_of_weights(nw_ivec bytes) { return quads_of_data(bytes); }

static inline nw_ivec ivec_dot4(nw_ivec sum, nw_quads data, nw_quads weights) {
    return (nw_ivec)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)data.part[0],
                                        (__m512i)weights.part[0]);
}

#include "kernel/simd/integer/composed.h"

#endif
