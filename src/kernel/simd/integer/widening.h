/* Matrix products on NEON with no dot product. Bytes are widened to 16 bits, and each element of
 * the data multiplies four columns. Products of bytes, added in pairs, would be quicker but can
 * overflow. The including layer has defined nw_widen_quad(), nw_widen_transposed() and
 * nw_dot_widened(). */
#ifndef NW_KERNEL_SIMD_INTEGER_WIDENING_H
#define NW_KERNEL_SIMD_INTEGER_WIDENING_H

#include "kernel/simd/integer/neon.h"

#define NW_DOT_ROWS 4

static inline void nw_arrange_rows(void *data, ptrdiff_t pitch, int32_t rows) {
    (void)data, (void)pitch, (void)rows;
}

static NW_INLINE void nw_add_products(nw_ivec sums[][4], nw_factors f, const int rows,
                                      const int vectors) {
    const uint8x16_t by_depth = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    /* In the instructions' own type, which GCC keeps in place. */
    int32x4_t totals[NW_DOT_ROWS][4];
    NW_UNROLL
    for (int i = 0; i < rows * vectors; i++)
        totals[i / vectors][i % vectors] = vdupq_n_s32(0);
    for (const uint8_t *end = f.data + f.depth; f.data < end; f.data += 4) {
        int16x8_t x[NW_DOT_ROWS];
        NW_UNROLL
        for (ptrdiff_t r = 0; r < rows; r++)
            x[r] = nw_widen_quad(f.data + r * f.pitch);
        NW_UNROLL
        for (int v = 0; v < vectors; v++) {
            int16x8x2_t w = nw_widen_transposed(ivec_load_weights(f.weights, f.depth, v), by_depth);
            NW_UNROLL
            for (int r = 0; r < rows; r++)
                totals[r][v] = nw_dot_widened(totals[r][v], x[r], w);
        }
        f.weights += NW_I8_CHUNK;
    }
    NW_UNROLL
    for (int i = 0; i < rows * vectors; i++)
        sums[i / vectors][i % vectors] += (nw_ivec)totals[i / vectors][i % vectors];
}

#endif
