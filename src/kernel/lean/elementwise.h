/* Sums, differences and products of 8-bit tensors, and tables. */
#ifndef NW_KERNEL_LEAN_ELEMENTWISE_H
#define NW_KERNEL_LEAN_ELEMENTWISE_H

#include "kernel/lean/finish.h"

/* A part of the last loop: where it starts in each input and in the output, and its length. */
typedef struct {
    ptrdiff_t at[3];
    int32_t length;
} nw_lean_run;

/* The longest that starts at the first of these elements of the output. */
static inline nw_lean_run nw_lean_run_of(const nw_byte_loops *walk, const nw_call *call,
                                         nw_range elements) {
    const int32_t last = walk->loops.rank - 1, size = walk->loops.sizes[last];
    nw_lean_run run = {{-call->skipped[0], -call->skipped[1], -call->out_skipped},
                       nw_min(size - elements.begin % size, elements.end - elements.begin)};
    for (int i = 0; i < 3; i++)
        run.at[i] += nw_offset_at(&walk->loops, last + 1, &walk->strides[i], elements.begin);
    return run;
}

static inline int nw_binary_lean(const nw_binary_lean_params *p, const nw_call *call) {
    const nw_byte_loops *walk = &p->binary.walk;
    nw_even_terms terms;
    nw_spread_terms(&terms, p->binary.multiplier);
    uint32_t sums[NW_LEAN_SUMS];
    uint8_t repeated[2][NW_LEAN_SUMS];
    for (nw_range left = {call->begin * p->span, call->end * p->span}; left.begin < left.end;) {
        const nw_lean_run run = nw_lean_run_of(walk, call, left);
        for (int32_t done = 0; done < run.length; done += NW_LEAN_SUMS) {
            const int32_t count = nw_min(run.length - done, NW_LEAN_SUMS);
            const uint8_t *from[2];
            for (int i = 0; i < 2; i++) {
                const uint8_t *first = (const uint8_t *)call->in[i] + run.at[i];
                const int moves = walk->strides[i].of[walk->loops.rank - 1];
                if (!moves)
                    nw_set_bytes(repeated[i], *first, count);
                from[i] = moves ? first + done : repeated[i];
            }
            nw_combine_run(&p->binary, from[0], from[1], count, sums);
            nw_finish_evenly(&p->binary.finish, &terms, sums, count, call->out[0],
                             run.at[2] + done);
        }
        left.begin += run.length;
    }
    return NW_DONE;
}

/* The second operand is a table of bytes. */
static inline int nw_lookup_lean(const nw_lookup_lean_params *p, const nw_call *call) {
    const uint8_t *table = call->in[1];
    for (nw_range left = {call->begin * p->span, call->end * p->span}; left.begin < left.end;) {
        const nw_lean_run run = nw_lean_run_of(&p->walk, call, left);
        const uint8_t *from = (const uint8_t *)call->in[0] + run.at[0];
        uint8_t *to = (uint8_t *)call->out[0] + run.at[2];
        for (int32_t i = 0; i < run.length; i++)
            to[i] = table[from[i]];
        left.begin += run.length;
    }
    return NW_DONE;
}

#endif
