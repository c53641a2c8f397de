/* From sums to the elements of the output, a vector of columns down a block of rows. */
#ifndef NW_KERNEL_I8_FINISH_H
#define NW_KERNEL_I8_FINISH_H

#include "kernel/i8/params.h"
#include "kernel/simd/integer.h"

#include <string.h>

#define NW_VECTOR_BYTES ((ptrdiff_t)sizeof(nw_ivec))

static inline nw_ivec ivec_load(const void *from) {
    nw_ivec x;
    memcpy(&x, from, sizeof x);
    return x;
}

static inline void ivec_store(void *to, nw_ivec x) { memcpy(to, &x, sizeof x); }

/* All ones where x is negative. */
static inline nw_ivec ivec_sign(nw_ivec x) { return ivec_shift_right(x, ivec_splat(31)); }

/* An nw_multiplier for each lane. */
typedef struct {
    nw_ivec fraction, shift;
} nw_multipliers;

static inline nw_multipliers nw_splat_multiplier(nw_multiplier by) {
    return (nw_multipliers){ivec_splat((uint32_t)by.fraction), ivec_splat((uint32_t)by.shift)};
}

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

/* `count` columns of sums, and their place in the output. The pitches count elements. */
typedef struct {
    const uint32_t *sums;
    ptrdiff_t pitch;
    void *out;
    ptrdiff_t out_pitch;
    int32_t rows, count;
} nw_sum_block;

typedef nw_ivec nw_rescaler(nw_ivec x, nw_multipliers by);

static NW_INLINE nw_ivec ivec_rescale_in_float(nw_ivec x, nw_multipliers by) {
    return ivec_rescale_as_float(x, by.fraction, by.shift);
}

/* `rescale` is a constant wherever this is inlined. */
static NW_INLINE void nw_finish_bytes(nw_sum_block block, nw_multipliers by, nw_byte_range range,
                                      nw_rescaler *rescale) {
    ptrdiff_t row = 0;
    uint8_t *out = block.out;
    for (; row + 4 <= block.rows; row += 4) {
        nw_ivec x[4];
        NW_UNROLL
        for (int r = 0; r < 4; r++)
            x[r] = rescale(ivec_load(block.sums + (row + r) * block.pitch), by);
        ivec_store_bytes(out + row * block.out_pitch, block.out_pitch, x, 4, block.count, range);
    }
    for (; row < block.rows; row++) {
        nw_ivec x = rescale(ivec_load(block.sums + row * block.pitch), by);
        ivec_store_bytes(out + row * block.out_pitch, 0, (nw_ivec[]){x, x, x, x}, 1, block.count,
                         range);
    }
}

static inline void nw_finish_block(const nw_finish *finish, const nw_sum_block *block,
                                   const nw_multipliers *by) {
    (void)by;
    switch (finish->scaling) {
    case NW_SCALE_TWICE: nw_finish_bytes(*block, *by, finish->range, ivec_rescale_twice); break;
    case NW_SCALE_RECTIFIED:
        nw_finish_bytes(*block, *by, finish->range, ivec_rescale_rectified);
        break;
    case NW_SCALE_AS_FLOAT:
        nw_finish_bytes(*block, *by, finish->range, ivec_rescale_in_float);
        break;
    default:
        for (ptrdiff_t row = 0; row < block->rows; row++)
            memcpy((uint32_t *)block->out + row * block->out_pitch,
                   block->sums + row * block->pitch, (size_t)block->count * sizeof(uint32_t));
        break;
    }
}

/* With the multipliers of a product's columns from `column` on. */
static NW_INLINE void nw_finish_columns(const nw_finish *finish, nw_sum_block block,
                                        const nw_panel_terms *terms, size_t column) {
    terms += column / NW_I8_PANEL;
    nw_multipliers by = {ivec_load(terms->fractions + column % NW_I8_PANEL),
                         ivec_load(terms->shifts + column % NW_I8_PANEL)};
    nw_finish_block(finish, &block, &by);
}

static inline void *nw_output_at(const nw_finish *finish, void *out, ptrdiff_t index) {
    return (uint8_t *)out + index * (finish->scaling == NW_SCALE_NOT ? 4 : 1);
}

#endif
