/* Sigmoid and tanh of int16, to the bit as gemmlowp has them. A table would take 128 KB. */
#ifndef NW_KERNEL_GENERIC_SQUASH_H
#define NW_KERNEL_GENERIC_SQUASH_H

#include "kernel/fixed.h"

typedef struct {
    int32_t is_tanh, whole_bits;
} nw_squash_params;

static inline int32_t nw_q15_times(int32_t a, int32_t b) { return nw_high_multiply(a, b, 15); }

/* exp(-size), where the size is positive, and has its point before bit `point`. A series around
 * -1/8 gives the part within a quarter, and each higher bit is then a constant factor. */
static inline int32_t nw_q15_decay(int32_t size, int32_t point) {
    static const int16_t factors[] = {25520, 19875, 12055, 4435, 600, 11};
    int32_t quarters = (size - 1) >> (point - 2);
    int32_t x = 4096 - ((size - (quarters << (point - 2))) << (15 - point));
    int32_t square = nw_q15_times(x, x);
    int32_t tail = (int32_t)nw_rounding_shift(nw_q15_times(square, square), 2);
    tail = nw_q15_times(tail + nw_q15_times(square, x), 10923) + square;
    x += (int32_t)nw_rounding_shift(tail, 1);
    int32_t result = nw_min(28918 + nw_q15_times(28918, x), INT16_MAX);
    for (int bit = 0; bit < 6; bit++)
        result = quarters >> bit & 1 ? nw_q15_times(result, factors[bit]) : result;
    return quarters >> 6 ? 0 : result;
}

/* 2 / (1 + x) with 13 bits of fraction, by Newton's steps from 48/17 - 32/17 of half the divisor.
 */
static inline int32_t nw_q15_two_over_one_plus(int32_t x) {
    int32_t half = x / 2 + 16384;
    int32_t guess = 23130 + nw_q15_times(half, -15420);
    for (int step = 0; step < 3; step++)
        guess += 4 * nw_q15_times(guess, 8192 - nw_q15_times(half, guess));
    return guess;
}

static inline int32_t nw_squashed(const nw_squash_params *p, int32_t x) {
    if (x == 0)
        return p->is_tanh ? 0 : 16384;
    int32_t point = 15 - p->whole_bits - p->is_tanh;
    int32_t ratio = nw_q15_two_over_one_plus(nw_q15_decay(x < 0 ? -x : x, point));
    int32_t upper = nw_min(p->is_tanh ? 4 * (ratio - 8192) : 2 * ratio, INT16_MAX);
    return x > 0 ? upper : (p->is_tanh ? 0 : INT16_MAX) - upper;
}

/* An item is an element. */
static inline int nw_squash_i16(const nw_squash_params *p, const nw_call *call) {
    const int16_t *x = call->in[0];
    int16_t *y = call->out[0];
    for (int32_t i = call->begin; i < call->end; i++)
        y[i] = (int16_t)nw_squashed(p, x[i]);
    return NW_DONE;
}

#endif
