/* The windows of a row of the output, and sums over them. */
#ifndef NW_KERNEL_LEAN_PATCH_H
#define NW_KERNEL_LEAN_PATCH_H

#include "kernel/simd/lean.h"

typedef struct {
    nw_range taps;        /* Those along y that lie inside the image. */
    const uint8_t *first; /* The data's row under the first of them, if there is one. */
    ptrdiff_t out;        /* Where the row starts in the output. */
} nw_lean_row;

static inline nw_lean_row nw_lean_row_of(const nw_byte_windows *w, const nw_call *call,
                                         int32_t item) {
    int32_t y = item % w->y.out;
    nw_lean_row row = {nw_taps_inside(&w->y, y), call->in[0],
                       (ptrdiff_t)item * w->x.out * w->out_pitch - call->out_skipped};
    if (row.taps.begin < row.taps.end)
        row.first +=
            nw_row_start(&w->data, item / w->y.out, nw_tap_position(&w->y, y, row.taps.begin)) -
            call->skipped[0];
    return row;
}

/* That of the output's column x, whose taps inside the image are `taps`. Empty, it has no rows. */
static inline nw_lean_patch nw_patch_at(const nw_byte_windows *w, const nw_lean_row *row, int32_t x,
                                        nw_range taps) {
    nw_lean_patch patch = {row->first,
                           taps.begin < taps.end ? row->taps.end - row->taps.begin : 0,
                           taps.end - taps.begin,
                           (ptrdiff_t)w->y.dilation * w->data.row,
                           (ptrdiff_t)w->x.dilation * w->data.pixel,
                           w->flip};
    if (patch.rows > 0)
        patch.corner += (ptrdiff_t)nw_tap_position(&w->x, x, taps.begin) * w->data.pixel;
    return patch;
}

/* Up to `most` channels from `first` on. The last ones reach back, so that they fill the lanes. */
static inline nw_range nw_channels_from(int32_t first, int32_t most, int32_t channels) {
    return (nw_range){nw_max(nw_min(first, channels - NW_LEAN_LANES), 0),
                      nw_min(first + most, channels)};
}

static inline uint32_t nw_weigh_channel(const nw_lean_patch *patch, const nw_patch_weights *weights,
                                        ptrdiff_t c) {
    const int32_t zero_point = weights->zero_points ? (int32_t)weights->zero_points[c] : 0;
    uint32_t sum = weights->biases[c];
    for (ptrdiff_t y = 0; y < patch->rows; y++) {
        for (ptrdiff_t x = 0; x < patch->columns; x++) {
            uint8_t byte = patch->corner[y * patch->row_pitch + x * patch->column_pitch + c];
            int8_t weight = weights->corner[y * weights->row_pitch + x * weights->column_pitch + c];
            sum += (uint32_t)(((byte ^ patch->flip) - weights->data_zero_point) *
                              (weight - zero_point));
        }
    }
    return sum;
}

static inline void nw_weigh_patch(const nw_lean_patch *patch, const nw_patch_weights *weights,
                                  nw_range channels, uint32_t *sums) {
    const int32_t count = channels.end - channels.begin;
    if (count < NW_LEAN_LANES || patch->rows == 0) {
        for (int32_t i = 0; i < count; i++)
            sums[i] = nw_weigh_channel(patch, weights, channels.begin + i);
        return;
    }
    nw_range part = {channels.begin, channels.end - count % NW_LEAN_LANES};
    for (;; part = (nw_range){channels.end - NW_LEAN_LANES, channels.end}) {
        nw_weigh_lanes(patch, weights, part, sums + (part.begin - channels.begin));
        if (part.end == channels.end)
            return;
    }
}

#endif
