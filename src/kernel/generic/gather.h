#ifndef NW_KERNEL_GENERIC_GATHER_H
#define NW_KERNEL_GENERIC_GATHER_H

#include "kernel/generic/element.h"
#include "kernel/geometry.h"

#include <string.h>

typedef struct {
    nw_dtype index_dtype;
    int32_t size; /* Of an element, in bytes. */
    int32_t run;  /* The neighbouring elements that one index picks. */
    int32_t axis_length, axis_stride;
    nw_loops loops;
    nw_strides data, indices;
} nw_gather_params;

/* An item is a run. A bad index gives zeros, so that later steps still read what was written. */
static inline int nw_gather_any(const nw_gather_params *p, const nw_call *call) {
    int status = NW_DONE;
    size_t bytes = (size_t)p->run * (size_t)p->size;
    for (int32_t item = call->begin; item < call->end; item++) {
        char *to = (char *)call->out[0] + (size_t)item * bytes;
        int64_t index = nw_load_integer(p->index_dtype, call->in[1],
                                        nw_offset_at(&p->loops, p->loops.rank, &p->indices, item));
        if (index < -(int64_t)p->axis_length || index >= p->axis_length) {
            memset(to, 0, bytes);
            status = NW_INDEX_OUT_OF_RANGE;
            continue;
        }
        ptrdiff_t from = nw_offset_at(&p->loops, p->loops.rank, &p->data, item) +
                         (ptrdiff_t)(index < 0 ? index + p->axis_length : index) * p->axis_stride;
        memcpy(to, (const char *)call->in[0] + from * p->size, bytes);
    }
    return status;
}

#endif
