/* Depthwise convolutions, which need no scratch. */
#ifndef NW_KERNEL_LEAN_DEPTHWISE_H
#define NW_KERNEL_LEAN_DEPTHWISE_H

#include "kernel/lean/finish.h"
#include "kernel/lean/patch.h"

/* An item is a row of the output. */
static inline int nw_depthwise_lean(const nw_depthwise_lean_params *p, const nw_call *call) {
    const nw_byte_windows *w = &p->windows;
    const nw_lean_terms terms = nw_lean_terms_of(call, p->channels);
    nw_patch_weights weights = {call->in[1],
                                (ptrdiff_t)w->x.taps * p->channels,
                                p->channels,
                                terms.biases,
                                p->has_zero_points ? terms.zero_points : NULL,
                                w->padding ^ w->flip};
    uint32_t sums[NW_LEAN_SUMS];
    for (int32_t item = call->begin; item < call->end; item++) {
        const nw_lean_row row = nw_lean_row_of(w, call, item);
        for (int32_t c = 0; c < p->channels; c += NW_LEAN_SUMS) {
            const nw_range channels = nw_channels_from(c, NW_LEAN_SUMS, p->channels);
            const int32_t count = channels.end - channels.begin;
            for (int32_t x = 0; x < w->x.out; x += p->block_pixels) {
                const int32_t pixels = nw_min(w->x.out - x, p->block_pixels);
                for (int32_t i = 0; i < pixels; i++) {
                    const nw_range taps = nw_taps_inside(&w->x, x + i);
                    const nw_lean_patch patch = nw_patch_at(w, &row, x + i, taps);
                    if (patch.rows > 0)
                        weights.corner = (const int8_t *)call->in[1] +
                                         row.taps.begin * weights.row_pitch +
                                         taps.begin * weights.column_pitch;
                    nw_weigh_patch(&patch, &weights, channels, sums + i * count);
                }
                nw_finish_lean(
                    &p->finish,
                    (nw_lean_block){sums, pixels, count, terms.fractions + channels.begin,
                                    terms.shifts + channels.begin, call->out[0], w->out_pitch},
                    row.out + (ptrdiff_t)x * w->out_pitch + channels.begin);
            }
        }
    }
    return NW_DONE;
}

#endif
