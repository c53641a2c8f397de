/* One instruction multiplies two rows by two columns, over eight steps of the depth. */
#ifndef NW_KERNEL_SIMD_INTEGER_I8MM_H
#define NW_KERNEL_SIMD_INTEGER_I8MM_H

#include "kernel/simd/integer/sdot.h"

#define NW_DOT_ROWS 8
#define NW_DOT_VECTORS 2

/* The high half of the first and the low half of the second change places. */
static NW_INLINE void nw_swap_halves(nw_ivec *first, nw_ivec *second) {
    uint64x2_t a = (uint64x2_t)*first, b = (uint64x2_t)*second;
    *first = (nw_ivec)vzip1q_u64(a, b);
    *second = (nw_ivec)vzip2q_u64(a, b);
}

/* A vector then holds eight bytes of a row, and the same eight of its neighbour. */
static inline void nw_arrange_rows(void *data, ptrdiff_t pitch, int32_t rows) {
    for (ptrdiff_t row = 0; row < rows; row += 2) {
        uint8_t *at = (uint8_t *)data + row * pitch;
        for (const uint8_t *end = at + pitch; at < end; at += NW_VECTOR_BYTES) {
            nw_ivec upper = ivec_load(at), lower = ivec_load(at + pitch);
            nw_swap_halves(&upper, &lower);
            ivec_store(at, upper);
            ivec_store(at + pitch, lower);
        }
    }
}

/* Between rows of four columns and squares of two by two, in either direction. */
static NW_INLINE void nw_swap_squares(nw_ivec sums[][4], const int rows, const int vectors) {
    NW_UNROLL
    for (int r = 0; r < rows; r += 2) {
        NW_UNROLL
        for (int v = 0; v < vectors; v++)
            nw_swap_halves(&sums[r][v], &sums[r + 1][v]);
    }
}

/* Eight steps of the depth. Where the data is zero for the last four, `apart` may be zero. */
static NW_INLINE void nw_add_squares(nw_ivec sums[][4], nw_factors f, ptrdiff_t apart,
                                     const int rows, const int vectors) {
    NW_UNROLL
    for (int v = 0; v < vectors; v++) {
        uint32x4_t early = (uint32x4_t)ivec_load_weights(f.weights, f.depth, v);
        uint32x4_t late = (uint32x4_t)ivec_load_weights(f.weights + apart, f.depth, v);
        const uint32x4_t columns[] = {vzip1q_u32(early, late), vzip2q_u32(early, late)};
        NW_UNROLL
        for (ptrdiff_t r = 0; r < rows; r++)
            __asm__("smmla %0.4s, %1.16b, %2.16b"
                    : "+w"(sums[r][v])
                    : "w"(ivec_load(f.data + r / 2 * 2 * f.pitch)), "w"(columns[r % 2]));
    }
}

static NW_INLINE void nw_add_products(nw_ivec sums[][4], nw_factors f, const int rows,
                                      const int vectors) {
    if (rows == 1) {
        nw_add_dots(sums, f, 1, vectors);
        return;
    }
    nw_swap_squares(sums, rows, vectors);
    /* The data goes to and fro between the two rows of each pair. */
    ptrdiff_t step = f.pitch;
    for (ptrdiff_t left = f.depth / 8; left > 0; left--) {
        nw_add_squares(sums, f, NW_I8_CHUNK, rows, vectors);
        f.weights += (ptrdiff_t)2 * NW_I8_CHUNK;
        f.data += step;
        step = NW_VECTOR_BYTES - step;
    }
    if (f.depth % 8 != 0)
        nw_add_squares(sums, f, 0, rows, vectors);
    nw_swap_squares(sums, rows, vectors);
}

#endif
