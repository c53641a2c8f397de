#ifndef NW_KERNEL_GENERIC_RESPONSE_NORM_H
#define NW_KERNEL_GENERIC_RESPONSE_NORM_H

#include "kernel/generic/element.h"
#include "kernel/geometry.h"

#include <math.h>

typedef struct {
    nw_dtype dtype;
    nw_lanes lanes;
    nw_slide window;
    float alpha, beta, bias;
} nw_response_norm_params;

/* An item is a lane. */
static inline int nw_response_norm_any(const nw_response_norm_params *p, const nw_call *call) {
    ptrdiff_t stride = p->lanes.inner;
    for (int32_t lane = call->begin; lane < call->end; lane++) {
        ptrdiff_t start = nw_lane_start(&p->lanes, lane);
        for (int32_t i = 0; i < p->lanes.length; i++) {
            nw_range taps = nw_taps_inside(&p->window, i);
            double squares = 0;
            for (int32_t tap = taps.begin; tap < taps.end; tap++) {
                ptrdiff_t at = start + nw_tap_position(&p->window, i, tap) * stride;
                double neighbour = nw_load_real(p->dtype, call->in[0], at);
                squares += neighbour * neighbour;
            }
            double x = nw_load_real(p->dtype, call->in[0], start + i * stride);
            nw_store_real(p->dtype, call->out[0], start + i * stride,
                          x / pow(p->bias + p->alpha * squares / p->window.taps, p->beta));
        }
    }
    return NW_DONE;
}

#endif
