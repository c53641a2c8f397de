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

/* Where a run starts in the data, or -1 if its index is out of range. */
static inline ptrdiff_t nw_indexed_place(const nw_gather_params *p, const void *indices,
                                         int32_t run) {
    int64_t index = nw_load_integer(p->index_dtype, indices,
                                    nw_offset_at(&p->loops, p->loops.rank, &p->indices, run));
    if (index < -(int64_t)p->axis_length || index >= p->axis_length)
        return -1;
    return nw_offset_at(&p->loops, p->loops.rank, &p->data, run) +
           (ptrdiff_t)(index < 0 ? index + p->axis_length : index) * p->axis_stride;
}

/* An item is a run. A bad index gives zeros, so that later steps still read what was written. */
static inline int nw_gather_any(const nw_gather_params *p, const nw_call *call) {
    int status = NW_DONE;
    size_t bytes = (size_t)p->run * (size_t)p->size;
    for (int32_t item = call->begin; item < call->end; item++) {
        char *to = (char *)call->out[0] + (size_t)item * bytes;
        ptrdiff_t from = nw_indexed_place(p, call->in[1], item);
        if (from < 0) {
            memset(to, 0, bytes);
            status = NW_INDEX_OUT_OF_RANGE;
        } else {
            memcpy(to, (const char *)call->in[0] + from * p->size, bytes);
        }
    }
    return status;
}

#endif
