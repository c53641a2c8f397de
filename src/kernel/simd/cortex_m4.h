/* A scalar FPU, or none. Its 32 registers hold a tile of six rows by four columns. */
#ifndef NW_KERNEL_SIMD_CORTEX_M4_H
#define NW_KERNEL_SIMD_CORTEX_M4_H

#include "kernel/simd/gnu.h"

#include <math.h>
#include <string.h>

#define NW_LANES 1
#define NW_PANEL 4
#define NW_TILE_VECTORS 4
#define NW_BUNDLE 1

/* Without the instruction, fmaf() is a slow call. */
#ifdef __ARM_FEATURE_FMA
#define NW_FUSED(a, b, c) __builtin_fmaf(a, b, c)
#else
#define NW_FUSED(a, b, c) ((a) * (b) + (c))
#endif

typedef float nw_vec;

static inline nw_vec vec_splat(float x) { return x; }

static inline nw_vec vec_load(const float *from) { return *from; }

static inline void vec_store(float *to, nw_vec x) { *to = x; }

static inline nw_vec vec_add(nw_vec a, nw_vec b) { return a + b; }

static inline nw_vec vec_sub(nw_vec a, nw_vec b) { return a - b; }

static inline nw_vec vec_mul(nw_vec a, nw_vec b) { return a * b; }

static inline nw_vec vec_div(nw_vec a, nw_vec b) { return a / b; }

static inline nw_vec vec_max(nw_vec a, nw_vec b) { return a > b ? a : b; }

static inline nw_vec vec_min(nw_vec a, nw_vec b) { return a < b ? a : b; }

static inline nw_vec vec_sqrt(nw_vec x) { return sqrtf(x); }

static inline nw_vec vec_fma(nw_vec a, nw_vec b, nw_vec c) { return NW_FUSED(a, b, c); }

static inline nw_vec vec_abs(nw_vec x) { return __builtin_fabsf(x); }

static inline nw_vec vec_if_less(nw_vec a, nw_vec b, nw_vec x, nw_vec y) { return a < b ? x : y; }

static inline nw_vec vec_round(nw_vec x) { return (x + 0x1.8p23F) - 0x1.8p23F; }

static inline nw_vec vec_pow2(nw_vec n) {
    uint32_t bits = 0;
    n += 0x1p23F + 127;
    memcpy(&bits, &n, sizeof bits);
    bits <<= 23;
    memcpy(&n, &bits, sizeof bits);
    return n;
}

static inline nw_vec vec_load_part(const float *from, int32_t count, nw_vec rest) {
    return count > 0 ? *from : rest;
}

static inline void vec_store_part(float *to, int32_t count, nw_vec x) {
    if (count > 0)
        *to = x;
}

#endif
