/* Matrix products. An item is a row of the output. */
#ifndef NW_KERNEL_GENERIC_MATMUL_H
#define NW_KERNEL_GENERIC_MATMUL_H

#include "kernel/generic/scalar.h"
#include "kernel/geometry.h"

#include <math.h>

typedef struct {
    nw_dtype dtype;
    int32_t depth, columns;
    nw_loops rows;
    nw_strides a, b;
    nw_operation activation;
} nw_matmul_params;

/* The operands are a, b, bias and residual. Integers take neither of the last two. */
static inline int nw_matmul_any(const nw_matmul_params *p, const nw_call *call) {
    for (int32_t row = call->begin; row < call->end; row++) {
        ptrdiff_t a = nw_offset_at(&p->rows, p->rows.rank, &p->a, row);
        ptrdiff_t b = nw_offset_at(&p->rows, p->rows.rank, &p->b, row);
        for (int32_t column = 0; column < p->columns; column++, b++) {
            ptrdiff_t to = (ptrdiff_t)row * p->columns + column;
            if (nw_is_real(p->dtype)) {
                double sum = nw_dot(p->dtype, call->in[0], a, call->in[1], b, p->columns, p->depth);
                nw_finish_product(p->dtype, &p->activation, call, to, column, sum);
                continue;
            }
            int64_t sum = 0;
            for (ptrdiff_t k = 0; k < p->depth; k++)
                sum = nw_wrapped(nw_load_integer(p->dtype, call->in[0], a + k),
                                 nw_load_integer(p->dtype, call->in[1], b + k * p->columns), sum);
            nw_store_integer(p->dtype, call->out[0], to, sum);
        }
    }
    return NW_DONE;
}

typedef struct {
    nw_dtype dtype;
    int32_t depth, keys, value_depth;
    int32_t mask_stride; /* From key to key. */
    float scale;
    int32_t drops_nans;
    nw_loops rows;
    nw_strides strides[4];
} nw_attention_params;

/* The operands are queries, keys, values and mask. The scratch holds a double for each key. */
static inline int nw_attention_any(const nw_attention_params *p, const nw_call *call) {
    double *scores = call->scratch;
    for (int32_t row = call->begin; row < call->end; row++) {
        ptrdiff_t at[4];
        for (int i = 0; i < 4; i++)
            at[i] = nw_offset_at(&p->rows, p->rows.rank, &p->strides[i], row);
        double largest = -INFINITY;
        for (ptrdiff_t key = 0; key < p->keys; key++) {
            scores[key] = p->scale * nw_dot(p->dtype, call->in[0], at[0], call->in[1], at[1] + key,
                                            p->keys, p->depth);
            if (call->in[3])
                scores[key] += nw_load_real(p->dtype, call->in[3], at[3] + key * p->mask_stride);
            /* Models count on a huge mask swallowing the score, as it does in their own type. */
            if (p->dtype == NW_F32)
                scores[key] = (float)scores[key];
            largest = fmax(largest, scores[key]);
        }
        double total = 0;
        for (int32_t key = 0; key < p->keys; key++) {
            scores[key] = exp(scores[key] - largest);
            total += scores[key];
        }
        for (int32_t key = 0; key < p->keys; key++)
            scores[key] = p->drops_nans && isnan(total) ? 0 : scores[key] / total;
        for (int32_t column = 0; column < p->value_depth; column++) {
            double sum = 0;
            for (ptrdiff_t key = 0; key < p->keys; key++)
                sum += scores[key] *
                       nw_load_real(p->dtype, call->in[2], at[2] + key * p->value_depth + column);
            nw_store_real(p->dtype, call->out[0], (ptrdiff_t)row * p->value_depth + column, sum);
        }
    }
    return NW_DONE;
}

#endif
