#ifndef NW_KERNEL_GENERIC_CONV_H
#define NW_KERNEL_GENERIC_CONV_H

#include "kernel/generic/scalar.h"
#include "kernel/generic/window.h"

typedef struct {
    nw_dtype dtype;
    int32_t transposed;
    int32_t channels, filters, groups;
    nw_slide slides[3];
    nw_operation activation;
} nw_conv_params;

/* The operands are data, weights, bias and residual. An item is a voxel of the output. The scratch
 * holds a double for each filter. */
static inline int nw_conv_any(const nw_conv_params *p, const nw_call *call) {
    double *sums = call->scratch;
    int32_t depth = p->channels / p->groups;
    int32_t taps = nw_window_taps(p->slides);
    for (int32_t item = call->begin; item < call->end; item++) {
        nw_voxel voxel = nw_output_voxel(p->slides, item);
        for (int32_t filter = 0; filter < p->filters; filter++)
            sums[filter] = 0;
        for (int32_t tap = 0; tap < taps; tap++) {
            ptrdiff_t source = nw_input_voxel(p->slides, p->transposed, &voxel, tap);
            for (int32_t filter = 0; source >= 0 && filter < p->filters; filter++) {
                ptrdiff_t group = filter / (p->filters / p->groups);
                sums[filter] +=
                    nw_dot(p->dtype, call->in[0], source * p->channels + group * depth, call->in[1],
                           ((ptrdiff_t)filter * taps + tap) * depth, 1, depth);
            }
        }
        for (int32_t filter = 0; filter < p->filters; filter++)
            nw_finish_product(p->dtype, &p->activation, call, (ptrdiff_t)item * p->filters + filter,
                              filter, sums[filter]);
    }
    return NW_DONE;
}

#endif
