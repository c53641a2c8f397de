#ifndef NW_KERNEL_GENERIC_SCATTER_H
#define NW_KERNEL_GENERIC_SCATTER_H

#include "kernel/generic/gather.h"
#include "kernel/generic/scalar.h"

#include <string.h>

/* Generated code keeps only the ways that it uses, so a model of integers needs no floats. */
typedef enum { NW_REPLACES, NW_COMBINES_INTEGERS, NW_COMBINES_REALS } nw_scattering;

typedef struct {
    nw_gather_params places; /* The gather that would read the updates back. */
    nw_dtype dtype;
    nw_scattering way;
    nw_operation combine;
    int32_t elements, runs;
} nw_scatter_params;

static inline void nw_scatter_run(const nw_scatter_params *p, void *to, const void *from) {
    switch (p->way) {
    case NW_REPLACES: memcpy(to, from, (size_t)p->places.run * (size_t)p->places.size); break;
    case NW_COMBINES_REALS:
        for (int32_t i = 0; i < p->places.run; i++)
            nw_store_real(p->dtype, to, i,
                          nw_apply_real(&p->combine, nw_load_real(p->dtype, to, i),
                                        nw_load_real(p->dtype, from, i), 0));
        break;
    case NW_COMBINES_INTEGERS:
        for (int32_t i = 0; i < p->places.run; i++)
            nw_store_integer(p->dtype, to, i,
                             nw_apply_integer(&p->combine, p->dtype,
                                              nw_load_integer(p->dtype, to, i),
                                              nw_load_integer(p->dtype, from, i), 0));
        break;
    }
}

/* The operands are the tensor, indices and updates. The output may be the tensor, which then costs
 * no copy. It is one item, since updates may meet. */
static inline int nw_scatter_any(const nw_scatter_params *p, const nw_call *call) {
    int status = NW_DONE;
    ptrdiff_t size = p->places.size;
    if ((const void *)call->out[0] != call->in[0])
        memcpy(call->out[0], call->in[0], (size_t)(p->elements * size));
    for (int32_t run = 0; run < p->runs; run++) {
        ptrdiff_t to = nw_indexed_place(&p->places, call->in[1], run);
        if (to < 0)
            status = NW_INDEX_OUT_OF_RANGE;
        else
            nw_scatter_run(p, (char *)call->out[0] + to * size,
                           (const char *)call->in[2] + run * size * p->places.run);
    }
    return status;
}

#endif
