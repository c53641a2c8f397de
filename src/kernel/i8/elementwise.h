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

/* How an operand loses its zero point, and for a sum comes to the common scale. */
typedef struct {
    nw_ivec flip, zero_point, raise;
    nw_multipliers by;
    int moves, rescales;
} nw_widening;

static NW_INLINE nw_widening nw_widening_of(const nw_binary_i8_params *p, int operand) {
    const nw_multiplier by = p->operand_multipliers[operand];
    /* The operand of the larger scale is only halved, which drops no bit. */
    const int halves = p->headroom > 0 && by.fraction == 1 << 30 && by.shift == 0;
    const int multiplies = p->function == NW_FN_MULTIPLY;
    return (nw_widening){ivec_splat((uint32_t)p->flip),
                         ivec_splat((uint32_t)p->zero_points[operand]),
                         ivec_splat(multiplies ? 0 : (uint32_t)(p->headroom - halves)),
                         nw_splat_multiplier(by),
                         p->walk.strides[operand].of[p->walk.loops.rank - 1],
                         !multiplies && !halves};
}

static NW_INLINE nw_ivec nw_widen(const nw_widening *how, const uint8_t *from, ptrdiff_t at,
                                  int32_t count) {
    nw_ivec x = how->moves ? ivec_load_bytes(from + at, count) : ivec_splat(*from);
    x = ((x ^ how->flip) - how->zero_point) << how->raise;
    return how->rescales ? ivec_rescale_twice(x, how->by) : x;
}

static inline int nw_binary_i8(const nw_binary_i8_params *p, const nw_call *call) {
    nw_panel_terms terms;
    nw_spread_multiplier(&terms, p->multiplier);
    const nw_function function = p->function;
    const nw_widening first = nw_widening_of(p, 0), second = nw_widening_of(p, 1);
    uint32_t *sums = call->scratch;
    for (int32_t item = call->begin; item < call->end; item++) {
        nw_byte_strip strip = nw_byte_strip_of(&p->walk, item);
        const uint8_t *left = (const uint8_t *)call->in[0] + strip.at[0];
        const uint8_t *right = (const uint8_t *)call->in[1] + strip.at[1];
        for (int32_t i = 0; i < strip.length; i += NW_INT_LANES) {
            int32_t count = nw_min(strip.length - i, NW_INT_LANES);
            nw_ivec a = nw_widen(&first, left, i, count), b = nw_widen(&second, right, i, count);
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
