/* Pools and sums of 8-bit tensors, a vector of channels at a time. */
#ifndef NW_KERNEL_I8_POOL_H
#define NW_KERNEL_I8_POOL_H

#include "kernel/i8/finish.h"

/* Some rows of pixels. */
typedef struct {
    const uint8_t *corner;
    int32_t rows, columns;
    ptrdiff_t row_pitch, column_pitch;
    uint32_t flip;
} nw_byte_patch;

/* The sum or the largest of the flipped bytes. */
static NW_INLINE nw_ivec nw_reduce_patch_of(const nw_byte_patch *patch, int32_t channel,
                                            int32_t count, const int adds) {
    nw_ivec total = ivec_splat(0);
    for (ptrdiff_t y = 0; y < patch->rows; y++) {
        const uint8_t *from = patch->corner + y * patch->row_pitch + channel;
        for (ptrdiff_t x = 0; x < patch->columns; x++) {
            nw_ivec term = ivec_load_bytes(from + x * patch->column_pitch, count) ^ patch->flip;
            total = adds ? total + term : term + ((total - term) & ivec_sign(term - total));
        }
    }
    return total;
}

static NW_INLINE nw_ivec nw_reduce_patch(const nw_byte_patch *patch, int32_t channel, int32_t count,
                                         const int adds) {
    return count == NW_INT_LANES ? nw_reduce_patch_of(patch, channel, NW_INT_LANES, adds)
                                 : nw_reduce_patch_of(patch, channel, count, adds);
}

/* With ties away from zero. The reciprocal is exact enough for NW_I8_MOST_AVERAGED terms. */
static NW_INLINE nw_ivec ivec_divide(nw_ivec x, uint32_t divisor) {
    nw_ivec sign = ivec_sign(x);
    nw_ivec size = ((x ^ sign) - sign + divisor / 2) << 1;
    nw_ivec reciprocal = ivec_splat(((1U << 30) + divisor - 1) / divisor);
    return (ivec_narrow(wide_multiply_add(size, reciprocal, wide_zero()), 31) ^ sign) - sign;
}

static inline void nw_pool_patch(const nw_pool_i8_params *p, const nw_byte_patch *patch,
                                 int32_t divisor, uint8_t *out) {
    const nw_byte_range range = {p->windows.flip, 0, UINT8_MAX, p->windows.flip};
    const uint32_t offset = patch->flip * (uint32_t)(patch->rows * patch->columns);
    for (int32_t c = 0; c < p->channels; c += NW_INT_LANES) {
        int32_t count = nw_min(p->channels - c, NW_INT_LANES);
        nw_ivec x = p->averages ? ivec_divide(nw_reduce_patch(patch, c, count, 1) - offset,
                                              (uint32_t)divisor)
                                : nw_reduce_patch(patch, c, count, 0) - patch->flip;
        nw_ivec rows[] = {x, x, x, x};
        ivec_store_bytes(out + c, 0, rows, 1, count, range);
    }
}

/* An item is a row of the output. */
static inline int nw_pool_i8(const nw_pool_i8_params *p, const nw_call *call) {
    const nw_byte_windows *w = &p->windows;
    for (int32_t item = call->begin; item < call->end; item++) {
        int32_t y = item % w->y.out;
        nw_range rows = nw_taps_inside(&w->y, y);
        int32_t counted_rows = nw_taps_counted(&w->y, p->counted_y, y);
        for (int32_t x = 0; x < w->x.out; x++) {
            nw_range columns = nw_taps_inside(&w->x, x);
            nw_byte_patch patch = {.columns = columns.end - columns.begin,
                                   .row_pitch = (ptrdiff_t)w->y.dilation * w->data.row,
                                   .column_pitch = (ptrdiff_t)w->x.dilation * w->data.pixel,
                                   .flip = (uint32_t)w->flip};
            if (rows.end > rows.begin && patch.columns > 0) {
                patch.rows = rows.end - rows.begin;
                patch.corner =
                    (const uint8_t *)call->in[0] +
                    nw_row_start(&w->data, item / w->y.out, nw_tap_position(&w->y, y, rows.begin)) +
                    (ptrdiff_t)nw_tap_position(&w->x, x, columns.begin) * w->data.pixel;
            }
            nw_pool_patch(
                p, &patch, nw_max(counted_rows * nw_taps_counted(&w->x, p->counted_x, x), 1),
                (uint8_t *)call->out[0] + ((ptrdiff_t)item * w->x.out + x) * w->out_pitch);
        }
    }
    return NW_DONE;
}

/* An item is an index of the outer axis. */
static inline int nw_sum_i8(const nw_sum_i8_params *p, const nw_call *call) {
    nw_panel_terms terms;
    nw_spread_multiplier(&terms, p->multiplier);
    const ptrdiff_t inner = p->lanes.inner;
    for (ptrdiff_t item = call->begin; item < call->end; item++) {
        nw_byte_patch patch = {(const uint8_t *)call->in[0] + item * p->lanes.length * inner,
                               1,
                               p->lanes.length,
                               0,
                               inner,
                               (uint32_t)p->flip};
        for (int32_t c = 0; c < inner; c += NW_INT_LANES) {
            uint32_t sums[NW_INT_LANES];
            nw_sum_block block = {
                sums,   0, nw_output_at(&p->finish, call->out[0], item * inner + c),
                0,      1, nw_min(p->lanes.inner - c, NW_INT_LANES),
                &terms, 0};
            ivec_store(sums, nw_reduce_patch(&patch, c, block.columns, 1) -
                                 (uint32_t)p->zero_point * (uint32_t)p->lanes.length);
            nw_finish_block(&p->finish, &block);
        }
    }
    return NW_DONE;
}

#endif
