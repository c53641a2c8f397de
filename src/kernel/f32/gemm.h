/* Matrix products and convolutions. The data is read where it lies, through a pointer for each row
 * and tap, while a block of packed weights stays in the second-level cache. */
#ifndef NW_KERNEL_F32_GEMM_H
#define NW_KERNEL_F32_GEMM_H

#include "kernel/f32/strip.h"
#include "kernel/f32/tile.h"

#include <string.h>

/* The residual and the output point at the first pixel to do, the others at their start. */
typedef struct {
    const float *data, *weights, *bias, *residual, *zeros;
    float *out;
} nw_product_operands;

/* Where a segment's data lies, from the corner of a pixel's window. */
typedef struct {
    int32_t y, x;
    ptrdiff_t offset;
} nw_tap;

static inline int32_t nw_cut_segments(const nw_product *p, nw_range depth, nw_tap *taps,
                                      nw_segment *segments) {
    int32_t count = 0;
    for (int32_t at = depth.begin; at < depth.end; count++) {
        int32_t tap = at / p->channels;
        int32_t channel = at % p->channels;
        int32_t y = tap / p->x.taps * p->y.dilation;
        int32_t x = tap % p->x.taps * p->x.dilation;
        int32_t length = nw_min(p->channels - channel, depth.end - at);
        taps[count] =
            (nw_tap){y, x, (ptrdiff_t)y * p->data.row + (ptrdiff_t)x * p->data.pixel + channel};
        segments[count].length = length;
        at += length;
    }
    return count;
}

/* Points one row of each segment at the window of an output pixel. */
static NW_INLINE void nw_aim_row(const nw_product *p, const nw_product_operands *operands,
                                 const nw_tap *taps, nw_segment *segments, int32_t count,
                                 int32_t row, int32_t out_y, int32_t out_x) {
    int32_t y = nw_tap_position(&p->y, out_y, 0);
    int32_t x = nw_tap_position(&p->x, out_x, 0);
    ptrdiff_t corner = (ptrdiff_t)y * p->data.row + (ptrdiff_t)x * p->data.pixel;
    for (int32_t i = 0; i < count; i++) {
        int inside = (uint32_t)(y + taps[i].y) < (uint32_t)p->y.in &&
                     (uint32_t)(x + taps[i].x) < (uint32_t)p->x.in;
        segments[i].rows[row] =
            inside ? operands->data + (corner + taps[i].offset) : operands->zeros;
    }
}

/* One block of weights over some pixels of a line. Between blocks of depth, the output holds the
 * partial sums. */
static inline void nw_multiply_block(const nw_product *p, const nw_product_operands *operands,
                                     nw_range pixels, nw_range depth, nw_range columns) {
    int32_t width = columns.end - columns.begin;
    ptrdiff_t padded_width = (ptrdiff_t)nw_divide_up(width, NW_PANEL) * NW_PANEL;
    int32_t length = depth.end - depth.begin;
    int32_t bands = nw_divide_up(pixels.end - pixels.begin, NW_TILE_ROWS);
    int first = depth.begin == 0;
    int last = depth.end == p->weights.depth;

    nw_tap taps[NW_MAX_SEGMENTS];
    nw_segment segments[NW_MAX_SEGMENTS];
    nw_tile tile = {.segments = segments,
                    .segment_count = nw_cut_segments(p, depth, taps, segments),
                    .weights = operands->weights + (ptrdiff_t)columns.begin * p->weights.depth +
                               depth.begin * padded_width,
                    .panel_stride = (ptrdiff_t)length * NW_PANEL,
                    .bias = first && operands->bias ? operands->bias + columns.begin : NULL,
                    .addend_pitch = first ? p->residual.pixel : p->out.pixel,
                    .out_pitch = p->out.pixel,
                    .bounds = nw_bounds_of(last ? &p->activation : &(nw_operation){0})};
    tile.ahead = (uintptr_t)(tile.weights + length * padded_width);
    /* A single band streams its weights as fast as they come, with no time to fetch others. */
    int32_t tile_bytes = NW_TILE_VECTORS * NW_LANES * (int32_t)sizeof(float);
    tile.ahead_step = bands > 1 ? (uintptr_t)nw_min(nw_divide_up(tile_bytes, bands), 64) : 0;
    const float *addend = first ? operands->residual : operands->out;

    int32_t out_y = pixels.begin / p->x.out;
    int32_t out_x = pixels.begin % p->x.out;
    /* Short bands keep the multipliers waiting, so the last few share the shortfall. */
    int32_t shortfall = bands * NW_TILE_ROWS - (pixels.end - pixels.begin);
    for (ptrdiff_t done = 0; bands > 0; bands--) {
        int32_t cut = shortfall < bands ? 0 : shortfall / bands;
        int32_t rows = NW_TILE_ROWS - cut;
        shortfall -= cut;
        for (int32_t row = 0; row < rows; row++) {
            nw_aim_row(p, operands, taps, segments, tile.segment_count, row, out_y, out_x);
            if (++out_x == p->x.out) {
                out_x = 0;
                out_y++;
            }
        }
        tile.out = operands->out + done * tile.out_pitch + columns.begin;
        tile.addend = addend ? addend + done * tile.addend_pitch + columns.begin : NULL;
        nw_multiply_band(&tile, rows, width);
        if (last)
            nw_activate(&p->activation, tile.out, tile.out_pitch, rows, width);
        done += rows;
    }
}

/* The whole depth, for the block of columns that starts here. */
static inline void nw_multiply_columns(const nw_product *p, const nw_product_operands *operands,
                                       nw_range pixels, int32_t column) {
    const nw_packing *weights = &p->weights;
    nw_range columns = {column, column + nw_min(weights->column_block, weights->columns - column)};
    nw_range depth = {0, 0};
    do {
        depth.begin = depth.end;
        depth.end += nw_min(weights->depth_block, weights->depth - depth.begin);
        nw_multiply_block(p, operands, pixels, depth, columns);
    } while (depth.end < weights->depth);
}

static inline void nw_multiply(const nw_product *p, const nw_product_operands *operands,
                               nw_range pixels) {
    for (int32_t column = 0; column < p->weights.columns; column += p->weights.column_block)
        nw_multiply_columns(p, operands, pixels, column);
}

/* The operands are data, packed weights, bias and residual. An item is a block of columns for a
 * block of pixels. */
static inline int nw_gemm_f32(const nw_gemm_params *p, const nw_call *call) {
    const nw_product *product = &p->product;
    int32_t column_blocks = nw_divide_up(product->weights.columns, product->weights.column_block);
    int32_t pixel_blocks = nw_divide_up(product->line, p->pixel_block);
    int32_t lines = product->y.out * product->x.out / product->line;
    if (p->zeros > 0)
        memset(call->scratch, 0, (size_t)p->zeros * sizeof(float));

    for (int32_t item = call->begin; item < call->end; item++) {
        int32_t block = item / column_blocks;
        int32_t pixel = block % pixel_blocks * p->pixel_block;
        int32_t line = block / pixel_blocks % lines;
        ptrdiff_t at[5];
        for (int i = 0; i < 5; i++)
            at[i] = nw_offset_at(&p->images, p->images.rank, &p->strides[i],
                                 block / pixel_blocks / lines);
        at[3] +=
            (ptrdiff_t)line * product->residual.row + (ptrdiff_t)pixel * product->residual.pixel;
        at[4] += (ptrdiff_t)line * product->out.row + (ptrdiff_t)pixel * product->out.pixel;
        nw_product_operands operands = {.data = (const float *)call->in[0] + at[0],
                                        .weights = (const float *)call->in[1] + at[1],
                                        .bias = nw_optional_at(call->in[2], at[2]),
                                        .residual = nw_optional_at(call->in[3], at[3]),
                                        .zeros = call->scratch,
                                        .out = (float *)call->out[0] + at[4]};
        int32_t begin = line * product->line + pixel;
        nw_range pixels = {begin, begin + nw_min(p->pixel_block, product->line - pixel)};
        nw_multiply_columns(product, &operands, pixels,
                            item % column_blocks * product->weights.column_block);
    }
    return NW_DONE;
}

#endif
