/* WebAssembly's 128-bit SIMD, without the relaxed instructions, whose results vary by processor. */
#ifndef NW_KERNEL_SIMD_WASM_H
#define NW_KERNEL_SIMD_WASM_H

#include "kernel/simd/gnu.h"

#include <wasm_simd128.h>

#define NW_LANES 4
#define NW_PANEL 8
#define NW_TILE_VECTORS 2
#define NW_BUNDLE 4

typedef float nw_vec __attribute__((vector_size(16)));

static inline nw_vec vec_splat(float x) { return (nw_vec)wasm_f32x4_splat(x); }

static inline nw_vec vec_load(const float *from) { return (nw_vec)wasm_v128_load(from); }

static inline void vec_store(float *to, nw_vec x) { wasm_v128_store(to, (v128_t)x); }

static inline nw_vec vec_add(nw_vec a, nw_vec b) { return a + b; }

static inline nw_vec vec_sub(nw_vec a, nw_vec b) { return a - b; }

static inline nw_vec vec_mul(nw_vec a, nw_vec b) { return a * b; }

static inline nw_vec vec_div(nw_vec a, nw_vec b) { return a / b; }

/* pmax and pmin give their first operand if either is NaN. The plain max and min give NaN. */
static inline nw_vec vec_max(nw_vec a, nw_vec b) {
    return (nw_vec)wasm_f32x4_pmax((v128_t)b, (v128_t)a);
}

static inline nw_vec vec_min(nw_vec a, nw_vec b) {
    return (nw_vec)wasm_f32x4_pmin((v128_t)b, (v128_t)a);
}

static inline nw_vec vec_sqrt(nw_vec x) { return (nw_vec)wasm_f32x4_sqrt((v128_t)x); }

static inline nw_vec vec_fma(nw_vec a, nw_vec b, nw_vec c) { return a * b + c; }

static inline nw_vec vec_abs(nw_vec x) { return (nw_vec)wasm_f32x4_abs((v128_t)x); }

static inline nw_vec vec_if_less(nw_vec a, nw_vec b, nw_vec x, nw_vec y) {
    return (nw_vec)wasm_v128_bitselect((v128_t)x, (v128_t)y, (v128_t)(a < b));
}

static inline nw_vec vec_round(nw_vec x) { return (nw_vec)wasm_f32x4_nearest((v128_t)x); }

static inline nw_vec vec_pow2(nw_vec n) {
    return (nw_vec)wasm_i32x4_shl((v128_t)(n + (0x1p23F + 127)), 23);
}

static inline nw_vec vec_load_part(const float *from, int32_t count, nw_vec rest) {
    v128_t first = wasm_v128_load32_lane(from, (v128_t)rest, 0);
    if (count == 1)
        return (nw_vec)first;
    v128_t half = wasm_v128_load64_lane(from, first, 0);
    return (nw_vec)(count == 2 ? half : wasm_v128_load32_lane(from + 2, half, 2));
}

static inline void vec_store_part(float *to, int32_t count, nw_vec x) {
    if (count == 1)
        to[0] = x[0];
    else
        wasm_v128_store64_lane(to, (v128_t)x, 0);
    if (count == 3)
        to[2] = x[2];
}

#endif
