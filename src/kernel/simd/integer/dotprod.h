#ifndef NW_KERNEL_SIMD_INTEGER_DOTPROD_H
#define NW_KERNEL_SIMD_INTEGER_DOTPROD_H

#include "kernel/simd/integer/sdot.h"

#define NW_DOT_ROWS 4
#define NW_DOT_VECTORS 4

static inline void nw_arrange_rows(void *data, ptrdiff_t pitch, int32_t rows) {
    (void)data, (void)pitch, (void)rows;
}

static NW_INLINE void nw_add_products(nw_ivec sums[][4], nw_factors f, const int rows,
                                      const int vectors) {
    nw_add_dots(sums, f, rows, vectors);
}

#endif
