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

/* An expression, one instruction at a time over each strip. An item is a span of the elements. The
 * scratch holds a strip for each input that stands still along the columns, and for each
 * instruction but the last. */
static inline int nw_chain_f32(const nw_chain_f32_params *p, const nw_call *call) {
    int32_t outer = p->loops.rank - 2;
    int32_t height = p->loops.sizes[outer], width = p->loops.sizes[outer + 1];
    ptrdiff_t strip_size = (ptrdiff_t)p->strip_rows * p->strip_columns;
    nw_strip values[NW_MAX_INPUTS + NW_MAX_INSTRUCTIONS] = {{NULL, 0}};
    const float *spread[NW_MAX_INPUTS] = {NULL}; /* The number that fills an input's strip. */
    int32_t total = 1;
    for (int32_t axis = 0; axis < p->loops.rank; axis++)
        total *= p->loops.sizes[axis];
    int32_t end = call->end > total / p->span ? total : call->end * p->span;

    for (int32_t at = call->begin * p->span, rows, columns; at < end; at += rows * columns) {
        int32_t column = at % width, turn = at / width;
        columns = nw_min(nw_min(p->strip_columns, width - column), end - at);
        rows = nw_min(nw_min(p->strip_rows, height - turn % height), (end - at) / width);
        rows = columns < width ? 1 : rows;
        float *room = call->scratch;

        for (int i = 0; i < NW_MAX_INPUTS && call->in[i]; i++) {
            const nw_strides *strides = &p->strides[i];
            ptrdiff_t offset = nw_offset_at(&p->loops, outer + 1, strides, turn) +
                               (ptrdiff_t)column * strides->of[outer + 1];
            nw_strip input = {nw_input_at(call, i, offset), strides->of[outer]};
            if (strides->of[outer + 1] != 0) {
                values[i] = input;
                continue;
            }
            if (input.pitch != 0 || input.at != spread[i])
                values[i] = nw_spread(room, input, rows, p->strip_columns);
            spread[i] = input.at;
            room += strip_size;
        }
        float *out =
            nw_output_at_f32(call, nw_offset_at(&p->loops, outer + 1, &p->out, turn) + column);
        for (int32_t i = 0; i < p->expression.count; i++) {
            const nw_instruction *code = &p->expression.code[i];
            int last = i == p->expression.count - 1;
            float *to = last ? out : room + i * strip_size;
            ptrdiff_t pitch = last ? p->out.of[outer] : p->strip_columns;
            nw_apply_strip(code->operation, to, pitch, values[code->operands[0]],
                           values[code->operands[1]], values[code->operands[2]], rows, columns);
            values[NW_MAX_INPUTS + i] = (nw_strip){to, pitch};
        }
    }
    return NW_DONE;
}

#endif
