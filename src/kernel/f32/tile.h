/* The inner loop of every matrix product: a few rows by a few vectors, summed in registers. */
#ifndef NW_KERNEL_F32_TILE_H
#define NW_KERNEL_F32_TILE_H

#include "kernel/f32/params.h"
#include "kernel/f32/vector.h"

/* A stretch of the depth over which each row's data is dense: in a convolution, one tap. */
typedef struct {
    const float *rows[NW_TILE_ROWS];
    ptrdiff_t length;
} nw_segment;

/* out = clamp(bias + data * weights + addend). */
typedef struct {
    const nw_segment *segments;
    int32_t segment_count;
    const int32_t
        *offsets; /* In a scattered tile, where each element of the depth lies in a row. */
    const float *weights;
    ptrdiff_t panel_stride;
    const float *bias, *addend; /* Either may be NULL. The addend may be the output. */
    float *out;
    ptrdiff_t addend_pitch, out_pitch;
    nw_bounds bounds;
    uintptr_t ahead, ahead_step; /* The next block of weights, fetched a little at each step. */
} nw_tile;

/* A single row has too few sums to keep the multipliers busy, unless it takes this many vectors. */
#define NW_ROW_VECTORS (NW_TILE_VECTORS > 1 ? 8 : 6)

#ifdef NW_FMA_BY_NUMBER
#define NW_MULTIPLY_ADD(number, x, sum) NW_FMA_BY_NUMBER(number, x, sum)
#else
#define NW_MULTIPLY_ADD(number, x, sum) vec_fma(vec_splat(number), x, sum)
#endif

/* The last three are constants wherever this is inlined. */
static NW_INLINE void nw_tile_of(nw_tile *tile, ptrdiff_t column, int32_t columns, const int rows,
                                 const int vectors, const int scattered) {
    const int32_t in_last = columns - (vectors - 1) * NW_LANES;
    nw_vec sums[NW_TILE_ROWS][NW_ROW_VECTORS];
    NW_UNROLL
    for (int v = 0; v < vectors; v++) {
        nw_vec bias = vec_splat(0);
        if (tile->bias)
            bias = vec_load_some(tile->bias + column + (ptrdiff_t)v * NW_LANES,
                                 v < vectors - 1 ? NW_LANES : in_last, bias);
        NW_UNROLL
        for (int r = 0; r < rows; r++)
            sums[r][v] = bias;
    }

    /* The output's cache lines arrive while the sums are made. */
    NW_UNROLL
    for (int r = 0; r < rows; r++) {
        NW_UNROLL
        for (ptrdiff_t v = 0; v < vectors; v += NW_PANEL / NW_LANES)
            nw_prefetch((uintptr_t)(tile->out + column + r * tile->out_pitch + v * NW_LANES));
    }

    const ptrdiff_t panel_stride = tile->panel_stride;
    const float *weights = tile->weights + column / NW_PANEL * panel_stride + column % NW_PANEL;
    const ptrdiff_t pitch = nw_packed_width(NW_PANEL, nw_min(columns, NW_PANEL));
    const uintptr_t ahead_step = tile->ahead_step;
    const int32_t *offsets = tile->offsets;
    uintptr_t ahead = tile->ahead;
    for (const nw_segment *s = tile->segments; s < tile->segments + tile->segment_count; s++) {
        for (ptrdiff_t k = 0; k < s->length; k++, weights += pitch, ahead += ahead_step) {
            nw_vec w[NW_ROW_VECTORS];
            NW_UNROLL
            for (int v = 0; v < vectors; v++)
                w[v] = vec_load(weights + v * NW_LANES / NW_PANEL * panel_stride +
                                v * NW_LANES % NW_PANEL);
            nw_prefetch(ahead);
            const ptrdiff_t at = scattered ? offsets[k] : k;
            NW_UNROLL
            for (int r = 0; r < rows; r++) {
                const float x = s->rows[r][at];
                NW_UNROLL
                for (int v = 0; v < vectors; v++)
                    sums[r][v] = NW_MULTIPLY_ADD(x, w[v], sums[r][v]);
            }
        }
    }
    tile->ahead = ahead;

    const nw_bounds bounds = tile->bounds;
    const ptrdiff_t addend_pitch = tile->addend_pitch, out_pitch = tile->out_pitch;
    const float *addend = tile->addend;
    float *out = tile->out + column;
    if (addend) {
        NW_UNROLL
        for (int r = 0; r < rows; r++) {
            NW_UNROLL
            for (int v = 0; v < vectors; v++) {
                const float *from = addend + column + r * addend_pitch + (ptrdiff_t)v * NW_LANES;
                int32_t count = v < vectors - 1 ? NW_LANES : in_last;
                sums[r][v] = vec_add(sums[r][v], vec_load_some(from, count, vec_splat(0)));
            }
        }
    }
    NW_UNROLL
    for (int r = 0; r < rows; r++) {
        NW_UNROLL
        for (int v = 0; v < vectors; v++)
            vec_store_some(out + r * out_pitch + (ptrdiff_t)v * NW_LANES,
                           v < vectors - 1 ? NW_LANES : in_last,
                           vec_clamp(sums[r][v], bounds.low, bounds.high));
    }
}

static NW_INLINE void nw_tiles_of(nw_tile *tile, int32_t columns, const int rows,
                                  const int scattered) {
    /* The commonest tiles get a loop with no masks. */
    const int widest = rows == 1 && !scattered ? NW_ROW_VECTORS
                       : rows == NW_TILE_ROWS  ? NW_TILE_VECTORS
                                               : 0;
    int32_t column = 0;
    for (; widest > 0 && columns - column >= widest * NW_LANES; column += widest * NW_LANES)
        nw_tile_of(tile, column, widest * NW_LANES, rows, widest, scattered);
    /* The rarest are kept narrow to save code, where a tile need not be a whole panel. */
    const int most =
        scattered && rows < 4 && NW_PANEL > 8 ? nw_min(2, NW_TILE_VECTORS) : NW_TILE_VECTORS;
    for (; column < columns; column += most * NW_LANES) {
        int32_t rest = columns - column;
        if (rest > (most - 1) * NW_LANES)
            nw_tile_of(tile, column, rest, rows, most, scattered);
        else if (most > 3 && rest > 2 * NW_LANES)
            nw_tile_of(tile, column, rest, rows, nw_min(3, most), scattered);
        else if (most > 2 && rest > NW_LANES)
            nw_tile_of(tile, column, rest, rows, 2, scattered);
        else
            nw_tile_of(tile, column, rest, rows, 1, scattered);
    }
}

static NW_INLINE void nw_band_of(nw_tile *tile, int32_t rows, int32_t columns,
                                 const int scattered) {
    switch (rows) {
    case 1: nw_tiles_of(tile, columns, 1, scattered); break;
    case 2: nw_tiles_of(tile, columns, 2, scattered); break;
    case 3: nw_tiles_of(tile, columns, 3, scattered); break;
    case 4: nw_tiles_of(tile, columns, 4, scattered); break;
    case 5: nw_tiles_of(tile, columns, 5, scattered); break;
    default: nw_tiles_of(tile, columns, NW_TILE_ROWS, scattered); break;
    }
}

/* A band of up to NW_TILE_ROWS rows, across any number of columns. */
static inline void nw_multiply_band(nw_tile *tile, int32_t rows, int32_t columns) {
    nw_band_of(tile, rows, columns, 0);
}

static NW_INLINE void nw_aim_evenly(nw_segment *segment, const float *first, ptrdiff_t pitch,
                                    int32_t rows) {
    NW_UNROLL
    for (int32_t row = 0; row < NW_TILE_ROWS; row++)
        segment->rows[row] = first + (row < rows ? row * pitch : 0);
}

/* Short bands keep the multipliers waiting, so the last few share the shortfall. */
static inline int32_t nw_band_rows(int32_t rows, int32_t bands) {
    int32_t shortfall = bands * NW_TILE_ROWS - rows;
    return NW_TILE_ROWS - (shortfall < bands ? 0 : shortfall / bands);
}

/* Points a tile at one block of packed weights, from this column on, for so many bands to read. */
static inline void nw_aim_at_weights(nw_tile *tile, const nw_packing *packing, const float *weights,
                                     nw_range depth, int32_t column, int32_t bands) {
    int32_t first = column - column % packing->column_block;
    ptrdiff_t width = nw_packed_width(NW_PANEL, nw_block_end(packing, column) - first);
    ptrdiff_t length = depth.end - depth.begin;
    tile->weights = weights + (ptrdiff_t)first * packing->depth + depth.begin * width +
                    (column - first) * length;
    tile->panel_stride = length * NW_PANEL;
    tile->ahead = (uintptr_t)tile->weights + (uintptr_t)(length * width) * sizeof(float);
    /* A single band streams its weights as fast as they come, with no time to fetch others. */
    int32_t tile_bytes = NW_TILE_VECTORS * NW_LANES * (int32_t)sizeof(float);
    tile->ahead_step = bands > 1 ? (uintptr_t)nw_min(nw_divide_up(tile_bytes, bands), 64) : 0;
}

/* A rectangle of a product's output. */
typedef struct {
    nw_range rows, columns;
} nw_patch;

static inline nw_patch nw_patch_of(const nw_split *split, int32_t rows, int32_t columns,
                                   nw_range items) {
    int32_t length = split->by_columns ? columns : rows;
    nw_range range = {items.begin * split->unit,
                      items.end > length / split->unit ? length : items.end * split->unit};
    return split->by_columns ? (nw_patch){{0, rows}, range} : (nw_patch){range, {0, columns}};
}

/* The first of the fewest blocks, nearly equal and in whole bands, that cover the rows. */
static inline int32_t nw_next_block(int32_t rows, int32_t most) {
    if (rows <= most)
        return rows;
    return nw_divide_up(nw_divide_up(rows, nw_divide_up(rows, most)), NW_TILE_ROWS) * NW_TILE_ROWS;
}

#endif
