/* 8-bit depthwise convolution. For a vector of channels, the input is staged with its padding as
 * pairs of neighbouring taps, which one multiplication of 16-bit halves then takes together. */
#ifndef NW_KERNEL_I8_DEPTHWISE_H
#define NW_KERNEL_I8_DEPTHWISE_H

#include "kernel/i8/finish.h"

/* A block of the output's rows, for a vector of channels. */
typedef struct {
    const uint8_t *image;
    nw_ivec *weights, *staged, *sums;
    int32_t top, rows, count;
} nw_depthwise_block;

/* Gives the bias. A last tap that is alone is paired with zero. */
static inline nw_ivec nw_pair_weights(const nw_depthwise_i8_params *p, const nw_call *call,
                                      size_t channel, nw_ivec *to) {
    const ptrdiff_t rows = p->windows.y.taps, taps = p->windows.x.taps;
    const nw_panel_terms *terms = (const nw_panel_terms *)call->in[2] + channel / NW_I8_PANEL;
    const uint8_t *from = (const uint8_t *)call->in[1] + channel % NW_I8_PANEL +
                          (ptrdiff_t)(channel / NW_I8_PANEL) * rows * taps * NW_I8_PANEL;
    const nw_ivec zero_point = ivec_load(terms->zero_points + channel % NW_I8_PANEL) + 128;
    for (ptrdiff_t y = 0; y < rows; y++, from += taps * NW_I8_PANEL) {
        for (ptrdiff_t x = 0; x < taps; x += 2) {
            nw_ivec pair[2] = {ivec_splat(0), ivec_splat(0)};
            NW_UNROLL
            for (ptrdiff_t half = 0; half < 2; half++)
                if (x + half < taps)
                    pair[half] =
                        (ivec_load_bytes(from + (x + half) * NW_I8_PANEL, NW_INT_LANES) ^ 128) -
                        zero_point;
            *to++ = ivec_pair(pair[0], pair[1]);
        }
    }
    return ivec_load(terms->biases[0] + channel % NW_I8_PANEL);
}

/* A column at a time, since all of one meets the padding in the same way. `count` is a constant
 * wherever the vector is whole. */
static NW_INLINE void nw_stage_pairs(const nw_depthwise_i8_params *p,
                                     const nw_depthwise_block *block, const int32_t count) {
    const nw_byte_windows w = p->windows;
    const ptrdiff_t width = p->width, step = p->step;
    const ptrdiff_t height = nw_span_under(&w.y, block->rows);
    const ptrdiff_t top = nw_tap_position(&w.y, block->top, 0);
    const ptrdiff_t begin = nw_min(nw_max((int32_t)-top, 0), (int32_t)height);
    const ptrdiff_t end = nw_max(nw_min(w.y.in - (int32_t)top, (int32_t)height), (int32_t)begin);
    const nw_ivec flip = ivec_splat((uint32_t)w.flip * 0x00010001U);
    const nw_ivec blank = ivec_splat((uint32_t)w.padding * 0x00010001U) ^ flip;
    const uint8_t *image = block->image;
    nw_ivec *staged = block->staged;
    uint8_t padding[NW_INT_LANES];
    memset(padding, w.padding, sizeof padding);

    for (ptrdiff_t i = 0; i < begin * width; i++)
        staged[i] = blank;
    for (ptrdiff_t i = end * width; i < height * width; i++)
        staged[i] = blank;
    for (ptrdiff_t i = 0, x = -w.x.pad; i < width && begin < end; i++, x += step) {
        const uint8_t *taps[2] = {padding, padding};
        ptrdiff_t pitches[2] = {0, 0};
        NW_UNROLL
        for (ptrdiff_t half = 0; half < 2; half++) {
            ptrdiff_t at = x + half * w.x.dilation;
            if (at >= 0 && at < w.x.in) {
                taps[half] = image + (top + begin) * w.data.row + at * w.data.pixel;
                pitches[half] = w.data.row;
            }
        }
        for (ptrdiff_t y = 0; y < end - begin; y++)
            staged[(begin + y) * width + i] =
                ivec_load_pairs(taps[0] + y * pitches[0], taps[1] + y * pitches[1], count) ^ flip;
    }
}

/* `tap_rows` and `pairs` are constants for the common windows. */
static NW_INLINE void nw_sum_pairs(const nw_depthwise_i8_params *p, const nw_depthwise_block *block,
                                   nw_ivec bias, const nw_ivec *weights, const int tap_rows,
                                   const int pairs) {
    const nw_byte_windows *w = &p->windows;
    const ptrdiff_t advance = w->x.stride / p->step, spacing = 2 * w->x.dilation / p->step;
    const ptrdiff_t row_pitch = (ptrdiff_t)w->y.dilation * p->width;
    const ptrdiff_t line_pitch = (ptrdiff_t)w->y.stride * p->width;
    const ptrdiff_t rows = block->rows, columns = w->x.out;
    const nw_ivec *staged = block->staged;
    nw_ivec *sums = block->sums;
    for (ptrdiff_t row = 0; row < rows; row++) {
        for (ptrdiff_t column = 0; column < columns; column++) {
            const nw_ivec *corner = staged + row * line_pitch + column * advance;
            nw_ivec sum = bias;
            NW_UNROLL_THRICE
            for (int y = 0; y < tap_rows; y++)
                for (int x = 0; x < pairs; x++)
                    sum =
                        ivec_dot2(sum, corner[y * row_pitch + x * spacing], weights[y * pairs + x]);
            *sums++ = sum;
        }
    }
}

static inline void nw_depthwise_sums(const nw_depthwise_i8_params *p,
                                     const nw_depthwise_block *block, const nw_ivec *bias) {
    int tap_rows = p->windows.y.taps;
    int pairs = (p->windows.x.taps + 1) / 2;
    const nw_ivec *w = block->weights;
    if (block->count == NW_INT_LANES)
        nw_stage_pairs(p, block, NW_INT_LANES);
    else
        nw_stage_pairs(p, block, block->count);
    if (tap_rows == 3 && pairs == 2) {
        const nw_ivec held[] = {w[0], w[1], w[2], w[3], w[4], w[5]};
        nw_sum_pairs(p, block, *bias, held, 3, 2);
    } else {
        nw_sum_pairs(p, block, *bias, w, tap_rows, pairs);
    }
}

/* The operands are data, packed weights and their terms. An item is a block of an image's rows. The
 * scratch holds vectors: the paired weights, the staged input and the sums. */
static inline int nw_depthwise_i8(const nw_depthwise_i8_params *p, const nw_call *call) {
    const nw_byte_windows *w = &p->windows;
    int32_t blocks = nw_divide_up(w->y.out, p->block_rows);
    nw_depthwise_block block = {.weights = call->scratch};
    block.staged = block.weights + (ptrdiff_t)w->y.taps * ((w->x.taps + 1) / 2);
    block.sums = block.staged + (ptrdiff_t)nw_span_under(&w->y, p->block_rows) * p->width;
    for (int32_t item = call->begin; item < call->end; item++) {
        int32_t image = item / blocks;
        block.top = item % blocks * p->block_rows;
        block.rows = nw_min(p->block_rows, w->y.out - block.top);
        ptrdiff_t out = ((ptrdiff_t)image * w->y.out + block.top) * w->x.out * w->out_pitch;
        for (int32_t c = 0; c < p->channels; c += NW_INT_LANES) {
            block.image = (const uint8_t *)call->in[0] + nw_row_start(&w->data, image, 0) + c;
            block.count = nw_min(p->channels - c, NW_INT_LANES);
            nw_ivec bias = nw_pair_weights(p, call, (size_t)c, block.weights);
            nw_depthwise_sums(p, &block, &bias);
            nw_sum_block sums = {(const uint32_t *)block.sums,
                                 NW_INT_LANES,
                                 nw_output_at(&p->finish, call->out[0], out + c),
                                 w->out_pitch,
                                 block.rows * w->x.out,
                                 block.count,
                                 call->in[2],
                                 (size_t)c};
            nw_finish_block(&p->finish, &sums);
        }
    }
    return NW_DONE;
}

#endif
