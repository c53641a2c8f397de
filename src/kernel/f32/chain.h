#ifndef NW_KERNEL_F32_CHAIN_H
#define NW_KERNEL_F32_CHAIN_H

#include "kernel/f32/params.h"
#include "kernel/f32/strip.h"

/* Writes out an input that stands still along the columns. */
static inline nw_strip nw_spread(float *to, nw_strip from, int32_t rows, int32_t columns) {
    for (ptrdiff_t row = 0; row < (from.pitch ? rows : 1); row++)
        for (int32_t i = 0; i < columns; i += NW_LANES)
            vec_store_some(to + row * columns + i, columns - i,
                           vec_splat(from.at[row * from.pitch]));
    return (nw_strip){to, from.pitch ? columns : 0};
}

/* An expression, one instruction at a time over each strip. An item is a strip. The scratch holds
 * one for each input that stands still along the columns, and for each instruction but the last. */
static inline int nw_chain_f32(const nw_chain_f32_params *p, const nw_call *call) {
    int32_t outer = p->loops.rank - 2;
    int32_t across = nw_divide_up(p->loops.sizes[outer + 1], p->strip_columns);
    int32_t down = nw_divide_up(p->loops.sizes[outer], p->strip_rows);
    ptrdiff_t strip_size = (ptrdiff_t)p->strip_rows * p->strip_columns;
    nw_strip values[NW_MAX_INPUTS + NW_MAX_INSTRUCTIONS] = {{NULL, 0}};
    const float *spread[NW_MAX_INPUTS] = {NULL}; /* The number that fills an input's strip. */

    for (int32_t item = call->begin; item < call->end; item++) {
        int32_t column = item % across * p->strip_columns;
        int32_t row = item / across % down * p->strip_rows;
        int32_t turn = item / across / down * p->loops.sizes[outer] + row;
        int32_t columns = nw_min(p->strip_columns, p->loops.sizes[outer + 1] - column);
        int32_t rows = nw_min(p->strip_rows, p->loops.sizes[outer] - row);
        float *room = call->scratch;

        for (int i = 0; i < NW_MAX_INPUTS && call->in[i]; i++) {
            const nw_strides *strides = &p->strides[i];
            nw_strip input = {call->in[i], strides->of[outer]};
            input.at += nw_offset_at(&p->loops, outer + 1, strides, turn);
            if (strides->of[outer + 1] != 0) {
                values[i] = (nw_strip){input.at + column, input.pitch};
                continue;
            }
            if (input.pitch != 0 || input.at != spread[i])
                values[i] = nw_spread(room, input, rows, p->strip_columns);
            spread[i] = input.at;
            room += strip_size;
        }
        float *out = (float *)call->out[0] + nw_offset_at(&p->loops, outer + 1, &p->out, turn);
        for (int32_t i = 0; i < p->expression.count; i++) {
            const nw_instruction *code = &p->expression.code[i];
            int last = i == p->expression.count - 1;
            float *to = last ? out + column : room + i * strip_size;
            ptrdiff_t pitch = last ? p->out.of[outer] : p->strip_columns;
            nw_apply_strip(code->operation, to, pitch, values[code->operands[0]],
                           values[code->operands[1]], values[code->operands[2]], rows, columns);
            values[NW_MAX_INPUTS + i] = (nw_strip){to, pitch};
        }
    }
    return NW_DONE;
}

#endif
