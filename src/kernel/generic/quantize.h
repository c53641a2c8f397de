#ifndef NW_KERNEL_GENERIC_QUANTIZE_H
#define NW_KERNEL_GENERIC_QUANTIZE_H

#include "kernel/generic/element.h"
#include "kernel/geometry.h"

/* The operands are the data, the scales and the zero points. An item is a turn of all the loops but
 * the last. */
typedef struct {
    nw_dtype dtype; /* Of the integers. */
    int32_t low, high;
    nw_loops loops;
    nw_strides strides[3];
} nw_linear_params;

/* Where the operands of one item start, and how far they move. */
typedef struct {
    ptrdiff_t at[3], step[3], length;
} nw_linear_row;

static inline nw_linear_row nw_linear_row_at(const nw_linear_params *p, int32_t item) {
    int32_t last = p->loops.rank - 1;
    nw_linear_row row;
    row.length = p->loops.sizes[last];
    for (int i = 0; i < 3; i++) {
        row.at[i] = nw_offset_at(&p->loops, last, &p->strides[i], item);
        row.step[i] = p->strides[i].of[last];
    }
    return row;
}

/* Rounds ties to even, in a way that needs no call of the C library. NaN becomes `low`. */
static inline int32_t nw_round_even_within(float x, int32_t low, int32_t high) {
    x = x > (float)low ? x : (float)low;
    x = x < (float)high ? x : (float)high;
    int32_t whole = (int32_t)x;
    float rest = x - (float)whole;
    return whole + ((rest > 0.5F) | ((rest == 0.5F) & whole)) -
           ((rest < -0.5F) | ((rest == -0.5F) & whole));
}

static inline int nw_quantize_any(const nw_linear_params *p, const nw_call *call) {
    const float *x = call->in[0], *scales = call->in[1];
    for (int32_t item = call->begin; item < call->end; item++) {
        nw_linear_row row = nw_linear_row_at(p, item);
        for (ptrdiff_t i = 0; i < row.length; i++) {
            int32_t zero =
                (int32_t)nw_load_integer(p->dtype, call->in[2], row.at[2] + i * row.step[2]);
            float steps = x[row.at[0] + i * row.step[0]] / scales[row.at[1] + i * row.step[1]];
            nw_store_integer(p->dtype, call->out[0], item * row.length + i,
                             nw_round_even_within(steps, p->low - zero, p->high - zero) + zero);
        }
    }
    return NW_DONE;
}

static inline int nw_dequantize_any(const nw_linear_params *p, const nw_call *call) {
    const float *scales = call->in[1];
    float *y = call->out[0];
    for (int32_t item = call->begin; item < call->end; item++) {
        nw_linear_row row = nw_linear_row_at(p, item);
        for (ptrdiff_t i = 0; i < row.length; i++) {
            int64_t steps = nw_load_integer(p->dtype, call->in[0], row.at[0] + i * row.step[0]) -
                            nw_load_integer(p->dtype, call->in[2], row.at[2] + i * row.step[2]);
            y[item * row.length + i] = (float)steps * scales[row.at[1] + i * row.step[1]];
        }
    }
    return NW_DONE;
}

#endif
