/* What every vector layer has in common. */
#ifndef NW_KERNEL_F32_VECTOR_H
#define NW_KERNEL_F32_VECTOR_H

#include "kernel/function.h"
#include "kernel/geometry.h"
#include "kernel/simd/simd.h"

#include <math.h>

/* An element of an operand, or NULL if that is left out. */
static inline const float *nw_input_at(const nw_call *call, int operand, ptrdiff_t offset) {
    const float *start = call->in[operand];
    return start ? start + (offset - call->skipped[operand]) : NULL;
}

static inline float *nw_output_at_f32(const nw_call *call, ptrdiff_t offset) {
    return (float *)call->out[0] + (offset - call->out_skipped);
}

/* The first `count` floats, or a whole vector if there are more. */
static NW_INLINE nw_vec vec_load_some(const float *from, int32_t count, nw_vec rest) {
    return count >= NW_LANES ? vec_load(from) : vec_load_part(from, count, rest);
}

static NW_INLINE void vec_store_some(float *to, int32_t count, nw_vec x) {
    if (count >= NW_LANES)
        vec_store(to, x);
    else
        vec_store_part(to, count, x);
}

/* NaN stays. */
static NW_INLINE nw_vec vec_clamp(nw_vec x, float low, float high) {
    return vec_min(vec_splat(high), vec_max(vec_splat(low), x));
}

/* x where it is NaN, which alone fails the comparison. */
static NW_INLINE nw_vec vec_keep_nan(nw_vec x, nw_vec otherwise) {
    return vec_if_less(vec_splat(-1), vec_abs(x), otherwise, x);
}

static NW_INLINE nw_vec vec_maximum(nw_vec a, nw_vec b) { return vec_keep_nan(a, vec_max(a, b)); }

static NW_INLINE nw_vec vec_minimum(nw_vec a, nw_vec b) { return vec_keep_nan(a, vec_min(a, b)); }

/* The part of an activation that a kernel does in its registers. */
typedef struct {
    float low, high;
} nw_bounds;

static inline nw_bounds nw_bounds_of(const nw_operation *activation) {
    if (activation->function == NW_FN_CLAMP)
        return (nw_bounds){activation->alpha, activation->beta};
    return (nw_bounds){-INFINITY, INFINITY};
}

#endif
