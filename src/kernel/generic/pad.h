#ifndef NW_KERNEL_GENERIC_PAD_H
#define NW_KERNEL_GENERIC_PAD_H

#include "kernel/geometry.h"

#include <string.h>

typedef struct {
    nw_pad_mode mode;
    int32_t size;   /* Of an element, in bytes. */
    nw_loops loops; /* The shape of the output. */
    int32_t lengths[NW_MAX_RANK], before[NW_MAX_RANK];
} nw_pad_params;

/* The input position that an output position shows on an axis, or -1 for the fill. */
static inline int32_t nw_pad_source(const nw_pad_params *p, int32_t axis, int32_t position) {
    int64_t length = p->lengths[axis];
    int64_t at = position - p->before[axis];
    if (at >= 0 && at < length)
        return (int32_t)at;
    switch (p->mode) {
    case NW_PAD_EDGE: return (int32_t)(at < 0 ? 0 : length - 1);
    case NW_PAD_WRAP: return (int32_t)((at % length + length) % length);
    case NW_PAD_REFLECT:
        at = length == 1 ? 0 : (at < 0 ? -at : at) % (2 * length - 2);
        return (int32_t)(at < length ? at : 2 * length - 2 - at);
    default: return -1;
    }
}

/* The input row that an output row shows, or NULL. */
static inline const char *nw_pad_row(const nw_pad_params *p, const char *input, int32_t row) {
    ptrdiff_t stride = p->size;
    for (int32_t axis = p->loops.rank - 2; axis >= 0; axis--) {
        int32_t source = nw_pad_source(p, axis, row % p->loops.sizes[axis]);
        if (source < 0)
            return NULL;
        row /= p->loops.sizes[axis];
        stride *= p->lengths[axis + 1];
        input += source * stride;
    }
    return input;
}

/* The operands are the tensor and the fill. An item is a row of the output. */
static inline int nw_pad_any(const nw_pad_params *p, const nw_call *call) {
    int32_t last = p->loops.rank - 1;
    size_t size = (size_t)p->size;
    const char *fill = call->in[1];
    char *to = (char *)call->out[0] + (size_t)call->begin * (size_t)p->loops.sizes[last] * size;
    for (int32_t row = call->begin; row < call->end; row++) {
        const char *from = nw_pad_row(p, call->in[0], row);
        for (int32_t column = 0, count; column < p->loops.sizes[last]; column += count) {
            int32_t source = from ? nw_pad_source(p, last, column) : -1;
            count = source == 0 && column == p->before[last] ? p->lengths[last] : 1;
            memcpy(to, source < 0 ? fill : from + (size_t)source * size, (size_t)count * size);
            to += (size_t)count * size;
        }
    }
    return NW_DONE;
}

#endif
