/* The operands are the tensor and the table of taps. An item is a row of the output. */
#ifndef NW_KERNEL_GENERIC_RESIZE_H
#define NW_KERNEL_GENERIC_RESIZE_H

#include "kernel/generic/element.h"
#include "kernel/geometry.h"

#include <string.h>

typedef struct {
    nw_dtype dtype;
    int32_t size; /* Of an element, in bytes. */
    nw_resampling shape;
} nw_resize_params;

static inline int nw_resize_any(const nw_resize_params *p, const nw_call *call) {
    const nw_resampling *s = &p->shape;
    const nw_resize_tap *table = call->in[1];
    ptrdiff_t to = (ptrdiff_t)call->begin * s->out_width * s->inner;
    for (int32_t item = call->begin; item < call->end; item++) {
        ptrdiff_t top = (ptrdiff_t)(item / s->out_height) * s->height;
        const nw_resize_tap *rows = nw_row_taps(s, table, item % s->out_height);
        for (int32_t at = 0; at < s->out_width * s->inner; at++) {
            const nw_resize_tap *columns = nw_column_taps(s, table, at / s->inner);
            double sum = 0;
            for (int32_t y = 0; y < s->row_taps; y++) {
                for (int32_t x = 0; x < s->column_taps; x++) {
                    ptrdiff_t pixel = (top + rows[y].index) * s->width + columns[x].index;
                    sum += nw_load_real(p->dtype, call->in[0], pixel * s->inner + at % s->inner) *
                           rows[y].weight * columns[x].weight;
                }
            }
            nw_store_real(p->dtype, call->out[0], to++, sum);
        }
    }
    return NW_DONE;
}

/* For one tap on each axis. */
static inline int nw_resize_nearest(const nw_resize_params *p, const nw_call *call) {
    const nw_resampling *s = &p->shape;
    const nw_resize_tap *columns = nw_column_taps(s, call->in[1], 0);
    ptrdiff_t bytes = (ptrdiff_t)s->inner * p->size;
    for (int32_t item = call->begin; item < call->end; item++) {
        ptrdiff_t row = (ptrdiff_t)(item / s->out_height) * s->height +
                        nw_row_taps(s, call->in[1], item % s->out_height)->index;
        const char *from = (const char *)call->in[0] + row * s->width * bytes;
        char *to = (char *)call->out[0] + (ptrdiff_t)item * s->out_width * bytes;
        for (int32_t x = 0; x < s->out_width; x++)
            memcpy(to + x * bytes, from + columns[x].index * bytes, (size_t)bytes);
    }
    return NW_DONE;
}

#endif
