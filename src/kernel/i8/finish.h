/* From sums to the elements of the output. */
#ifndef NW_KERNEL_I8_FINISH_H
#define NW_KERNEL_I8_FINISH_H

#include "kernel/i8/params.h"
#include "kernel/simd/integer.h"

#include <string.h>

static inline nw_multipliers nw_splat_multiplier(nw_multiplier by) {
    return (nw_multipliers){ivec_splat((uint32_t)by.fraction), ivec_splat((uint32_t)by.shift)};
}

static NW_INLINE nw_ivec ivec_rescale_in_float(nw_ivec x, nw_multipliers by) {
    return ivec_rescale_as_float(x, by.fraction, by.shift);
}

typedef nw_ivec nw_rescaler(nw_ivec x, nw_multipliers by);

/* Rows of sums, and their place in the output. The pitches count elements. */
typedef struct {
    const uint32_t *sums;
    ptrdiff_t pitch;
    void *out;
    ptrdiff_t out_pitch;
    int32_t rows, columns;
    const nw_panel_terms *terms;
    size_t first; /* The column of the terms that is the first here. */
} nw_sum_block;

static NW_INLINE nw_multipliers nw_multipliers_at(const nw_sum_block *block, ptrdiff_t column) {
    size_t at = block->first + (size_t)column;
    const nw_panel_terms *terms = block->terms + at / NW_I8_PANEL;
    return (nw_multipliers){ivec_load(terms->fractions + at % NW_I8_PANEL),
                            ivec_load(terms->shifts + at % NW_I8_PANEL)};
}

/* Narrowing takes four vectors: from four rows while they last, and then from one. `rescale` is a
 * constant wherever this is inlined. */
static NW_INLINE void nw_finish_bytes(nw_sum_block block, nw_byte_range range,
                                      nw_rescaler *rescale) {
    const ptrdiff_t tall = block.rows & ~3;
    uint8_t *out = (uint8_t *)block.out;
    nw_ivec x[4];
    for (int32_t c = 0; c < block.columns && tall > 0; c += NW_INT_LANES) {
        const nw_multipliers by = nw_multipliers_at(&block, c);
        const int32_t count = nw_min(block.columns - c, NW_INT_LANES);
        for (ptrdiff_t row = 0; row < tall; row += 4) {
            NW_UNROLL
            for (int i = 0; i < 4; i++)
                x[i] = rescale(ivec_load(block.sums + (row + i) * block.pitch + c), by);
            ivec_store_bytes(out + row * block.out_pitch + c, block.out_pitch, x, 4, count, range);
        }
    }
    for (ptrdiff_t row = tall; row < block.rows; row++) {
        const uint32_t *sums = block.sums + row * block.pitch;
        uint8_t *to = out + row * block.out_pitch;
        int32_t c = 0;
        for (; c + 4 * NW_INT_LANES <= block.columns; c += 4 * NW_INT_LANES) {
            NW_UNROLL
            for (ptrdiff_t i = 0; i < 4; i++)
                x[i] = rescale(ivec_load(sums + c + i * NW_INT_LANES),
                               nw_multipliers_at(&block, c + i * NW_INT_LANES));
            ivec_store_bytes(to + c, NW_INT_LANES, x, 4, NW_INT_LANES, range);
        }
        for (; c < block.columns; c += NW_INT_LANES) {
            x[0] = x[1] = x[2] = x[3] = rescale(ivec_load(sums + c), nw_multipliers_at(&block, c));
            ivec_store_bytes(to + c, 0, x, 1, nw_min(block.columns - c, NW_INT_LANES), range);
        }
    }
}

static inline void nw_finish_block(const nw_finish *finish, const nw_sum_block *block) {
    switch (finish->scaling) {
    case NW_SCALE_TWICE: nw_finish_bytes(*block, finish->range, ivec_rescale_twice); break;
    case NW_SCALE_RECTIFIED: nw_finish_bytes(*block, finish->range, ivec_rescale_rectified); break;
    case NW_SCALE_AS_FLOAT: nw_finish_bytes(*block, finish->range, ivec_rescale_in_float); break;
    default:
        for (ptrdiff_t row = 0; row < block->rows; row++)
            memcpy((uint32_t *)block->out + row * block->out_pitch,
                   block->sums + row * block->pitch, (size_t)block->columns * sizeof(uint32_t));
        break;
    }
}

/* For a kernel with one multiplier, and blocks that are one vector wide. */
static inline void nw_spread_multiplier(nw_panel_terms *terms, nw_multiplier by) {
    nw_multipliers lanes = nw_splat_multiplier(by);
    ivec_store(terms->fractions, lanes.fraction);
    ivec_store(terms->shifts, lanes.shift);
}

static inline void *nw_output_at(const nw_finish *finish, void *out, ptrdiff_t index) {
    return (uint8_t *)out + index * (finish->scaling == NW_SCALE_NOT ? 4 : 1);
}

#endif
