/* From sums to the elements of the output. */
#ifndef NW_KERNEL_LEAN_FINISH_H
#define NW_KERNEL_LEAN_FINISH_H

#include "kernel/simd/lean.h"

#include <string.h>

/* The columns that a kernel with one multiplier finishes at once. */
#define NW_LEAN_WIDTH 16

/* nw_rescale_as_float(), for what a byte can hold. The roundings to 24 bits then move a result by
 * less than 2^-13, so they matter only beside a tie. */
static inline int32_t nw_rescale_byte_as_float(int32_t x, nw_multiplier by) {
    enum { SPARE_BITS = 12, LARGEST = 512 };
    int32_t bits = 31 - by.shift - SPARE_BITS;
    if (bits >= 0) {
        int64_t fine = nw_shift_right((int64_t)x * by.fraction, bits) + (1 << (SPARE_BITS - 1));
        int64_t whole = nw_shift_right(fine, SPARE_BITS);
        if (((uint64_t)(fine + 1) & ((1 << SPARE_BITS) - 2)) != 0 && whole > -LARGEST &&
            whole < LARGEST)
            return (int32_t)whole;
    }
    int64_t exact = nw_rescale_as_float(x, by);
    return exact < -LARGEST ? -LARGEST : exact > LARGEST ? LARGEST : (int32_t)exact;
}

static inline void nw_narrow_as_float(const nw_lean_block *block, const nw_byte_range *range) {
    for (ptrdiff_t row = 0; row < block->rows; row++) {
        for (ptrdiff_t c = 0; c < block->columns; c++) {
            nw_multiplier by = {block->fractions[c], (int32_t)block->shifts[c]};
            int32_t x =
                nw_rescale_byte_as_float((int32_t)block->sums[row * block->columns + c], by);
            block->out[row * block->out_pitch + c] =
                (uint8_t)(nw_min(nw_max(x + range->zero_point, range->low), range->high) ^
                          range->flip);
        }
    }
}

/* The block's `out` is the output's start, and its first sum goes to the element `at`. */
static inline void nw_finish_lean(const nw_finish *finish, nw_lean_block block, ptrdiff_t at) {
    block.out += finish->scaling == NW_SCALE_NOT ? at * 4 : at;
    switch (finish->scaling) {
    case NW_SCALE_TWICE: nw_narrow_twice(&block, &finish->range); break;
    case NW_SCALE_RECTIFIED: nw_narrow_rectified(&block, &finish->range); break;
    case NW_SCALE_AS_FLOAT: nw_narrow_as_float(&block, &finish->range); break;
    default:
        for (ptrdiff_t row = 0; row < block.rows; row++)
            memcpy(block.out + row * block.out_pitch * 4, block.sums + row * block.columns,
                   (size_t)block.columns * 4);
        break;
    }
}

/* A product's third operand. */
typedef struct {
    const uint32_t *biases;
    const int32_t *fractions;
    const int8_t *shifts, *zero_points;
} nw_lean_terms;

static inline nw_lean_terms nw_lean_terms_of(const nw_call *call, ptrdiff_t filters) {
    const int8_t *bytes = call->in[2];
    return (nw_lean_terms){(const void *)(bytes + NW_LEAN_BIASES * filters),
                           (const void *)(bytes + NW_LEAN_FRACTIONS * filters),
                           bytes + NW_LEAN_SHIFTS * filters, bytes + NW_LEAN_ZERO_POINTS * filters};
}

/* The terms of a kernel with one multiplier. */
typedef struct {
    int32_t fractions[NW_LEAN_WIDTH];
    int8_t shifts[NW_LEAN_WIDTH];
} nw_even_terms;

static inline void nw_spread_terms(nw_even_terms *terms, nw_multiplier by) {
    for (int i = 0; i < NW_LEAN_WIDTH; i++)
        terms->fractions[i] = by.fraction;
    memset(terms->shifts, by.shift, sizeof terms->shifts);
}

/* Sums that become neighbours in the output. */
static inline void nw_finish_evenly(const nw_finish *finish, const nw_even_terms *terms,
                                    const uint32_t *sums, int32_t count, void *out, ptrdiff_t at) {
    for (int32_t done = 0; done < count;) {
        int32_t columns = nw_min(count - done, NW_LEAN_WIDTH), rows = (count - done) / columns;
        nw_finish_lean(finish,
                       (nw_lean_block){sums + done, rows, columns, terms->fractions, terms->shifts,
                                       out, columns},
                       at + done);
        done += rows * columns;
    }
}

#endif
