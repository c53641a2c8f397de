/* Depthwise convolution, a vector of channels at a time, over weights laid out [tap][channel]. */
#ifndef NW_KERNEL_F32_DEPTHWISE_H
#define NW_KERNEL_F32_DEPTHWISE_H

#include "kernel/f32/params.h"
#include "kernel/f32/strip.h"

/* With a row of seven weights and the input, seven sums fill sixteen registers. Eight hold four. */
#define NW_DEPTHWISE_PIXELS (NW_TILE_VECTORS > 1 ? 7 : 4)
#define NW_DEPTHWISE_TAPS 7

/* A row of the output. The data and weights point at the first row of taps inside the input. */
typedef struct {
    const float *data, *weights, *bias, *residual;
    float *out;
    int32_t tap_rows;
    nw_bounds bounds;
} nw_depthwise_row;

/* For any window. */
static inline void nw_depthwise_pixel(const nw_depthwise_params *p, const nw_depthwise_row *row,
                                      int32_t out_x) {
    nw_range taps = nw_taps_inside(&p->x, out_x);
    nw_vec zero = vec_splat(0);
    for (int32_t c = 0; c < p->channels; c += NW_LANES) {
        int32_t rest = p->channels - c;
        nw_vec sum = row->bias ? vec_load_some(row->bias + c, rest, zero) : zero;
        for (ptrdiff_t y = 0; y < row->tap_rows; y++) {
            for (int32_t x = taps.begin; x < taps.end; x++) {
                ptrdiff_t at = y * p->y.dilation * p->data.row +
                               (ptrdiff_t)nw_tap_position(&p->x, out_x, x) * p->data.pixel;
                const float *weights = row->weights + (y * p->x.taps + x) * p->channels;
                sum = vec_fma(vec_load_some(row->data + at + c, rest, zero),
                              vec_load_some(weights + c, rest, zero), sum);
            }
        }
        if (row->residual) {
            const float *residual = row->residual + (ptrdiff_t)out_x * p->residual.pixel;
            sum = vec_add(sum, vec_load_some(residual + c, rest, zero));
        }
        vec_store_some(row->out + (ptrdiff_t)out_x * p->out.pixel + c, rest,
                       vec_clamp(sum, row->bounds.low, row->bounds.high));
    }
}

/* Neighbouring pixels, which share most of their inputs, so that each is loaded once. `taps`,
 * `stride` and `at_edge` are constants wherever this is inlined. */
static NW_INLINE void nw_depthwise_run(const nw_depthwise_params *p, const nw_depthwise_row *row,
                                       int32_t out_x, const int taps, const int stride,
                                       const int at_edge) {
    const int span = (NW_DEPTHWISE_PIXELS - 1) * stride + taps;
    const int32_t left = nw_tap_position(&p->x, out_x, 0);
    const int32_t begin = -left, end = p->x.in - left, pixels = p->x.out - out_x;
    const ptrdiff_t channels = p->channels, pitch = p->data.pixel, out_pitch = p->out.pixel;
    const ptrdiff_t row_pitch = (ptrdiff_t)p->y.dilation * p->data.row;
    const nw_depthwise_row r = *row;

    for (ptrdiff_t next = 0; next < channels; next += NW_LANES) {
        /* The last vector overlaps the one before it, and so needs no mask. */
        ptrdiff_t c = next + NW_LANES <= channels ? next : channels - NW_LANES;
        nw_vec sums[NW_DEPTHWISE_PIXELS];
        nw_vec bias = r.bias ? vec_load(r.bias + c) : vec_splat(0);
        NW_UNROLL
        for (int i = 0; i < NW_DEPTHWISE_PIXELS; i++)
            sums[i] = bias;

        const float *weights = r.weights + c;
        ptrdiff_t start = left * pitch + c;
        for (int32_t y = 0; y < r.tap_rows; y++, start += row_pitch, weights += taps * channels) {
            nw_vec w[NW_DEPTHWISE_TAPS];
            NW_UNROLL
            for (int tap = 0; tap < taps; tap++)
                w[tap] = vec_load(weights + tap * channels);
            ptrdiff_t at = start;
            NW_UNROLL
            for (int x = 0; x < span; x++, at += pitch) {
                if (at_edge && (x < begin || x >= end))
                    continue;
                nw_vec input = vec_load(r.data + at);
                NW_UNROLL
                for (int i = 0; i < NW_DEPTHWISE_PIXELS; i++)
                    if (x >= i * stride && x < i * stride + taps)
                        sums[i] = vec_fma(input, w[x - i * stride], sums[i]);
            }
        }

        float *out = r.out + out_x * out_pitch + c;
        NW_UNROLL
        for (int i = 0; i < NW_DEPTHWISE_PIXELS; i++)
            if (!at_edge || i < pixels)
                vec_store(out + i * out_pitch, vec_clamp(sums[i], r.bounds.low, r.bounds.high));
    }
}

static NW_INLINE void nw_depthwise_runs(const nw_depthwise_params *p, const nw_depthwise_row *row,
                                        const int taps, const int stride) {
    for (int32_t x = 0; x < p->x.out; x += NW_DEPTHWISE_PIXELS) {
        int32_t last = x + NW_DEPTHWISE_PIXELS - 1;
        if (nw_tap_position(&p->x, x, 0) >= 0 && last < p->x.out &&
            nw_tap_position(&p->x, last, taps - 1) < p->x.in)
            nw_depthwise_run(p, row, x, taps, stride, 0);
        else
            nw_depthwise_run(p, row, x, taps, stride, 1);
    }
}

static inline void nw_depthwise_pixels(const nw_depthwise_params *p, const nw_depthwise_row *row) {
    switch (p->channels >= NW_LANES ? p->window : NW_ANY_WINDOW) {
    case NW_3_TAPS: nw_depthwise_runs(p, row, 3, 1); break;
    case NW_3_TAPS_STRIDED: nw_depthwise_runs(p, row, 3, 2); break;
    case NW_5_TAPS: nw_depthwise_runs(p, row, 5, 1); break;
    case NW_5_TAPS_STRIDED: nw_depthwise_runs(p, row, 5, 2); break;
    case NW_7_TAPS: nw_depthwise_runs(p, row, NW_DEPTHWISE_TAPS, 1); break;
    default:
        for (int32_t x = 0; x < p->x.out; x++)
            nw_depthwise_pixel(p, row, x);
        break;
    }
}

/* The operands are data, weights, bias and residual. An item is a row of the output. */
static inline int nw_depthwise_f32(const nw_depthwise_params *p, const nw_call *call) {
    for (int32_t item = call->begin; item < call->end; item++) {
        int32_t image = item / p->y.out;
        int32_t y = item % p->y.out;
        nw_range taps = nw_taps_inside(&p->y, y);
        ptrdiff_t top = nw_row_start(&p->data, image, nw_tap_position(&p->y, y, taps.begin));
        nw_depthwise_row row = {
            .data = taps.begin < taps.end ? nw_input_at(call, 0, top) : (const float *)call->in[0],
            .weights = (const float *)call->in[1] + (ptrdiff_t)taps.begin * p->x.taps * p->channels,
            .bias = call->in[2],
            .residual = nw_input_at(call, 3, nw_row_start(&p->residual, image, y)),
            .out = nw_output_at_f32(call, nw_row_start(&p->out, image, y)),
            .tap_rows = taps.end - taps.begin,
            .bounds = nw_bounds_of(&p->activation)};
        nw_depthwise_pixels(p, &row);
        nw_activate(&p->activation, row.out, p->out.pixel, p->x.out, p->channels);
    }
    return NW_DONE;
}

#endif
