/* Convolution by Winograd's minimal filtering. Along each axis a tile of the input becomes its
 * values at a few points, each point is one matrix product with weights transformed alike, and the
 * products become a tile of the output. */
#ifndef NW_KERNEL_F32_WINOGRAD_H
#define NW_KERNEL_F32_WINOGRAD_H

#include "kernel/f32/strip.h"
#include "kernel/f32/tile.h"
#include "kernel/f32/transforms.h"

/* The corner of a tile in the output. */
typedef struct {
    int32_t image, y, x;
} nw_corner;

static inline nw_corner nw_corner_of(const nw_winograd_params *p, int32_t tile) {
    int32_t high = nw_tile_outputs(&p->y, p->y_points), wide = nw_tile_outputs(&p->x, p->x_points);
    int32_t across = nw_divide_up(p->x.out, wide), down = nw_divide_up(p->y.out, high);
    return (nw_corner){tile / across / down, tile / across % down * high, tile % across * wide};
}

/* Writes each point's row of channels, `stride` apart. */
static inline void nw_transform_tile(const nw_winograd_params *p, const float *data, nw_corner at,
                                     float *to, ptrdiff_t stride) {
    static const float zeros[NW_TRANSFORM_CHUNK] = {0};
    float halfway[NW_MAX_TILE_POINTS * NW_TRANSFORM_CHUNK];
    const float *from[NW_MAX_POINTS];
    const ptrdiff_t line = (ptrdiff_t)p->x_points * NW_TRANSFORM_CHUNK;
    for (int32_t c = 0; c < p->channels; c += NW_TRANSFORM_CHUNK) {
        int32_t count = nw_min(p->channels - c, NW_TRANSFORM_CHUNK);
        for (int32_t i = 0, y = at.y - p->y.pad; i < p->y_points; i++, y++) {
            ptrdiff_t row = nw_row_start(&p->data, at.image, y) + c;
            for (int32_t j = 0, x = at.x - p->x.pad; j < p->x_points; j++, x++) {
                int inside = (uint32_t)y < (uint32_t)p->y.in && (uint32_t)x < (uint32_t)p->x.in;
                from[j] = inside ? data + (row + (ptrdiff_t)x * p->data.pixel) : zeros;
            }
            nw_to_points(p->x_points, from, halfway + i * line, NW_TRANSFORM_CHUNK, count);
        }
        for (ptrdiff_t j = 0; j < p->x_points; j++) {
            for (ptrdiff_t i = 0; i < p->y_points; i++)
                from[i] = halfway + i * line + j * NW_TRANSFORM_CHUNK;
            nw_to_points(p->y_points, from, to + j * stride + c, p->x_points * stride, count);
        }
    }
}

/* From each point's row of sums, `stride` apart, to these columns of the output. */
static inline void nw_finish_tile(const nw_winograd_params *p, const nw_call *call, nw_corner at,
                                  const float *sums, ptrdiff_t stride, nw_range columns) {
    float halfway[NW_MAX_TILE_POINTS * NW_TRANSFORM_CHUNK];
    const ptrdiff_t line = (ptrdiff_t)p->x_points * NW_TRANSFORM_CHUNK;
    nw_outputs down = {.pitch = line, .whole = nw_tile_outputs(&p->y, p->y_points)};
    nw_outputs across = {.pitch = p->out.pixel,
                         .addend_pitch = p->residual.pixel,
                         .whole = nw_tile_outputs(&p->x, p->x_points),
                         .bounds = nw_bounds_of(&p->activation)};
    down.count = nw_min(down.whole, p->y.out - at.y);
    across.count = nw_min(across.whole, p->x.out - at.x);
    for (int32_t c = columns.begin; c < columns.end; c += NW_TRANSFORM_CHUNK) {
        int32_t count = nw_min(columns.end - c, NW_TRANSFORM_CHUNK);
        for (ptrdiff_t j = 0; j < p->x_points; j++) {
            down.to = halfway + j * NW_TRANSFORM_CHUNK;
            nw_from_points(p->y_points, sums + j * stride + (c - columns.begin),
                           p->x_points * stride, &down, count, 0);
        }
        across.bias = nw_input_at(call, 2, c);
        for (int32_t i = 0; i < down.count; i++) {
            across.to = nw_output_at_f32(call, nw_row_start(&p->out, at.image, at.y + i) +
                                                   at.x * across.pitch + c);
            across.addend = nw_input_at(call, 3,
                                        nw_row_start(&p->residual, at.image, at.y + i) +
                                            at.x * across.addend_pitch + c);
            nw_from_points(p->x_points, halfway + i * line, NW_TRANSFORM_CHUNK, &across, count, 1);
            nw_activate(&p->activation, across.to, across.pitch, across.count, count);
        }
    }
}

/* One product for each point, over some columns of one block of the weights. */
static inline void nw_multiply_points(const nw_winograd_params *p, const nw_call *call,
                                      int32_t tiles, nw_range columns) {
    const nw_winograd_scratch parts = nw_winograd_scratch_of(p);
    float *scratch = call->scratch;
    int32_t bands = nw_divide_up(tiles, NW_TILE_ROWS);
    nw_segment segment = {.length = p->channels};
    nw_tile tile = {.segments = &segment,
                    .segment_count = 1,
                    .out_pitch = parts.sums_pitch,
                    .bounds = {-INFINITY, INFINITY}};
    for (int32_t point = 0; point < p->y_points * p->x_points; point++) {
        nw_range depth = {point * p->channels, (point + 1) * p->channels};
        nw_aim_at_weights(&tile, &p->weights, call->in[1], depth, columns.begin, bands);
        const float *rows = scratch + point * parts.data_stride;
        tile.out = scratch + parts.sums + point * parts.sums_stride;
        for (int32_t left = tiles, band = bands; band > 0; band--) {
            int32_t count = nw_band_rows(left, band);
            nw_aim_evenly(&segment, rows + (tiles - left) * parts.data_pitch, parts.data_pitch,
                          count);
            nw_multiply_band(&tile, count, columns.end - columns.begin);
            tile.out += count * parts.sums_pitch;
            left -= count;
        }
    }
}

static inline void nw_winograd_block(const nw_winograd_params *p, const nw_call *call,
                                     nw_range tiles, nw_range columns) {
    const nw_winograd_scratch parts = nw_winograd_scratch_of(p);
    float *scratch = call->scratch;
    for (int32_t i = 0; i < tiles.end - tiles.begin; i++)
        nw_transform_tile(p, call->in[0], nw_corner_of(p, tiles.begin + i),
                          scratch + i * parts.data_pitch, parts.data_stride);
    for (nw_range block = {columns.begin, 0}; block.begin < columns.end; block.begin = block.end) {
        block.end = nw_min(nw_block_end(&p->weights, block.begin), columns.end);
        nw_multiply_points(p, call, tiles.end - tiles.begin, block);
        for (int32_t i = 0; i < tiles.end - tiles.begin; i++)
            nw_finish_tile(p, call, nw_corner_of(p, tiles.begin + i),
                           scratch + parts.sums + i * parts.sums_pitch, parts.sums_stride, block);
    }
}

/* The operands are data, packed weights, bias and residual. The items split the tiles or the
 * columns. The scratch holds a block of tiles at each point, and their sums. */
static inline int nw_winograd_f32(const nw_winograd_params *p, const nw_call *call) {
    nw_patch patch =
        nw_patch_of(&p->split, p->tiles, p->weights.columns, (nw_range){call->begin, call->end});
    for (int32_t first = patch.rows.begin, count; first < patch.rows.end; first += count) {
        count = nw_next_block(patch.rows.end - first, p->split.row_block);
        nw_winograd_block(p, call, (nw_range){first, first + count}, patch.columns);
    }
    return NW_DONE;
}

#endif
