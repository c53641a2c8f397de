/* The loops that are the same on all processors without vectors. */
#ifndef NW_KERNEL_SIMD_LEAN_SCALAR_H
#define NW_KERNEL_SIMD_LEAN_SCALAR_H

#include "kernel/simd/lean/operands.h"

#include <string.h>

static inline uint32_t nw_load_word(const void *from) {
    uint32_t word;
    memcpy(&word, from, sizeof word);
    return word;
}

static inline void nw_store_word(void *to, uint32_t word) { memcpy(to, &word, sizeof word); }

static inline void nw_flip_bytes(uint8_t *to, const uint8_t *from, int32_t count, int32_t flip) {
    for (; count >= 4; count -= 4, to += 4, from += 4)
        nw_store_word(to, nw_load_word(from) ^ (uint32_t)flip * 0x01010101U);
    for (; count > 0; count--)
        *to++ = (uint8_t)(*from++ ^ flip);
}

static inline void nw_set_bytes(uint8_t *to, int32_t byte, int32_t count) {
    memset(to, byte, (size_t)count);
}

/* Rounds down, as nw_shift_right() does. */
static inline int32_t nw_shift_word(int32_t x, int32_t bits) {
    return x < 0 ? ~(~x >> bits) : x >> bits;
}

/* For any fraction but INT32_MIN. */
static inline int32_t nw_multiply_high(uint32_t x, int32_t fraction) {
    return (int32_t)nw_shift_right((int64_t)(int32_t)x * fraction + (1 << 30), 31);
}

/* nw_rescale_twice() in 32 bits. */
static inline int32_t nw_rescale_word(uint32_t x, int32_t fraction, int32_t shift) {
    if (shift >= 0)
        return nw_multiply_high(x << shift, fraction);
    int32_t high = nw_multiply_high(x, fraction);
    int32_t doubled = nw_shift_word(high - (high < 0), ~shift);
    return doubled - nw_shift_word(doubled, 1);
}

static inline void nw_narrow_twice(const nw_lean_block *block, const nw_byte_range *range) {
    const nw_lean_block b = *block;
    const int32_t low = range->low - range->zero_point, high = range->high - range->zero_point;
    const int32_t zero_point = range->zero_point - range->flip;
    for (ptrdiff_t c = 0; c < b.columns; c++) {
        const int32_t fraction = b.fractions[c], shift = (int32_t)b.shifts[c];
        for (ptrdiff_t row = 0; row < b.rows; row++) {
            int32_t x = nw_rescale_word(b.sums[row * b.columns + c], fraction, shift);
            b.out[row * b.out_pitch + c] = (uint8_t)(nw_min(nw_max(x, low), high) + zero_point);
        }
    }
}

/* Adds an operand, at the common scale and times a sign, to the sums. */
static inline void nw_add_operand(const nw_binary_i8_params *p, int operand, const uint8_t *from,
                                  int32_t count, uint32_t *sums) {
    const uint32_t flip = (uint32_t)p->flip, zero_point = (uint32_t)p->zero_points[operand];
    const uint32_t sign = operand == 1 && p->function == NW_FN_SUBTRACT ? UINT32_MAX : 1;
    const nw_multiplier by = p->operand_multipliers[operand];
    const int32_t headroom = p->headroom;
    /* The operand of the larger scale is only halved, which drops no bit. */
    if (headroom > 0 && by.fraction == 1 << 30 && by.shift == 0) {
        for (int32_t i = 0; i < count; i++)
            sums[i] += ((from[i] ^ flip) - zero_point) * (sign << (headroom - 1));
        return;
    }
    for (int32_t i = 0; i < count; i++)
        sums[i] += sign * (uint32_t)nw_rescale_word(((from[i] ^ flip) - zero_point) << headroom,
                                                    by.fraction, by.shift);
}

static inline void nw_combine_run(const nw_binary_i8_params *p, const uint8_t *a, const uint8_t *b,
                                  int32_t count, uint32_t *sums) {
    if (p->function == NW_FN_MULTIPLY) {
        const int32_t flip = p->flip, a_zero = p->zero_points[0], b_zero = p->zero_points[1];
        for (int32_t i = 0; i < count; i++)
            sums[i] = (uint32_t)(((a[i] ^ flip) - a_zero) * ((b[i] ^ flip) - b_zero));
        return;
    }
    for (int32_t i = 0; i < count; i++)
        sums[i] = 0;
    nw_add_operand(p, 0, a, count, sums);
    nw_add_operand(p, 1, b, count, sums);
}

#endif
