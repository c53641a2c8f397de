#ifndef NW_KERNEL_GENERIC_POOL_H
#define NW_KERNEL_GENERIC_POOL_H

#include "kernel/generic/element.h"
#include "kernel/generic/window.h"

#include <math.h>

typedef struct {
    nw_dtype dtype;
    int32_t averages, channels;
    nw_slide slides[3];
    nw_range counted[3];
} nw_pool_params;

/* An item is a voxel of the output. The scratch holds a double for each channel. */
static inline int nw_pool_any(const nw_pool_params *p, const nw_call *call) {
    double *totals = call->scratch;
    for (int32_t item = call->begin; item < call->end; item++) {
        nw_voxel voxel = nw_output_voxel(p->slides, item);
        for (int32_t channel = 0; channel < p->channels; channel++)
            totals[channel] = p->averages ? 0 : -INFINITY;
        for (int32_t tap = 0; tap < nw_window_taps(p->slides); tap++) {
            ptrdiff_t source = nw_input_voxel(p->slides, 0, &voxel, tap);
            for (int32_t channel = 0; source >= 0 && channel < p->channels; channel++) {
                double x = nw_load_real(p->dtype, call->in[0], source * p->channels + channel);
                totals[channel] = p->averages ? totals[channel] + x : fmax(totals[channel], x);
            }
        }
        int32_t divisor = 1;
        for (int axis = 0; p->averages && axis < 3; axis++)
            divisor *= nw_taps_counted(&p->slides[axis], p->counted[axis], voxel.at[axis]);
        for (int32_t channel = 0; channel < p->channels; channel++)
            nw_store_real(p->dtype, call->out[0], (ptrdiff_t)item * p->channels + channel,
                          totals[channel] / nw_max(divisor, 1));
    }
    return NW_DONE;
}

#endif
