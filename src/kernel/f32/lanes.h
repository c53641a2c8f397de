/* Reductions, softmax and normalization. An item is one outer position, or a span of them. */
#ifndef NW_KERNEL_F32_LANES_H
#define NW_KERNEL_F32_LANES_H

#include "kernel/f32/math.h"
#include "kernel/f32/params.h"

#include <math.h>

/* A long sum stays accurate as a sum of up to 2048 shorter ones, of this many terms. */
static inline int32_t nw_chunk_of(int32_t terms) { return nw_max(32, terms / 2048 + 1); }

/* A walk over `count` vectors. Along a dense lane they follow each other, and the last may be
 * short. Else each holds one element of `width` neighbouring lanes. */
typedef struct {
    ptrdiff_t step;
    int32_t count, width, last_width;
    int dense;
} nw_sweep;

static inline nw_sweep nw_sweep_at(const nw_lanes *lanes, int32_t lane) {
    int32_t width = nw_min(lanes->inner - lane, NW_BUNDLE_LANES);
    int32_t count = nw_divide_up(lanes->length, NW_BUNDLE_LANES);
    if (lanes->inner > 1)
        return (nw_sweep){lanes->inner, lanes->length, width, width, 0};
    return (nw_sweep){NW_BUNDLE_LANES, count, NW_BUNDLE_LANES,
                      lanes->length - (count - 1) * NW_BUNDLE_LANES, 1};
}

static NW_INLINE int32_t nw_sweep_width(nw_sweep sweep, int32_t i) {
    return i < sweep.count - 1 ? sweep.width : sweep.last_width;
}

static NW_INLINE nw_bundle nw_sweep_load(nw_sweep sweep, const float *from, int32_t i,
                                         nw_bundle rest) {
    return bundle_load_some(from + i * sweep.step, nw_sweep_width(sweep, i), rest);
}

static NW_INLINE void nw_sweep_store(nw_sweep sweep, float *to, int32_t i, nw_bundle x) {
    bundle_store_some(to + i * sweep.step, nw_sweep_width(sweep, i), x);
}

/* Gives every element of a dense lane's vector the sum, or the largest, of them all. */
static NW_INLINE nw_bundle nw_sweep_total(nw_sweep sweep, nw_bundle x, const int largest) {
    float parts[NW_LANES];
    if (!sweep.dense)
        return x;
    NW_UNROLL
    for (int i = 1; i < NW_BUNDLE; i++)
        x.of[0] = largest ? vec_max(x.of[0], x.of[i]) : vec_add(x.of[0], x.of[i]);
    vec_store(parts, x.of[0]);
    NW_UNROLL
    for (int half = NW_LANES / 2; half > 0; half /= 2) {
        NW_UNROLL
        for (int i = 0; i < half; i++) {
            float other = parts[i + half];
            parts[i] = !largest ? parts[i] + other : parts[i] > other ? parts[i] : other;
        }
    }
    return bundle_splat(parts[0]);
}

/* Of x - centre, or of its square. */
static NW_INLINE nw_bundle nw_sweep_sum(nw_sweep sweep, const float *from, nw_bundle centre,
                                        const int squares) {
    nw_bundle total = bundle_splat(0);
    for (int32_t i = 0; i < sweep.count;) {
        nw_bundle sum = bundle_splat(0);
        for (int32_t end = nw_min(i + nw_chunk_of(sweep.count), sweep.count); i < end; i++) {
            nw_bundle x = bundle_sub(nw_sweep_load(sweep, from, i, centre), centre);
            sum = squares ? bundle_fma(x, x, sum) : bundle_add(x, sum);
        }
        total = bundle_add(total, sum);
    }
    return nw_sweep_total(sweep, total, 0);
}

/* The output may be the input. */
static inline void nw_softmax_sweep(nw_sweep sweep, const float *in, float *out, int logarithm) {
    nw_bundle nothing = bundle_splat(-INFINITY);
    nw_bundle largest = nothing;
    for (int32_t i = 0; i < sweep.count; i++)
        largest = bundle_max(nw_sweep_load(sweep, in, i, nothing), largest);
    largest = nw_sweep_total(sweep, largest, 1);

    nw_bundle total = bundle_splat(0);
    for (int32_t i = 0; i < sweep.count;) {
        nw_bundle sum = bundle_splat(0);
        for (int32_t end = nw_min(i + nw_chunk_of(sweep.count), sweep.count); i < end; i++) {
            nw_bundle x = bundle_sub(nw_sweep_load(sweep, in, i, nothing), largest);
            nw_bundle e = bundle_exp_normal(x);
            sum = bundle_add(sum, e);
            nw_sweep_store(sweep, out, i, logarithm ? x : e);
        }
        total = bundle_add(total, sum);
    }
    total = nw_sweep_total(sweep, total, 0);

    nw_bundle scale = logarithm ? bundle_splat(1) : bundle_div(bundle_splat(1), total);
    float shifts[NW_BUNDLE_LANES] = {0};
    if (logarithm) {
        bundle_store(shifts, total);
        for (int i = 0; i < NW_BUNDLE_LANES; i++)
            shifts[i] = -logf(shifts[i]);
    }
    nw_bundle shift = bundle_load(shifts);
    for (int32_t i = 0; i < sweep.count; i++)
        nw_sweep_store(sweep, out, i,
                       bundle_fma(nw_sweep_load(sweep, out, i, shift), scale, shift));
}

static inline int nw_softmax_f32(const nw_softmax_f32_params *p, const nw_call *call) {
    for (ptrdiff_t item = call->begin; item < call->end; item++) {
        for (int32_t lane = 0; lane < p->lanes.inner; lane += NW_BUNDLE_LANES) {
            ptrdiff_t start = item * p->lanes.length * p->lanes.inner + lane;
            nw_softmax_sweep(nw_sweep_at(&p->lanes, lane), (const float *)call->in[0] + start,
                             (float *)call->out[0] + start, p->logarithm);
        }
    }
    return NW_DONE;
}

/* Of a scale or a bias, which has one number for each position along the lane. */
static NW_INLINE nw_bundle nw_sweep_parameter(nw_sweep sweep, const float *numbers, int32_t i) {
    return sweep.dense ? nw_sweep_load(sweep, numbers, i, bundle_splat(0))
                       : bundle_splat(numbers[i]);
}

/* The operands are the tensor, and optionally a scale and a bias. The output may be the input. */
static inline int nw_norm_f32(const nw_norm_f32_params *p, const nw_call *call) {
    const float *scale = call->in[1], *bias = call->in[2];
    nw_bundle length = bundle_splat((float)p->lanes.length);
    for (ptrdiff_t item = (ptrdiff_t)call->begin * p->span; item < (ptrdiff_t)call->end * p->span;
         item++) {
        for (int32_t lane = 0; lane < p->lanes.inner; lane += NW_BUNDLE_LANES) {
            ptrdiff_t start = item * p->lanes.length * p->lanes.inner + lane;
            const float *in = nw_input_at(call, 0, start);
            float *out = nw_output_at_f32(call, start);
            nw_sweep sweep = nw_sweep_at(&p->lanes, lane);
            nw_bundle mean = bundle_div(nw_sweep_sum(sweep, in, bundle_splat(0), 0), length);
            nw_bundle variance = bundle_div(nw_sweep_sum(sweep, in, mean, 1), length);
            nw_bundle gain = bundle_div(
                bundle_splat(1), bundle_sqrt(bundle_add(variance, bundle_splat(p->epsilon))));
            for (int32_t i = 0; i < sweep.count; i++) {
                nw_bundle x = bundle_mul(bundle_sub(nw_sweep_load(sweep, in, i, mean), mean), gain);
                if (scale)
                    x = bundle_mul(x, nw_sweep_parameter(sweep, scale, i));
                if (bias)
                    x = bundle_add(x, nw_sweep_parameter(sweep, bias, i));
                nw_sweep_store(sweep, out, i, x);
            }
        }
    }
    return NW_DONE;
}

static NW_INLINE nw_bundle nw_combine(nw_reduction reduction, nw_bundle a, nw_bundle b) {
    switch (reduction) {
    case NW_PRODUCT: return bundle_mul(a, b);
    case NW_MAXIMUM: return bundle_maximum(a, b);
    case NW_MINIMUM: return bundle_minimum(a, b);
    default: return bundle_add(a, b);
    }
}

/* Reduces `rows` dense rows to one, a chunk of them at a time so that they are read in order. */
static inline void nw_reduce_rows(nw_reduction reduction, float *out, const float *in, int32_t rows,
                                  int32_t width) {
    for (ptrdiff_t chunk = 0; chunk < rows; chunk += nw_chunk_of(rows)) {
        int32_t count = nw_min(nw_chunk_of(rows), rows - (int32_t)chunk);
        for (int32_t lane = 0; lane < width; lane += NW_BUNDLE_LANES) {
            const float *from = in + chunk * width + lane;
            int32_t rest = width - lane;
            nw_bundle total = bundle_load_some(from, rest, bundle_splat(0));
            for (ptrdiff_t i = 1; i < count; i++)
                total =
                    nw_combine(reduction, total, bundle_load_some(from + i * width, rest, total));
            if (chunk > 0)
                total = nw_combine(reduction, total, bundle_load_some(out + lane, rest, total));
            bundle_store_some(out + lane, rest, total);
        }
    }
}

/* A dense lane is folded into one short row, and that in halves. */
static inline void nw_reduce_lane(nw_reduction reduction, float *out, const float *in,
                                  int32_t length) {
    float parts[2 * NW_BUNDLE_LANES] = {0};
    int32_t rows = length / NW_BUNDLE_LANES;
    int32_t count = rows > 0 ? NW_BUNDLE_LANES : 0;
    nw_reduce_rows(reduction, parts, in, rows, NW_BUNDLE_LANES);
    for (int32_t i = rows * NW_BUNDLE_LANES; i < length; i++)
        parts[count++] = in[i];
    for (int32_t half; count > 1; count -= half) {
        half = count / 2;
        nw_bundle first = bundle_load_some(parts, half, bundle_splat(0));
        nw_bundle last = bundle_load_some(parts + count - half, half, first);
        bundle_store_some(parts, half, nw_combine(reduction, first, last));
    }
    *out = parts[0];
}

static inline int nw_reduce_f32(const nw_reduce_f32_params *p, const nw_call *call) {
    for (ptrdiff_t item = call->begin; item < call->end; item++) {
        const float *in = (const float *)call->in[0] + item * p->lanes.length * p->lanes.inner;
        float *out = (float *)call->out[0] + item * p->lanes.inner;
        if (p->lanes.inner == 1)
            nw_reduce_lane(p->reduction, out, in, p->lanes.length);
        else
            nw_reduce_rows(p->reduction, out, in, p->lanes.length, p->lanes.inner);
        for (int32_t i = 0; p->reduction == NW_MEAN && i < p->lanes.inner; i++)
            out[i] /= (float)p->lanes.length;
    }
    return NW_DONE;
}

#endif
