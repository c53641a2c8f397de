/* The larger operations, composed of the including layer's small ones. */
#ifndef NW_KERNEL_SIMD_INTEGER_COMPOSED_H
#define NW_KERNEL_SIMD_INTEGER_COMPOSED_H

#include "kernel/simd/integer/common.h"

#define NW_DOT_VECTORS 2

static inline nw_ivec ivec_pair(nw_ivec low, nw_ivec high) { return (low & 0xFFFF) | high << 16; }

/* What nw_rescale_twice() adds before it drops 31 bits. */
static inline nw_wide wide_half(void) {
    return wide_multiply_add(ivec_splat(1U << 30), ivec_splat(1), wide_zero());
}

static NW_INLINE nw_ivec ivec_rescale_twice(nw_ivec x, nw_multipliers by) {
    nw_ivec right = -by.shift & ivec_sign(by.shift);
    nw_ivec mask = (ivec_splat(1) << right) - 1;
    x = ivec_narrow(wide_multiply_add(x << (by.shift + right), by.fraction, wide_half()), 31);
    return ivec_shift_right(x, right) + (((mask >> 1) + (x >> 31) - (x & mask)) >> 31);
}

/* Both roundings of a positive number go up at a tie, so one addition serves the two. A negative
 * one may come out too large by one, but never above zero. */
static NW_INLINE nw_ivec ivec_rescale_rectified(nw_ivec x, nw_multipliers by) {
    nw_wide halves =
        wide_multiply_add(ivec_splat(~0U << 30), ivec_splat(~0U) << -by.shift, wide_half());
    return ivec_shift_right(ivec_narrow(wide_multiply_add(x, by.fraction, halves), 32), ~by.shift);
}

static NW_INLINE nw_quads nw_splat_quad(const uint8_t *staged, ptrdiff_t pitch) {
    nw_quads data;
    NW_UNROLL
    for (int part = 0; part < NW_QUAD_PARTS; part++)
        data.part[part] = ivec_load_splat(staged + part * pitch);
    return data;
}

static inline void nw_arrange_rows(void *data, ptrdiff_t pitch, int32_t rows) {
    (void)data, (void)pitch, (void)rows;
}

static NW_INLINE void nw_add_products(nw_ivec sums[][4], nw_factors f, const int rows,
                                      const int vectors) {
    const uint8_t *end = f.data + f.depth;
    do {
        nw_quads w[4];
        NW_UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++)
            w[v] = quads_of_weights(ivec_load_weights(f.weights, f.depth, v));
        NW_UNROLL
        for (ptrdiff_t r = 0; r < rows; r++) {
            nw_quads x = nw_splat_quad(f.data + r * NW_QUAD_PARTS * f.pitch, f.pitch);
            NW_UNROLL
            for (int v = 0; v < vectors; v++)
                sums[r][v] = ivec_dot4(sums[r][v], x, w[v]);
        }
        f.weights += NW_I8_CHUNK;
        f.data += 4;
    } while (f.data < end);
}

#endif
