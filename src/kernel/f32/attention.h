/* Attention, a block of queries at a time, so that the scores never leave the cache. */
#ifndef NW_KERNEL_F32_ATTENTION_H
#define NW_KERNEL_F32_ATTENTION_H

#include "kernel/f32/gemm.h"
#include "kernel/f32/lanes.h"

static inline void nw_weigh_scores(const nw_attention_f32_params *p, float *scores,
                                   const float *mask) {
    const nw_lanes row = {1, p->scores.weights.columns, 1};
    nw_sweep sweep = nw_sweep_at(&row, 0);
    nw_bundle zero = bundle_splat(0);
    nw_bundle scale = bundle_splat(p->scale);
    for (int32_t i = 0; i < sweep.count; i++)
        nw_sweep_store(sweep, scores, i,
                       bundle_fma(nw_sweep_load(sweep, scores, i, zero), scale,
                                  mask ? nw_sweep_load(sweep, mask, i, zero) : zero));
    nw_softmax_sweep(sweep, scores, scores, 0);
    /* The weights share a divisor, so all are NaN or none is. */
    if (p->drops_nans && isnan(scores[0]))
        for (int32_t i = 0; i < sweep.count; i++)
            nw_sweep_store(sweep, scores, i, zero);
}

/* The operands are queries, keys, values and mask. An item is a head. The scratch holds its packed
 * keys and values, and a block of scores. */
static inline int nw_attention_f32(const nw_attention_f32_params *p, const nw_call *call) {
    float *keys = call->scratch;
    float *values = keys + nw_packed_size(&p->keys.packing);
    float *scores = values + nw_packed_size(&p->values.packing);
    for (int32_t head = call->begin; head < call->end; head++) {
        ptrdiff_t at[5];
        for (int i = 0; i < 5; i++)
            at[i] = nw_offset_at(&p->heads, p->heads.rank, &p->strides[i], head);
        nw_pack_matrix(&p->keys, keys, (const float *)call->in[1] + at[1]);
        nw_pack_matrix(&p->values, values, (const float *)call->in[2] + at[2]);

        for (int32_t first = 0; first < p->scores.line; first += p->row_block) {
            int32_t rows = nw_min(p->row_block, p->scores.line - first);
            nw_product_operands scoring = {
                .data = (const float *)call->in[0] + at[0], .weights = keys, .out = scores};
            nw_multiply(&p->scores, &scoring, nw_all_columns(&p->scores, first, rows));
            for (ptrdiff_t row = 0; row < rows; row++)
                nw_weigh_scores(p, scores + row * p->scores.out.pixel,
                                nw_input_at(call, 3, at[3] + (first + row) * p->mask_pitch));
            nw_product_operands mixing = {.data = scores, .weights = values, .out = call->out[0]};
            mixing.out += at[4] + (ptrdiff_t)first * p->mixed.out.pixel;
            nw_multiply(&p->mixed, &mixing, nw_all_columns(&p->mixed, 0, rows));
        }
    }
    return NW_DONE;
}

#endif
