/* Fixed-point arithmetic, to the bit as TensorFlow Lite and onnxruntime do it, in integers alone.
 */
#ifndef NW_KERNEL_FIXED_H
#define NW_KERNEL_FIXED_H

#include "kernel/contract.h"

/* The real number fraction * 2^(shift - 31), with a shift from -31 to 30. */
typedef struct {
    int32_t fraction, shift;
} nw_multiplier;

/* How an integer times a multiplier becomes an integer. */
typedef enum {
    NW_UNSCALED,      /* There is no multiplier. */
    NW_ROUND_TWICE,   /* TensorFlow Lite's way with 32 bits: nw_rescale_twice(). */
    NW_ROUND_WIDE,    /* And with 64 bits: nw_rescale_wide(). */
    NW_ROUND_AS_FLOAT /* ONNX's: multiplied in float32, then to the nearest, with ties to even. */
} nw_rounding;

/* How a sum becomes an element of the output: it is rescaled, moved, and then clamped. */
typedef struct {
    nw_dtype dtype;
    nw_rounding rounding;
    int32_t zero_point, low, high;
} nw_requantization;

/* What an integer product knows of each output channel. */
typedef struct {
    nw_multiplier multiplier;
    int32_t zero_point; /* Of its weights. */
} nw_filter;

/* The sum or difference of two operands, each first brought to a common scale as
 * rescale_twice((x - zero_point) << headroom, its multiplier), or the product of the two
 * x - zero_point. PReLU is that product where the first is negative, and elsewhere the first alone,
 * by its own multiplier. */
typedef struct {
    int32_t zero_points[2];
    int32_t headroom;
    nw_multiplier operand_multipliers[2], multiplier;
    nw_requantization output;
} nw_integer_arithmetic;

/* Rounds down. C leaves the shift of a negative number to the compiler. */
static inline int64_t nw_shift_right(int64_t x, int32_t bits) {
    return x < 0 ? ~(~x >> bits) : x >> bits;
}

static inline int64_t nw_shift_left(int64_t x, int32_t bits) {
    return (int64_t)((uint64_t)x << bits);
}

/* x / 2^bits, with ties away from zero. */
static inline int64_t nw_rounding_shift(int64_t x, int32_t bits) {
    uint64_t mask = ((uint64_t)1 << bits) - 1;
    return nw_shift_right(x, bits) + (((uint64_t)x & mask) > (mask >> 1) + (x < 0));
}

/* The product of two numbers with 15 or 31 bits of fraction. Ties go up, and -1 * -1 saturates. */
static inline int32_t nw_high_multiply(int32_t a, int32_t b, int32_t bits) {
    int64_t one = (int64_t)1 << bits;
    int64_t product = nw_shift_right((int64_t)a * b + one / 2, bits);
    return (int32_t)(product - (product == one));
}

static inline int32_t nw_rescale_twice(int32_t x, nw_multiplier by) {
    int32_t raised = (int32_t)nw_shift_left(x, nw_max(by.shift, 0));
    return (int32_t)nw_rounding_shift(nw_high_multiply(raised, by.fraction, 31),
                                      nw_max(-by.shift, 0));
}

/* It keeps 15 bits of the fraction, so that x may have 48. */
static inline int32_t nw_rescale_wide(int64_t x, nw_multiplier by) {
    int64_t fraction = by.fraction < 0x7FFF0000 ? nw_shift_right(by.fraction + 0x8000, 16) : 0x7FFF;
    int32_t bits = nw_max(15 - by.shift, 1);
    uint64_t product = (uint64_t)x * (uint64_t)fraction + ((uint64_t)1 << (bits - 1));
    return (int32_t)nw_shift_right((int64_t)product, bits);
}

static inline int32_t nw_bit_length(uint64_t x) {
    int32_t length = 0;
    for (int32_t step = 32; step > 0; step /= 2)
        length += x >> length >> step ? step : 0;
    return length + (x != 0);
}

/* The nearest multiple of 2^bits, with ties to the even one. */
static inline uint64_t nw_round_to_even(uint64_t x, int32_t bits) {
    if (bits <= 0)
        return x;
    return (x + ((uint64_t)1 << (bits - 1)) - 1 + (x >> bits & 1)) >> bits << bits;
}

/* For a multiplier that is a positive float32, whose 24 bits x and the product are rounded to. */
static inline int64_t nw_rescale_as_float(int32_t x, nw_multiplier by) {
    uint64_t size = (uint64_t)(x < 0 ? -(int64_t)x : x);
    size = nw_round_to_even(size, nw_bit_length(size) - 24) * (uint64_t)by.fraction;
    size = nw_round_to_even(size, nw_bit_length(size) - 24);
    size = nw_round_to_even(size, 31 - by.shift) >> (31 - by.shift);
    return x < 0 ? -(int64_t)size : (int64_t)size;
}

/* Except for NW_ROUND_WIDE, the sum wraps around to 32 bits first. */
static inline int32_t nw_requantize_sum(const nw_requantization *to, nw_multiplier by,
                                        int64_t sum) {
    (void)by;
    switch (to->rounding) {
    case NW_ROUND_TWICE: sum = nw_rescale_twice((int32_t)sum, by); break;
    case NW_ROUND_WIDE: sum = nw_rescale_wide(sum, by); break;
    case NW_ROUND_AS_FLOAT: sum = nw_rescale_as_float((int32_t)sum, by); break;
    default: sum = (int32_t)sum; break;
    }
    sum += to->zero_point;
    return sum < to->low ? to->low : sum > to->high ? to->high : (int32_t)sum;
}

/* 1 / x for a positive x with `whole_bits` bits before its point. The result has 31 bits of
 * fraction, and is too large by 2^*excess. It takes three of Newton's steps from 48/17 - 32/17 x.
 */
static inline int32_t nw_fixed_reciprocal(int32_t x, int32_t whole_bits, int32_t *excess) {
    int32_t spare = 32 - nw_bit_length((uint32_t)x);
    int32_t half = (int32_t)((uint32_t)nw_shift_left(x, spare) >> 1);
    int32_t guess = 1515870810 + nw_high_multiply(half, -1010580540, 31);
    for (int step = 0; step < 3; step++)
        guess += 4 * nw_high_multiply(guess, (1 << 29) - nw_high_multiply(half, guess, 31), 31);
    *excess = whole_bits - spare;
    return guess >= 1 << 30 ? INT32_MAX : 2 * guess;
}

#endif
