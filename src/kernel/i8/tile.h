/* The inner loop of every 8-bit product: a few rows by a few vectors, summed in registers. */
#ifndef NW_KERNEL_I8_TILE_H
#define NW_KERNEL_I8_TILE_H

#include "kernel/i8/finish.h"

/* sums = bias + data * weights. A row's start is added to its sums where the data has two parts.
 * Under NW_READS_LINES it is where the row begins instead, and the row is runs a pitch apart. */
typedef struct {
    uint8_t *staged; /* Lines, or [row][part][pitch] as nw_stage_rows() leaves it. */
    const uint32_t *starts;
    const uint8_t *weights;
    const nw_panel_terms *terms;
    uint32_t *sums;
    ptrdiff_t pitch, sums_pitch;
    ptrdiff_t depth, run; /* Multiples of four. */
} nw_dot_tile;

static NW_INLINE void nw_add_line_products(nw_ivec sums[][4], const nw_dot_tile *tile,
                                           ptrdiff_t row, const uint8_t *weights, const int rows,
                                           const int vectors) {
    const ptrdiff_t depth = tile->depth, run = tile->run, gap = tile->pitch - run;
    const uint8_t *data = tile->staged, *last = weights + depth * NW_I8_PANEL;
    ptrdiff_t places[NW_DOT_ROWS];
    NW_UNROLL
    for (int r = 0; r < rows; r++)
        places[r] = tile->starts[row + r];
    const uint8_t *end = data + run;
    do {
        nw_quads w[4];
        NW_UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++)
            w[v] = quads_of_weights(ivec_load_weights(weights, depth, v));
        NW_UNROLL
        for (int r = 0; r < rows; r++) {
            nw_quads x = quads_of_data(ivec_load_splat(data + places[r]));
            NW_UNROLL
            for (int v = 0; v < vectors; v++)
                sums[r][v] = ivec_dot4(sums[r][v], x, w[v]);
        }
        weights += NW_I8_CHUNK;
        if ((data += 4) == end) {
            data += gap;
            end = data + run;
        }
    } while (weights < last);
}

/* `rows` and `vectors` are constants wherever this is inlined. */
static NW_INLINE void nw_dot_tile_of(const nw_dot_tile *tile, ptrdiff_t row, size_t column,
                                     const int rows, const int vectors) {
    const nw_panel_terms *terms = tile->terms + column / NW_I8_PANEL;
    nw_ivec sums[NW_DOT_ROWS][4];
    NW_UNROLL
    for (int v = 0; v < vectors; v++) {
        size_t at = column % NW_I8_PANEL + (size_t)v * NW_INT_LANES;
        nw_ivec bias =
            ivec_load(&terms[at / NW_I8_PANEL].biases[NW_QUAD_PARTS - 1][at % NW_I8_PANEL]);
        NW_UNROLL
        for (int r = 0; r < rows; r++)
            sums[r][v] = NW_QUAD_PARTS > 1 ? bias + ivec_load_splat(tile->starts + row + r) : bias;
    }

    const ptrdiff_t panel_bytes = tile->depth * NW_I8_PANEL;
    const uint8_t *weights =
        tile->weights + (ptrdiff_t)(column / NW_I8_PANEL) * panel_bytes + column % NW_I8_PANEL * 4;
    if (NW_READS_LINES) {
        nw_add_line_products(sums, tile, row, weights, rows, vectors);
    } else {
        const uint8_t *data = tile->staged + row * NW_QUAD_PARTS * tile->pitch;
        nw_add_products(sums, (nw_factors){data, weights, tile->pitch, tile->depth}, rows, vectors);
    }

    const ptrdiff_t sums_pitch = tile->sums_pitch;
    uint32_t *to = tile->sums + row * sums_pitch + column;
    NW_UNROLL
    for (ptrdiff_t r = 0; r < rows; r++) {
        NW_UNROLL
        for (ptrdiff_t v = 0; v < vectors; v++)
            ivec_store(to + r * sums_pitch + v * NW_INT_LANES, sums[r][v]);
    }
}

/* Tiles of one height across the columns, `most` vectors wide while that many remain. */
static NW_INLINE void nw_dot_band(const nw_dot_tile *tile, ptrdiff_t row, size_t columns,
                                  const int rows, const int most) {
    size_t column = 0;
    for (; column + (size_t)(most - 1) * NW_INT_LANES < columns;
         column += (size_t)most * NW_INT_LANES)
        nw_dot_tile_of(tile, row, column, rows, most);
    for (; column < columns; column += NW_INT_LANES)
        nw_dot_tile_of(tile, row, column, rows, 1);
}

static inline void nw_dot_block(const nw_dot_tile *tile, int32_t rows, int32_t columns) {
    ptrdiff_t row = 0;
    for (; row + NW_DOT_ROWS <= rows; row += NW_DOT_ROWS)
        nw_dot_band(tile, row, (size_t)columns, NW_DOT_ROWS, NW_DOT_VECTORS);
    for (; NW_DOT_ROWS > 4 && row + 4 <= rows; row += 4)
        nw_dot_band(tile, row, (size_t)columns, 4, NW_DOT_VECTORS);
    for (; row < rows; row++)
        nw_dot_band(tile, row, (size_t)columns, 1, 4);
}

#endif
