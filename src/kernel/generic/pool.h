#ifndef NW_KERNEL_GENERIC_POOL_H
#define NW_KERNEL_GENERIC_POOL_H

#include "kernel/generic/element.h"
#include "kernel/generic/window.h"

#include <math.h>

typedef struct {
    nw_dtype dtype;
    int32_t averages, channels;
    int32_t lowest; /* Of an integer type. */
    nw_slide slides[3];
    nw_range counted[3];
} nw_pool_params;

static inline int32_t nw_pool_divisor(const nw_pool_params *p, const nw_voxel *voxel) {
    int32_t divisor = 1;
    for (int axis = 0; p->averages && axis < 3; axis++)
        divisor *= nw_taps_counted(&p->slides[axis], p->counted[axis], voxel->at[axis]);
    return nw_max(divisor, 1);
}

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
        int32_t divisor = nw_pool_divisor(p, &voxel);
        for (int32_t channel = 0; channel < p->channels; channel++)
            nw_store_real(p->dtype, call->out[0], (ptrdiff_t)item * p->channels + channel,
                          totals[channel] / divisor);
    }
    return NW_DONE;
}

static inline int64_t nw_pooled_integer(const nw_pool_params *p, int64_t total, int64_t x) {
    if (p->averages)
        return total + x;
    return x > total ? x : total;
}

/* The same for integers, with an int64_t for each channel. A mean rounds ties away from zero. */
static inline int nw_pool_integer(const nw_pool_params *p, const nw_call *call) {
    int64_t *totals = call->scratch;
    for (int32_t item = call->begin; item < call->end; item++) {
        nw_voxel voxel = nw_output_voxel(p->slides, item);
        for (int32_t channel = 0; channel < p->channels; channel++)
            totals[channel] = p->averages ? 0 : p->lowest;
        for (int32_t tap = 0; tap < nw_window_taps(p->slides); tap++) {
            ptrdiff_t source = nw_input_voxel(p->slides, 0, &voxel, tap);
            for (int32_t channel = 0; source >= 0 && channel < p->channels; channel++) {
                int64_t x = nw_load_integer(p->dtype, call->in[0], source * p->channels + channel);
                totals[channel] = nw_pooled_integer(p, totals[channel], x);
            }
        }
        int32_t divisor = nw_pool_divisor(p, &voxel);
        for (int32_t channel = 0; channel < p->channels; channel++) {
            int64_t total = totals[channel];
            nw_store_integer(p->dtype, call->out[0], (ptrdiff_t)item * p->channels + channel,
                             (total + (total < 0 ? -divisor : divisor) / 2) / divisor);
        }
    }
    return NW_DONE;
}

#endif
