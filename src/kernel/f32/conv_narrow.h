/* A convolution with so few channels to a group, such as a network's first, that a tap is too short
 * a segment. The input rows under an output row are copied into a padded strip, where a table gives
 * each element of a window. The input may therefore have any strides, channels first included. */
#ifndef NW_KERNEL_F32_CONV_NARROW_H
#define NW_KERNEL_F32_CONV_NARROW_H

#include "kernel/f32/strip.h"
#include "kernel/f32/tile.h"

#include <string.h>

/* One row of the input: for each plane, `run` floats a pixel. */
static inline void nw_fill_strip_row(const nw_conv_narrow_params *p, float *to, const float *from) {
    const ptrdiff_t run = p->run, pixel = p->data.pixel, width = p->strip_width;
    const ptrdiff_t begin = nw_max(p->x.pad, 0), end = nw_min(p->x.in + p->x.pad, p->strip_width);
    for (ptrdiff_t plane = 0; plane < p->planes && begin < end; plane++) {
        const float *source = from + (plane * p->channel_stride + (begin - p->x.pad) * pixel);
        float *line = to + (plane * width + begin) * run;
        if (pixel == run)
            memcpy(line, source, (size_t)((end - begin) * run) * sizeof(float));
        for (ptrdiff_t x = 0; pixel != run && x < end - begin; x++)
            for (ptrdiff_t i = 0; i < run; i += NW_LANES)
                vec_store_some(
                    line + x * run + i, (int32_t)(run - i),
                    vec_load_some(source + x * pixel + i, (int32_t)(run - i), vec_splat(0)));
    }
}

static inline void nw_fill_strip(const nw_conv_narrow_params *p, const nw_call *call, int32_t image,
                                 int32_t out_y) {
    const ptrdiff_t length = nw_strip_row_length(p);
    for (int32_t tap = 0; tap < p->y.taps; tap++) {
        float *to = (float *)call->scratch + tap * length;
        int32_t y = nw_tap_position(&p->y, out_y, tap);
        if (y >= 0 && y < p->y.in)
            nw_fill_strip_row(p, to, nw_input_at(call, 0, nw_row_start(&p->data, image, y)));
        else
            memset(to, 0, (size_t)length * sizeof(float));
    }
}

static inline void nw_multiply_scattered(nw_tile *tile, int32_t rows, int32_t columns) {
    nw_band_of(tile, rows, columns, 1);
}

/* One block of each group's columns, along a row of the output. */
static inline void nw_multiply_strip(const nw_conv_narrow_params *p, const nw_call *call,
                                     int32_t image, int32_t y, int32_t column) {
    const nw_packing *weights = &p->weights;
    const int32_t width = nw_block_end(weights, column) - column;
    const ptrdiff_t pitch = (ptrdiff_t)p->x.stride * p->run;
    nw_segment segment = {.length = weights->depth};
    nw_tile tile = {.segments = &segment,
                    .segment_count = 1,
                    .offsets = call->in[4],
                    .addend_pitch = p->residual.pixel,
                    .out_pitch = p->out.pixel,
                    .bounds = nw_bounds_of(&p->activation)};
    int32_t bands = nw_divide_up(p->x.out, NW_TILE_ROWS);
    nw_aim_at_weights(&tile, weights, call->in[1], (nw_range){0, weights->depth}, column, bands);
    const float *first_weights = tile.weights;
    for (int32_t x = 0, rows; bands > 0; bands--, x += rows) {
        rows = nw_band_rows(p->x.out - x, bands);
        for (ptrdiff_t group = 0; group < p->groups; group++) {
            ptrdiff_t filter = group * weights->columns + column;
            nw_aim_evenly(&segment,
                          (const float *)call->scratch + x * pitch + group * p->group_stride, pitch,
                          rows);
            tile.weights = first_weights + group * nw_packed_size(weights);
            tile.bias = nw_input_at(call, 2, filter);
            tile.addend = nw_input_at(
                call, 3, nw_row_start(&p->residual, image, y) + x * tile.addend_pitch + filter);
            tile.out = nw_output_at_f32(call, nw_row_start(&p->out, image, y) + x * tile.out_pitch +
                                                  filter);
            nw_multiply_scattered(&tile, rows, width);
        }
    }
}

/* The operands are data, packed weights, bias, residual and the table. An item is a row of the
 * output. The scratch holds the strip. */
static inline int nw_conv_narrow_f32(const nw_conv_narrow_params *p, const nw_call *call) {
    if (call->begin < call->end)
        memset(call->scratch, 0, (size_t)(p->y.taps * nw_strip_row_length(p)) * sizeof(float));
    for (int32_t item = call->begin; item < call->end; item++) {
        int32_t image = item / p->y.out;
        int32_t y = item % p->y.out;
        nw_fill_strip(p, call, image, y);
        for (int32_t column = 0; column < p->weights.columns; column += p->weights.column_block)
            nw_multiply_strip(p, call, image, y, column);
        nw_activate(&p->activation, nw_output_at_f32(call, nw_row_start(&p->out, image, y)),
                    p->out.pixel, p->x.out, p->groups * p->weights.columns);
    }
    return NW_DONE;
}

#endif
