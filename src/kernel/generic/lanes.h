/* Reductions, softmax and normalization. An item is a lane: one outer and one inner position. */
#ifndef NW_KERNEL_GENERIC_LANES_H
#define NW_KERNEL_GENERIC_LANES_H

#include "kernel/generic/scalar.h"
#include "kernel/geometry.h"

#include <math.h>

typedef struct {
    nw_dtype dtype;
    nw_operation combine;
    int32_t divisor;
    nw_lanes lanes; /* Not empty. */
} nw_reduce_params;

static inline int nw_reduce_any(const nw_reduce_params *p, const nw_call *call) {
    const void *input = call->in[0];
    ptrdiff_t stride = p->lanes.inner;
    for (int32_t lane = call->begin; lane < call->end; lane++) {
        ptrdiff_t start = nw_lane_start(&p->lanes, lane);
        double total = nw_load_real(p->dtype, input, start);
        for (int32_t i = 1; i < p->lanes.length; i++)
            total = nw_apply_real(&p->combine, total,
                                  nw_load_real(p->dtype, input, start + i * stride), 0);
        nw_store_real(p->dtype, call->out[0], lane, total / p->divisor);
    }
    return NW_DONE;
}

/* Integers have no divisor. */
static inline int nw_reduce_integer(const nw_reduce_params *p, const nw_call *call) {
    for (int32_t lane = call->begin; lane < call->end; lane++) {
        ptrdiff_t at = nw_lane_start(&p->lanes, lane);
        int64_t total = nw_load_integer(p->dtype, call->in[0], at);
        for (ptrdiff_t i = 1; i < p->lanes.length; i++)
            total = nw_apply_integer(
                &p->combine, p->dtype, total,
                nw_load_integer(p->dtype, call->in[0], at + i * p->lanes.inner), 0);
        nw_store_integer(p->dtype, call->out[0], lane, total);
    }
    return NW_DONE;
}

/* The output may be the input. */
static inline int nw_accumulate_any(const nw_reduce_params *p, const nw_call *call) {
    ptrdiff_t stride = p->lanes.inner;
    for (int32_t lane = call->begin; lane < call->end; lane++) {
        ptrdiff_t start = nw_lane_start(&p->lanes, lane);
        double real = 0;
        int64_t integer = 0;
        for (ptrdiff_t at = start; at < start + p->lanes.length * stride; at += stride) {
            if (nw_is_real(p->dtype)) {
                double x = nw_load_real(p->dtype, call->in[0], at);
                real = at == start ? x : nw_apply_real(&p->combine, real, x, 0);
                nw_store_real(p->dtype, call->out[0], at, real);
            } else {
                int64_t x = nw_load_integer(p->dtype, call->in[0], at);
                integer = at == start ? x : nw_apply_integer(&p->combine, p->dtype, integer, x, 0);
                nw_store_integer(p->dtype, call->out[0], at, integer);
            }
        }
    }
    return NW_DONE;
}

typedef struct {
    nw_dtype dtype;
    int32_t logarithm;
    nw_lanes lanes;
} nw_softmax_params;

static inline int nw_softmax_any(const nw_softmax_params *p, const nw_call *call) {
    ptrdiff_t stride = p->lanes.inner;
    for (int32_t lane = call->begin; lane < call->end; lane++) {
        ptrdiff_t start = nw_lane_start(&p->lanes, lane);
        ptrdiff_t end = start + p->lanes.length * stride;
        double largest = -INFINITY;
        for (ptrdiff_t at = start; at < end; at += stride)
            largest = fmax(largest, nw_load_real(p->dtype, call->in[0], at));
        double sum = 0;
        for (ptrdiff_t at = start; at < end; at += stride)
            sum += exp(nw_load_real(p->dtype, call->in[0], at) - largest);
        for (ptrdiff_t at = start; at < end; at += stride) {
            double x = nw_load_real(p->dtype, call->in[0], at) - largest;
            nw_store_real(p->dtype, call->out[0], at, p->logarithm ? x - log(sum) : exp(x) / sum);
        }
    }
    return NW_DONE;
}

typedef struct {
    nw_dtype dtype;
    float epsilon;
    nw_lanes lanes;
} nw_norm_params;

/* The operands are the tensor, and optionally a scale and a bias. */
static inline int nw_norm_any(const nw_norm_params *p, const nw_call *call) {
    int32_t length = p->lanes.length;
    ptrdiff_t stride = p->lanes.inner;
    for (int32_t lane = call->begin; lane < call->end; lane++) {
        ptrdiff_t start = nw_lane_start(&p->lanes, lane);
        double mean = 0;
        for (int32_t i = 0; i < length; i++)
            mean += nw_load_real(p->dtype, call->in[0], start + i * stride);
        mean /= length;
        double squares = 0;
        for (int32_t i = 0; i < length; i++) {
            double x = nw_load_real(p->dtype, call->in[0], start + i * stride) - mean;
            squares += x * x;
        }
        double deviation = sqrt(squares / length + p->epsilon);
        for (int32_t i = 0; i < length; i++) {
            double x = (nw_load_real(p->dtype, call->in[0], start + i * stride) - mean) / deviation;
            if (call->in[1])
                x *= nw_load_real(p->dtype, call->in[1], i);
            if (call->in[2])
                x += nw_load_real(p->dtype, call->in[2], i);
            nw_store_real(p->dtype, call->out[0], start + i * stride, x);
        }
    }
    return NW_DONE;
}

#endif
