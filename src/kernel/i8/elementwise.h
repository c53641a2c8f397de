/* Sums, differences and products of 8-bit tensors, and tables. An item is a strip of the last loop.
 */
#ifndef NW_KERNEL_I8_ELEMENTWISE_H
#define NW_KERNEL_I8_ELEMENTWISE_H

#include "kernel/i8/finish.h"

/* Where an item starts in each input and in the output, and its length. */
typedef struct {
    ptrdiff_t at[3];
    int32_t length;
} nw_byte_strip;

static inline nw_byte_strip nw_byte_strip_of(const nw_byte_loops *walk, int32_t item) {
    int32_t last = walk->loops.rank - 1;
    int32_t strips = nw_divide_up(walk->loops.sizes[last], NW_I8_STRIP);
    int32_t first = item % strips * NW_I8_STRIP;
    nw_byte_strip strip = {.length = nw_min(walk->loops.sizes[last] - first, NW_I8_STRIP)};
    for (int i = 0; i < 3; i++)
        strip.at[i] = nw_offset_at(&walk->loops, last, &walk->strides[i], item / strips) +
                      (ptrdiff_t)first * walk->strides[i].of[last];
    return strip;
}

/* One operand of a strip, less its zero point, and for a sum at the common scale. */
static inline void nw_widen_operand(const nw_binary_i8_params *p, int operand, const uint8_t *from,
                                    int32_t length, uint32_t *to) {
    const int moves = p->walk.strides[operand].of[p->walk.loops.rank - 1];
    const uint32_t flip = (uint32_t)p->flip, zero_point = (uint32_t)p->zero_points[operand];
    const nw_multiplier by = p->operand_multipliers[operand];
    const nw_multipliers lanes = nw_splat_multiplier(by);
    /* The operand of the larger scale is only halved, which drops no bit. */
    const int halves = p->headroom > 0 && by.fraction == 1 << 30 && by.shift == 0;
    const int rescales = p->function != NW_FN_MULTIPLY && !halves;
    const int32_t raise = p->function == NW_FN_MULTIPLY ? 0 : p->headroom - halves;
    for (int32_t i = 0; i < length; i += NW_INT_LANES) {
        nw_ivec x = !moves                       ? ivec_splat(*from)
                    : length - i >= NW_INT_LANES ? ivec_load_bytes(from + i, NW_INT_LANES)
                                                 : ivec_load_bytes(from + i, length - i);
        x = ((x ^ flip) - zero_point) << raise;
        ivec_store(to + i, rescales ? ivec_rescale_twice(x, lanes) : x);
    }
}

static inline int nw_binary_i8(const nw_binary_i8_params *p, const nw_call *call) {
    nw_panel_terms terms;
    nw_spread_multiplier(&terms, p->multiplier);
    const nw_function function = p->function;
    uint32_t *sums = call->scratch, *others = sums + NW_I8_STRIP;
    for (int32_t item = call->begin; item < call->end; item++) {
        nw_byte_strip strip = nw_byte_strip_of(&p->walk, item);
        for (int i = 0; i < 2; i++)
            nw_widen_operand(p, i, (const uint8_t *)call->in[i] + strip.at[i], strip.length,
                             i == 0 ? sums : others);
        for (int32_t i = 0; i < strip.length; i += NW_INT_LANES) {
            nw_ivec a = ivec_load(sums + i), b = ivec_load(others + i);
            ivec_store(sums + i, function == NW_FN_ADD        ? a + b
                                 : function == NW_FN_SUBTRACT ? a - b
                                                              : a * b);
        }
        uint8_t *out = (uint8_t *)call->out[0] + strip.at[2];
        int32_t rest = strip.length % NW_INT_LANES, whole = strip.length - rest;
        nw_sum_block body = {sums,         NW_INT_LANES, out, NW_INT_LANES, whole / NW_INT_LANES,
                             NW_INT_LANES, &terms,       0};
        nw_sum_block tail = {sums + whole, 0, out + whole, 0, 1, rest, &terms, 0};
        nw_finish_block(&p->finish, &body);
        if (rest > 0)
            nw_finish_block(&p->finish, &tail);
    }
    return NW_DONE;
}

/* The second operand is a table of bytes. */
static inline int nw_lookup_i8(const nw_byte_loops *p, const nw_call *call) {
    const uint8_t *table = call->in[1];
    for (int32_t item = call->begin; item < call->end; item++) {
        nw_byte_strip strip = nw_byte_strip_of(p, item);
        const uint8_t *from = (const uint8_t *)call->in[0] + strip.at[0];
        uint8_t *to = (uint8_t *)call->out[0] + strip.at[2];
        NW_UNROLL_THRICE
        for (ptrdiff_t i = 0; i < strip.length; i++)
            to[i] = table[from[i]];
    }
    return NW_DONE;
}

#endif
