#ifndef NW_KERNEL_F32_RESIZE_H
#define NW_KERNEL_F32_RESIZE_H

#include "kernel/f32/vector.h"

/* The weighted sum of some rows of `length` floats. */
static inline void nw_blend_rows(float *to, const float *rows, int32_t length,
                                 const nw_resize_tap *taps, int32_t count) {
    for (int32_t i = 0; i < length; i += NW_LANES) {
        nw_vec sum = vec_splat(0);
        for (const nw_resize_tap *tap = taps; tap < taps + count; tap++) {
            nw_vec x = vec_load_some(rows + (ptrdiff_t)tap->index * length + i, length - i, sum);
            sum = vec_fma(x, vec_splat(tap->weight), sum);
        }
        vec_store_some(to + i, length - i, sum);
    }
}

/* The operands are the tensor and the table of taps. An item is a row of the output. The scratch
 * holds a row of the input: the rows are blended first, and then the columns of the result. */
static inline int nw_resize_f32(const nw_resampling *p, const nw_call *call) {
    int32_t length = p->width * p->inner;
    for (int32_t item = call->begin; item < call->end; item++) {
        ptrdiff_t image = (ptrdiff_t)(item / p->out_height) * p->height * length;
        float *out = (float *)call->out[0] + (ptrdiff_t)item * p->out_width * p->inner;
        nw_blend_rows(call->scratch, (const float *)call->in[0] + image, length,
                      nw_row_taps(p, call->in[1], item % p->out_height), p->row_taps);
        for (int32_t x = 0; x < p->out_width; x++)
            nw_blend_rows(out + (ptrdiff_t)x * p->inner, call->scratch, p->inner,
                          nw_column_taps(p, call->in[1], x), p->column_taps);
    }
    return NW_DONE;
}

#endif
