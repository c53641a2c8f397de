/* Matrix products by AArch64's dot product. It is written as assembly, since Clang before 16
 * declares the intrinsic only under a flag. */
#ifndef NW_KERNEL_SIMD_INTEGER_SDOT_H
#define NW_KERNEL_SIMD_INTEGER_SDOT_H

#include "kernel/simd/integer/neon64.h"

/* The next four steps of the depth, whose data is in this lane of each x. */
#define NW_DOT_BY_LANE(lane)                                                                       \
    NW_UNROLL                                                                                      \
    for (int v = 0; v < vectors; v++) {                                                            \
        nw_ivec w = ivec_load_weights(f.weights, f.depth, v);                                      \
        NW_UNROLL                                                                                  \
        for (int r = 0; r < rows; r++)                                                             \
            __asm__("sdot %0.4s, %1.16b, %2.4b[" #lane "]"                                         \
                    : "+w"(sums[r][v])                                                             \
                    : "w"(w), "w"(x[r]));                                                          \
    }                                                                                              \
    f.weights += NW_I8_CHUNK

/* For up to four rows. */
static NW_INLINE void nw_add_dots(nw_ivec sums[][4], nw_factors f, const int rows,
                                  const int vectors) {
    const uint8_t *end = f.data + f.depth;
    nw_ivec x[4];
    for (; end - f.data >= NW_VECTOR_BYTES; f.data += NW_VECTOR_BYTES) {
        NW_UNROLL
        for (ptrdiff_t r = 0; r < rows; r++)
            x[r] = ivec_load(f.data + r * f.pitch);
        NW_DOT_BY_LANE(0);
        NW_DOT_BY_LANE(1);
        NW_DOT_BY_LANE(2);
        NW_DOT_BY_LANE(3);
    }
    for (; f.data < end; f.data += 4) {
        NW_UNROLL
        for (ptrdiff_t r = 0; r < rows; r++)
            x[r] = ivec_load_splat(f.data + r * f.pitch);
        NW_DOT_BY_LANE(0);
    }
}

#endif
