/* Pools and sums, NW_LEAN_LANES channels at a time. */
#ifndef NW_KERNEL_LEAN_POOL_H
#define NW_KERNEL_LEAN_POOL_H

#include "kernel/lean/finish.h"
#include "kernel/lean/patch.h"

/* The sums of the flipped bytes less a zero point, for up to NW_LEAN_LANES channels. */
static inline void nw_add_up_patch(nw_lean_patch patch, nw_range channels, int32_t zero_point,
                                   uint32_t *sums) {
    static const int8_t ones[8] = {1, 1, 1, 1, 1, 1, 1, 1};
    static const uint32_t zeros[8] = {0};
    const nw_patch_weights weights = {
        ones, 0, 0, zeros, patch.flip ? NULL : (const int8_t *)zeros, zero_point};
    patch.corner += patch.rows > 0 ? channels.begin : 0;
    nw_weigh_patch(&patch, &weights, (nw_range){0, channels.end - channels.begin}, sums);
}

/* With ties away from zero. */
static inline void nw_average_patch(const nw_lean_patch *patch, nw_range channels, int32_t divisor,
                                    uint8_t *out) {
    uint32_t sums[NW_LEAN_LANES];
    nw_add_up_patch(*patch, channels, patch->flip, sums);
    for (int32_t c = channels.begin; c < channels.end; c++) {
        int32_t sum = (int32_t)sums[c - channels.begin];
        out[c] = (uint8_t)((sum < 0 ? sum - divisor / 2 : sum + divisor / 2) / divisor);
    }
}

static inline void nw_maximize_patch(const nw_lean_patch *patch, nw_range channels, uint8_t *out) {
    if (channels.end - channels.begin == NW_LEAN_LANES && patch->rows > 0) {
        nw_largest_lanes(patch, channels.begin, out + channels.begin);
        return;
    }
    for (int32_t c = channels.begin; c < channels.end; c++) {
        int32_t largest = 0;
        for (ptrdiff_t y = 0; y < patch->rows; y++)
            for (ptrdiff_t x = 0; x < patch->columns; x++)
                largest = nw_max(largest,
                                 patch->corner[y * patch->row_pitch + x * patch->column_pitch + c] ^
                                     patch->flip);
        out[c] = (uint8_t)(largest ^ patch->flip);
    }
}

/* An item is a row of the output. */
static inline int nw_pool_lean(const nw_pool_i8_params *p, const nw_call *call) {
    const nw_byte_windows *w = &p->windows;
    for (int32_t item = call->begin; item < call->end; item++) {
        const nw_lean_row row = nw_lean_row_of(w, call, item);
        const int32_t rows = nw_taps_counted(&w->y, p->counted_y, item % w->y.out);
        for (int32_t x = 0; x < w->x.out; x++) {
            const nw_lean_patch patch = nw_patch_at(w, &row, x, nw_taps_inside(&w->x, x));
            const int32_t divisor = nw_max(rows * nw_taps_counted(&w->x, p->counted_x, x), 1);
            uint8_t *out = (uint8_t *)call->out[0] + (row.out + (ptrdiff_t)x * w->out_pitch);
            for (int32_t c = 0; c < p->channels; c += NW_LEAN_LANES) {
                const nw_range channels = nw_channels_from(c, NW_LEAN_LANES, p->channels);
                if (p->averages)
                    nw_average_patch(&patch, channels, divisor, out);
                else
                    nw_maximize_patch(&patch, channels, out);
            }
        }
    }
    return NW_DONE;
}

/* An item is an index of the outer axis. */
static inline int nw_sum_lean(const nw_sum_i8_params *p, const nw_call *call) {
    const int32_t length = p->lanes.length, inner = p->lanes.inner;
    nw_even_terms terms;
    nw_spread_terms(&terms, p->multiplier);
    for (ptrdiff_t item = call->begin; item < call->end; item++) {
        const nw_lean_patch patch = {
            (const uint8_t *)call->in[0] + item * length * inner, 1, length, 0, inner, p->flip};
        for (int32_t c = 0; c < inner; c += NW_LEAN_LANES) {
            const nw_range channels = nw_channels_from(c, NW_LEAN_LANES, inner);
            uint32_t sums[NW_LEAN_LANES];
            nw_add_up_patch(patch, channels, p->zero_point, sums);
            nw_finish_evenly(&p->finish, &terms, sums, channels.end - channels.begin, call->out[0],
                             item * inner + channels.begin);
        }
    }
    return NW_DONE;
}

#endif
