/* Lays float32 matrices out in the order in which a product reads them: by block of columns, then
 * block of depth, then panel, then row. Zeros fill the last panel, or just its last row where
 * panels are tight. */
#ifndef NW_KERNEL_GENERIC_PACK_H
#define NW_KERNEL_GENERIC_PACK_H

#include "kernel/geometry.h"

#include <string.h>

typedef struct {
    int32_t depth, columns;
    int32_t panel;
    int32_t depth_block, column_block; /* The latter is a multiple of the panel. */
} nw_packing;

/* The floats in a row of so many columns. Narrow panels, which small machines have, are tight: a
 * row of the last is no longer than its columns, and a vector's spare lanes reach into the next. */
static inline int32_t nw_packed_width(int32_t panel, int32_t columns) {
    return panel <= 8 ? columns : nw_divide_up(columns, panel) * panel;
}

/* Only a last row has spare lanes, and a phase of a transposed convolution may have no row. */
static inline ptrdiff_t nw_packed_size(const nw_packing *packing) {
    int32_t width = nw_packed_width(packing->panel, packing->columns);
    int32_t spare = nw_divide_up(packing->columns, packing->panel) * packing->panel - width;
    return (ptrdiff_t)width * packing->depth + (packing->depth > 0 ? spare : 0);
}

/* The end of the block that holds this column. */
static inline int32_t nw_block_end(const nw_packing *packing, int32_t column) {
    int32_t first = column - column % packing->column_block;
    return first + nw_min(packing->column_block, packing->columns - first);
}

typedef struct {
    nw_packing packing;
    nw_loops matrices, rows;
    nw_strides matrix_strides, row_strides;
    int32_t column_stride;
} nw_pack_params;

static inline float *nw_pack_panel(const nw_pack_params *p, float *to, const float *from,
                                   nw_range rows, int32_t columns) {
    const int32_t pitch = nw_packed_width(p->packing.panel, columns);
    for (int32_t row = rows.begin; row < rows.end; row++, to += pitch) {
        const float *source = from + nw_offset_at(&p->rows, p->rows.rank, &p->row_strides, row);
        if (p->column_stride == 1)
            memcpy(to, source, (size_t)columns * sizeof(float));
        for (ptrdiff_t i = 0, stride = p->column_stride; stride != 1 && i < columns; i++)
            to[i] = source[i * stride];
        for (int32_t i = columns; i < p->packing.panel; i++)
            to[i] = 0;
    }
    return to;
}

static inline void nw_pack_matrix(const nw_pack_params *p, float *to, const float *from) {
    const nw_packing *shape = &p->packing;
    for (int32_t first = 0, end; first < shape->columns; first = end) {
        end = nw_block_end(shape, first);
        for (nw_range rows = {0, 0}; rows.end < shape->depth; rows.begin = rows.end) {
            rows.end += nw_min(shape->depth_block, shape->depth - rows.begin);
            for (int32_t column = first; column < end; column += shape->panel)
                to = nw_pack_panel(p, to, from + (ptrdiff_t)column * p->column_stride, rows,
                                   nw_min(shape->panel, end - column));
        }
    }
}

/* An item is a matrix. */
static inline int nw_pack(const nw_pack_params *p, const nw_call *call) {
    for (int32_t item = call->begin; item < call->end; item++)
        nw_pack_matrix(p, (float *)call->out[0] + item * nw_packed_size(&p->packing),
                       (const float *)call->in[0] +
                           nw_offset_at(&p->matrices, p->matrices.rank, &p->matrix_strides, item));
    return NW_DONE;
}

#endif
