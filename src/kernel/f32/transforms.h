/* Winograd's transforms along one axis, over a run of channels. The points are zero, some pairs of
 * opposite numbers, and infinity. */
#ifndef NW_KERNEL_F32_TRANSFORMS_H
#define NW_KERNEL_F32_TRANSFORMS_H

#include "kernel/f32/params.h"
#include "kernel/f32/vector.h"

/* So many channels of a tile stay in the first-level cache between its two axes. */
#define NW_TRANSFORM_CHUNK 64

/* Takes every second term as a polynomial in x * x, and applies the factor that vanishes at each
 * pair but one. */
static NW_INLINE nw_vec nw_apply_factors(const nw_vec *terms, const int points, const int spared) {
    nw_vec rest[NW_MAX_POINTS / 2];
    const int pairs = points / 2 - 1, factors = pairs - (spared >= 0);
    NW_UNROLL
    for (int i = 0; i < NW_MAX_POINTS / 2; i++)
        rest[i] = terms[i <= factors ? 2 * i : 0];
    NW_UNROLL
    for (int k = 0; k < factors; k++) {
        float point = nw_pair_point(points, k + (spared >= 0 && k >= spared));
        NW_UNROLL
        for (int i = 0; i < NW_MAX_POINTS / 2 - 1; i++)
            rest[i] = vec_fma(rest[i], vec_splat(-point * point), rest[i + 1]);
    }
    return rest[0];
}

/* `points` is a constant wherever this is inlined. */
static NW_INLINE void nw_vector_to_points(const int points, const float *const *from, int32_t c,
                                          int32_t count, float *to, ptrdiff_t stride) {
    nw_vec terms[NW_MAX_POINTS];
    NW_UNROLL
    for (int i = 0; i < points; i++)
        terms[i] = vec_load_some(from[i] + c, count, vec_splat(0));
    vec_store(to, points == 1 ? terms[0] : nw_apply_factors(terms, points, -1));
    if (points == 1)
        return;
    NW_UNROLL
    for (int pair = 0; pair < points / 2 - 1; pair++) {
        nw_vec odd = nw_apply_factors(terms + 1, points, pair);
        nw_vec even = nw_apply_factors(terms + 2, points, pair);
        float point = nw_pair_point(points, pair);
        vec_store(to + (2 * pair + 1) * stride, vec_fma(odd, vec_splat(point), even));
        vec_store(to + (2 * pair + 2) * stride, vec_fma(odd, vec_splat(-point), even));
    }
    vec_store(to + (points - 1) * stride, nw_apply_factors(terms + 1, points, -1));
}

static NW_INLINE void nw_run_to_points(const int points, const float *const *from, float *to,
                                       ptrdiff_t stride, int32_t count) {
    const float *lines[NW_MAX_POINTS];
    NW_UNROLL
    for (int i = 0; i < points; i++)
        lines[i] = from[i]; // NOLINT(clang-analyzer-core.uninitialized.Assign): one a point.
    int32_t c = 0;
    for (; c + NW_LANES <= count; c += NW_LANES)
        nw_vector_to_points(points, lines, c, NW_LANES, to + c, stride);
    if (c < count)
        nw_vector_to_points(points, lines, c, count - c, to + c, stride);
}

/* It writes whole vectors. */
static inline void nw_to_points(int32_t points, const float *const *from, float *to,
                                ptrdiff_t stride, int32_t count) {
    switch (points) {
    case 1: nw_run_to_points(1, from, to, stride, count); break;
    case 4: nw_run_to_points(4, from, to, stride, count); break;
    case 6: nw_run_to_points(6, from, to, stride, count); break;
    default: nw_run_to_points(NW_MAX_POINTS, from, to, stride, count); break;
    }
}

/* The first `count` of a line's `whole` outputs, and what is added to finish them. */
typedef struct {
    float *to;
    const float *bias, *addend;
    ptrdiff_t pitch, addend_pitch;
    int32_t count, whole;
    nw_bounds bounds;
} nw_outputs;

/* Output i is the sum of each point's value times its ith power. */
static NW_INLINE void nw_vector_from_points(const int points, const float *from, ptrdiff_t stride,
                                            const nw_outputs *out, int32_t c, int32_t count,
                                            const int finishes) {
    const nw_vec zero = vec_splat(0);
    const int pairs = points / 2 - 1;
    nw_vec halves[2][NW_MAX_POINTS / 2];
    float powers[NW_MAX_POINTS / 2];
    NW_UNROLL
    for (int pair = 0; pair < pairs; pair++) {
        nw_vec plus = vec_load_some(from + (2 * pair + 1) * stride + c, count, zero);
        nw_vec minus = vec_load_some(from + (2 * pair + 2) * stride + c, count, zero);
        halves[0][pair] = vec_add(plus, minus);
        halves[1][pair] = vec_sub(plus, minus);
        powers[pair] = 1;
    }
    const nw_vec bias = finishes && out->bias ? vec_load_some(out->bias + c, count, zero) : zero;
    NW_UNROLL
    for (int i = 0; i < NW_MAX_POINTS - 2; i++) {
        if (i > 0 && (i >= points - 2 || i >= out->count))
            break;
        nw_vec sum = bias;
        if (i == 0 || i == out->whole - 1)
            sum =
                vec_add(sum, vec_load_some(from + (i ? points - 1 : 0) * stride + c, count, zero));
        NW_UNROLL
        for (int pair = 0; pair < pairs; pair++) {
            sum = vec_fma(halves[i % 2][pair], vec_splat(powers[pair]), sum);
            powers[pair] *= nw_pair_point(points, pair);
        }
        if (finishes && out->addend)
            sum = vec_add(sum, vec_load_some(out->addend + i * out->addend_pitch + c, count, zero));
        vec_store_some(out->to + i * out->pitch + c, count,
                       finishes ? vec_clamp(sum, out->bounds.low, out->bounds.high) : sum);
    }
}

static NW_INLINE void nw_run_from_points(const int points, const float *from, ptrdiff_t stride,
                                         const nw_outputs *given, int32_t count,
                                         const int finishes) {
    const nw_outputs out = *given;
    int32_t c = 0;
    for (; c + NW_LANES <= count; c += NW_LANES)
        nw_vector_from_points(points, from, stride, &out, c, NW_LANES, finishes);
    if (c < count)
        nw_vector_from_points(points, from, stride, &out, c, count - c, finishes);
}

/* `finishes` is a constant wherever this is inlined. */
static NW_INLINE void nw_from_points(int32_t points, const float *from, ptrdiff_t stride,
                                     const nw_outputs *out, int32_t count, const int finishes) {
    switch (points) {
    case 1: nw_run_from_points(1, from, stride, out, count, finishes); break;
    case 4: nw_run_from_points(4, from, stride, out, count, finishes); break;
    case 6: nw_run_from_points(6, from, stride, out, count, finishes); break;
    default: nw_run_from_points(NW_MAX_POINTS, from, stride, out, count, finishes); break;
    }
}

#endif
