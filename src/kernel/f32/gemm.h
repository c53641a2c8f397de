/* Matrix products and convolutions. The data is read where it lies, through a pointer for each row
 * and tap, while a block of packed weights stays in the second-level cache. */
#ifndef NW_KERNEL_F32_GEMM_H
#define NW_KERNEL_F32_GEMM_H

#include "kernel/f32/strip.h"
#include "kernel/f32/tile.h"

#include <string.h>

/* The residual and the output point at the first pixel to do, the others at their start. The data's
 * own first element lies at `origin`. */
typedef struct {
    const float *data, *weights, *bias, *residual, *zeros;
    float *out;
    ptrdiff_t origin;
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
    ptrdiff_t corner = operands->origin + (ptrdiff_t)y * p->data.row + (ptrdiff_t)x * p->data.pixel;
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
    int32_t bands = nw_divide_up(pixels.end - pixels.begin, NW_TILE_ROWS);
    int first = depth.begin == 0;
    int last = depth.end == p->weights.depth;

    const nw_operation identity = {NW_FN_IDENTITY, 0, 0};
    nw_tap taps[NW_MAX_SEGMENTS];
    nw_segment segments[NW_MAX_SEGMENTS];
    nw_tile tile = {.segments = segments,
                    .segment_count = nw_cut_segments(p, depth, taps, segments),
                    .bias = first && operands->bias ? operands->bias + columns.begin : NULL,
                    .addend_pitch = first ? p->residual.pixel : p->out.pixel,
                    .out_pitch = p->out.pixel,
                    .bounds = nw_bounds_of(last ? &p->activation : &identity)};
    nw_aim_at_weights(&tile, &p->weights, operands->weights, depth, columns.begin, bands);
    const float *addend = first ? operands->residual : operands->out;

    int32_t out_y = pixels.begin / p->x.out;
    int32_t out_x = pixels.begin % p->x.out;
    for (int32_t done = 0; bands > 0; bands--) {
        int32_t rows = nw_band_rows(pixels.end - pixels.begin - done, bands);
        if (p->is_matrix) {
            const ptrdiff_t pitch = (ptrdiff_t)p->x.stride * p->data.pixel;
            ptrdiff_t first_row = operands->origin + (pixels.begin + done) * pitch + depth.begin;
            nw_aim_evenly(segments, operands->data + first_row, pitch, rows);
        }
        for (int32_t row = 0; !p->is_matrix && row < rows; row++) {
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

static inline void nw_multiply(const nw_product *p, const nw_product_operands *operands,
                               nw_patch patch) {
    const nw_packing *weights = &p->weights;
    for (nw_range columns = {patch.columns.begin, 0}; columns.begin < patch.columns.end;
         columns.begin = columns.end) {
        columns.end = nw_min(nw_block_end(weights, columns.begin), patch.columns.end);
        nw_range depth = {0, 0};
        do {
            depth.begin = depth.end;
            depth.end += nw_min(weights->depth_block, weights->depth - depth.begin);
            nw_multiply_block(p, operands, patch.rows, depth, columns);
        } while (depth.end < weights->depth);
    }
}

static inline nw_patch nw_all_columns(const nw_product *p, int32_t first_row, int32_t rows) {
    return (nw_patch){{first_row, first_row + rows}, {0, p->weights.columns}};
}

/* Some of one line, counted over all the images. */
static inline void nw_multiply_line(const nw_gemm_params *p, const nw_call *call, int32_t index,
                                    nw_patch patch) {
    const nw_product *product = &p->product;
    int32_t lines = product->y.out * product->x.out / product->line;
    int32_t line = index % lines;
    ptrdiff_t at[5];
    for (int i = 0; i < 5; i++)
        at[i] = nw_offset_at(&p->images, p->images.rank, &p->strides[i], index / lines);
    at[3] += (ptrdiff_t)line * product->residual.row;
    at[4] += (ptrdiff_t)line * product->out.row;
    for (int32_t pixel = patch.rows.begin, count; pixel < patch.rows.end; pixel += count) {
        count = nw_next_block(patch.rows.end - pixel, p->split.row_block);
        nw_product_operands operands = {
            .data = call->in[0],
            .weights = nw_input_at(call, 1, at[1]),
            .bias = nw_input_at(call, 2, at[2]),
            .residual = nw_input_at(call, 3, at[3] + (ptrdiff_t)pixel * product->residual.pixel),
            .zeros = call->scratch,
            .out = nw_output_at_f32(call, at[4] + (ptrdiff_t)pixel * product->out.pixel),
            .origin = at[0] - call->skipped[0]};
        int32_t first = line * product->line + pixel;
        nw_multiply(product, &operands, (nw_patch){{first, first + count}, patch.columns});
    }
}

/* The operands are data, packed weights, bias and residual. The items split each line. */
static inline int nw_gemm_f32(const nw_gemm_params *p, const nw_call *call) {
    int32_t line = p->product.line, columns = p->product.weights.columns;
    int32_t units = nw_divide_up(p->split.by_columns ? columns : line, p->split.unit);
    if (p->zeros > 0)
        memset(call->scratch, 0, (size_t)p->zeros * sizeof(float));
    for (int32_t item = call->begin, count; item < call->end; item += count) {
        int32_t first = item % units;
        count = nw_min(units - first, call->end - item);
        nw_multiply_line(p, call, item / units,
                         nw_patch_of(&p->split, line, columns, (nw_range){first, first + count}));
    }
    return NW_DONE;
}

#endif
