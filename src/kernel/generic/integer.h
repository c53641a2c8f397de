/* The kernels of quantized networks, other than products. */
#ifndef NW_KERNEL_GENERIC_INTEGER_H
#define NW_KERNEL_GENERIC_INTEGER_H

#include "kernel/fixed.h"
#include "kernel/function.h"
#include "kernel/generic/element.h"
#include "kernel/geometry.h"

#include <string.h>

typedef struct {
    int32_t size; /* Of an element of the table, in bytes. */
} nw_lookup_params;

/* The operands are bytes and a table. An item is an element. */
static inline int nw_lookup_any(const nw_lookup_params *p, const nw_call *call) {
    const uint8_t *bytes = call->in[0];
    const uint8_t *table = call->in[1];
    uint8_t *out = call->out[0];
    size_t size = (size_t)p->size;
    if (size == 1) {
        for (int32_t i = call->begin, end = call->end; i < end; i++)
            out[i] = table[bytes[i]];
    } else {
        for (int32_t i = call->begin; i < call->end; i++)
            memcpy(out + (size_t)i * size, table + bytes[i] * size, size);
    }
    return NW_DONE;
}

typedef struct {
    nw_function function;
    nw_dtype dtype; /* Of the operands. */
    nw_integer_arithmetic arithmetic;
    nw_loops loops;
    nw_strides strides[2];
} nw_integer_binary_params;

static inline int32_t nw_combine_centered(const nw_integer_binary_params *p, const int64_t *x) {
    const nw_integer_arithmetic *arithmetic = &p->arithmetic;
    if (p->function == NW_FN_PRELU && x[0] >= 0)
        return nw_requantize_sum(&arithmetic->output, arithmetic->operand_multipliers[0], x[0]);
    int64_t combined = x[0] * x[1];
    if (p->function == NW_FN_ADD || p->function == NW_FN_SUBTRACT) {
        int64_t terms[2];
        for (int i = 0; i < 2; i++)
            terms[i] = nw_rescale_twice((int32_t)nw_shift_left(x[i], arithmetic->headroom),
                                        arithmetic->operand_multipliers[i]);
        combined = p->function == NW_FN_ADD ? terms[0] + terms[1] : terms[0] - terms[1];
    }
    return nw_requantize_sum(&arithmetic->output, arithmetic->multiplier, combined);
}

/* An item is a turn of all the loops but the last. */
static inline int nw_integer_binary_any(const nw_integer_binary_params *p, const nw_call *call) {
    const nw_integer_arithmetic *arithmetic = &p->arithmetic;
    int32_t last = p->loops.rank - 1;
    for (int32_t row = call->begin; row < call->end; row++) {
        ptrdiff_t at[2] = {nw_offset_at(&p->loops, last, &p->strides[0], row),
                           nw_offset_at(&p->loops, last, &p->strides[1], row)};
        ptrdiff_t to = (ptrdiff_t)row * p->loops.sizes[last];
        for (ptrdiff_t column = 0; column < p->loops.sizes[last]; column++) {
            int64_t x[2];
            for (int i = 0; i < 2; i++)
                x[i] = nw_load_integer(p->dtype, call->in[i],
                                       at[i] + column * p->strides[i].of[last]) -
                       arithmetic->zero_points[i];
            nw_store_integer(arithmetic->output.dtype, call->out[0], to + column,
                             nw_combine_centered(p, x));
        }
    }
    return NW_DONE;
}

typedef struct {
    nw_dtype dtype; /* Of the operand. */
    int32_t zero_point;
    nw_multiplier multiplier;
    nw_requantization output;
    nw_lanes lanes;
} nw_integer_sum_params;

/* An item is a lane. */
static inline int nw_integer_sum_any(const nw_integer_sum_params *p, const nw_call *call) {
    for (int32_t lane = call->begin; lane < call->end; lane++) {
        ptrdiff_t at = nw_lane_start(&p->lanes, lane);
        int64_t sum = 0;
        for (int32_t i = 0; i < p->lanes.length; i++, at += p->lanes.inner)
            sum += nw_load_integer(p->dtype, call->in[0], at) - p->zero_point;
        nw_store_integer(p->output.dtype, call->out[0], lane,
                         nw_requantize_sum(&p->output, p->multiplier, sum));
    }
    return NW_DONE;
}

typedef struct {
    nw_dtype dtype; /* Of the operand. */
    int32_t length;
    int32_t bits; /* Of the output. */
    nw_requantization output;
} nw_integer_softmax_params;

/* The operands are the tensor and the exponentials. An item is a row. */
static inline int nw_integer_softmax_any(const nw_integer_softmax_params *p, const nw_call *call) {
    const int32_t *exponentials = call->in[1];
    const int32_t sum_bits = 12;
    for (int32_t row = call->begin; row < call->end; row++) {
        ptrdiff_t start = (ptrdiff_t)row * p->length;
        ptrdiff_t end = start + p->length;
        int32_t largest = INT32_MIN;
        for (ptrdiff_t at = start; at < end; at++)
            largest = nw_max(largest, (int32_t)nw_load_integer(p->dtype, call->in[0], at));
        int64_t sum = 0;
        for (ptrdiff_t at = start; at < end; at++)
            sum += nw_rounding_shift(
                exponentials[largest - nw_load_integer(p->dtype, call->in[0], at)], sum_bits);
        /* From 4096 elements on, the sum may need more bits before its point. */
        int32_t excess, more = nw_max(nw_bit_length((uint64_t)sum) - 31, 0);
        int32_t reciprocal = nw_fixed_reciprocal((int32_t)(sum >> more), sum_bits + more, &excess);
        for (ptrdiff_t at = start; at < end; at++) {
            int32_t exponential =
                exponentials[largest - nw_load_integer(p->dtype, call->in[0], at)];
            int64_t share = nw_rounding_shift(nw_high_multiply(reciprocal, exponential, 31),
                                              nw_max(excess + 31 - p->bits, 0));
            nw_store_integer(p->output.dtype, call->out[0], at,
                             nw_min((int32_t)(share + p->output.zero_point), p->output.high));
        }
    }
    return NW_DONE;
}

#endif
