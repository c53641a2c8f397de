/* Several vectors as one. A polynomial or a long sum is a chain of operations that each wait for
 * the last, and working on NW_BUNDLE such chains in step keeps the processor busy. */
#ifndef NW_KERNEL_F32_BUNDLE_H
#define NW_KERNEL_F32_BUNDLE_H

#include "kernel/f32/vector.h"

#define NW_BUNDLE_LANES (NW_BUNDLE * NW_LANES)

typedef struct {
    nw_vec of[NW_BUNDLE];
} nw_bundle;

#define NW_RETURN_EACH(expression)                                                                 \
    nw_bundle result;                                                                              \
    NW_UNROLL                                                                                      \
    for (ptrdiff_t i = 0; i < NW_BUNDLE; i++)                                                      \
        result.of[i] = (expression);                                                               \
    return result

static NW_INLINE nw_bundle bundle_splat(float x) { NW_RETURN_EACH(vec_splat(x)); }

static NW_INLINE nw_bundle bundle_load(const float *from) {
    NW_RETURN_EACH(vec_load(from + i * NW_LANES));
}

/* The first `count` floats, or all if there are more. */
static NW_INLINE nw_bundle bundle_load_some(const float *from, int32_t count, nw_bundle rest) {
    if (count >= NW_BUNDLE_LANES)
        return bundle_load(from);
    NW_RETURN_EACH(count > i * NW_LANES ? vec_load_some(from + i * NW_LANES,
                                                        count - (int32_t)i * NW_LANES, rest.of[i])
                                        : rest.of[i]);
}

static NW_INLINE void bundle_store(float *to, nw_bundle x) {
    NW_UNROLL
    for (ptrdiff_t i = 0; i < NW_BUNDLE; i++)
        vec_store(to + i * NW_LANES, x.of[i]);
}

static NW_INLINE void bundle_store_some(float *to, int32_t count, nw_bundle x) {
    if (count >= NW_BUNDLE_LANES) {
        bundle_store(to, x);
        return;
    }
    NW_UNROLL
    for (ptrdiff_t i = 0; i < NW_BUNDLE; i++)
        if (count > i * NW_LANES)
            vec_store_some(to + i * NW_LANES, count - (int32_t)i * NW_LANES, x.of[i]);
}

static NW_INLINE nw_bundle bundle_add(nw_bundle a, nw_bundle b) {
    NW_RETURN_EACH(vec_add(a.of[i], b.of[i]));
}

static NW_INLINE nw_bundle bundle_sub(nw_bundle a, nw_bundle b) {
    NW_RETURN_EACH(vec_sub(a.of[i], b.of[i]));
}

static NW_INLINE nw_bundle bundle_mul(nw_bundle a, nw_bundle b) {
    NW_RETURN_EACH(vec_mul(a.of[i], b.of[i]));
}

static NW_INLINE nw_bundle bundle_div(nw_bundle a, nw_bundle b) {
    NW_RETURN_EACH(vec_div(a.of[i], b.of[i]));
}

static NW_INLINE nw_bundle bundle_max(nw_bundle a, nw_bundle b) {
    NW_RETURN_EACH(vec_max(a.of[i], b.of[i]));
}

static NW_INLINE nw_bundle bundle_min(nw_bundle a, nw_bundle b) {
    NW_RETURN_EACH(vec_min(a.of[i], b.of[i]));
}

static NW_INLINE nw_bundle bundle_maximum(nw_bundle a, nw_bundle b) {
    NW_RETURN_EACH(vec_maximum(a.of[i], b.of[i]));
}

static NW_INLINE nw_bundle bundle_minimum(nw_bundle a, nw_bundle b) {
    NW_RETURN_EACH(vec_minimum(a.of[i], b.of[i]));
}

static NW_INLINE nw_bundle bundle_fma(nw_bundle a, nw_bundle b, nw_bundle c) {
    NW_RETURN_EACH(vec_fma(a.of[i], b.of[i], c.of[i]));
}

static NW_INLINE nw_bundle bundle_sqrt(nw_bundle x) { NW_RETURN_EACH(vec_sqrt(x.of[i])); }

static NW_INLINE nw_bundle bundle_abs(nw_bundle x) { NW_RETURN_EACH(vec_abs(x.of[i])); }

static NW_INLINE nw_bundle bundle_round(nw_bundle x) { NW_RETURN_EACH(vec_round(x.of[i])); }

static NW_INLINE nw_bundle bundle_pow2(nw_bundle n) { NW_RETURN_EACH(vec_pow2(n.of[i])); }

static NW_INLINE nw_bundle bundle_if_less(nw_bundle a, nw_bundle b, nw_bundle x, nw_bundle y) {
    NW_RETURN_EACH(vec_if_less(a.of[i], b.of[i], x.of[i], y.of[i]));
}

static NW_INLINE nw_bundle bundle_clamp(nw_bundle x, float low, float high) {
    NW_RETURN_EACH(vec_clamp(x.of[i], low, high));
}

#endif
