/* A convolution of so few channels, such as a network's first, that a tap is too short a segment.
 * The input rows under an output row are gathered into a strip of [x][row][channel], in which each
 * window is one dense run. The input may therefore have any strides, channels first included. */
#ifndef NW_KERNEL_F32_CONV_NARROW_H
#define NW_KERNEL_F32_CONV_NARROW_H

#include "kernel/f32/gemm.h"

#include <string.h>

static inline void nw_gather_strip(const nw_conv_narrow_params *p, float *strip,
                                   const nw_call *call, int32_t image, int32_t out_y) {
    ptrdiff_t pitch = (ptrdiff_t)p->y.taps * p->channels;
    ptrdiff_t stride = p->data.pixel;
    nw_range rows = nw_taps_inside(&p->y, out_y);
    ptrdiff_t begin = nw_max(p->pad, 0);
    ptrdiff_t end = nw_min(p->width + p->pad, p->strip_width);
    if (rows.end - rows.begin < p->y.taps)
        memset(strip, 0, (size_t)(p->strip_width * pitch) * sizeof(float));
    for (int32_t row = rows.begin; row < rows.end; row++) {
        for (ptrdiff_t channel = 0; channel < p->channels; channel++) {
            ptrdiff_t line = nw_row_start(&p->data, image, nw_tap_position(&p->y, out_y, row));
            const float *from = nw_input_at(call, 0, line + channel * p->channel_stride);
            float *to = strip + (ptrdiff_t)row * p->channels + channel;
            for (ptrdiff_t x = begin; x < end; x++)
                to[x * pitch] = from[(x - p->pad) * stride];
        }
    }
}

/* The operands are data, packed weights, bias and residual. An item is a row of the output. The
 * scratch holds the strip. */
static inline int nw_conv_narrow_f32(const nw_conv_narrow_params *p, const nw_call *call) {
    memset(call->scratch, 0,
           (size_t)p->strip_width * (size_t)(p->y.taps * p->channels) * sizeof(float));
    for (int32_t item = call->begin; item < call->end; item++) {
        int32_t image = item / p->y.out;
        int32_t y = item % p->y.out;
        nw_gather_strip(p, call->scratch, call, image, y);
        nw_product_operands operands = {
            .data = call->scratch,
            .weights = call->in[1],
            .bias = call->in[2],
            .residual = nw_input_at(call, 3, nw_row_start(&p->product.residual, image, y)),
            .out = nw_output_at_f32(call, nw_row_start(&p->product.out, image, y))};
        nw_multiply(&p->product, &operands, nw_all_columns(&p->product, 0, p->product.x.out));
    }
    return NW_DONE;
}

#endif
