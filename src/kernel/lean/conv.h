/* Convolutions and matrix products, a few pixels of a row at a time. */
#ifndef NW_KERNEL_LEAN_CONV_H
#define NW_KERNEL_LEAN_CONV_H

#include "kernel/lean/finish.h"
#include "kernel/lean/patch.h"

/* A group's window as int8, padding included. */
static inline void nw_gather_window(const nw_conv_lean_params *p, const nw_lean_row *row, int32_t x,
                                    int32_t group, uint8_t *to) {
    const nw_byte_windows *w = &p->windows;
    const nw_range taps = nw_taps_inside(&w->x, x);
    const nw_lean_patch patch = nw_patch_at(w, row, x, taps);
    const int32_t flip = w->flip ^ 128, channels = p->channels;
    const ptrdiff_t line = (ptrdiff_t)w->x.taps * channels;
    if (patch.rows * patch.columns * channels < p->depth)
        nw_set_bytes(to, w->padding ^ flip, p->depth);
    const int32_t run = patch.column_pitch == channels ? patch.columns : 1;
    for (ptrdiff_t tap = 0; tap < patch.columns; tap += run) {
        ptrdiff_t from = tap * patch.column_pitch + group * channels;
        ptrdiff_t at = row->taps.begin * line + (taps.begin + tap) * channels;
        for (int32_t y = patch.rows; y > 0; y--, from += patch.row_pitch, at += line)
            nw_flip_bytes(to + at, patch.corner + from, run * channels, flip);
    }
}

/* For the filters after the last whole panel. */
static inline void nw_dot_last_filters(const nw_dots *dots, int32_t columns, uint32_t *sums) {
    for (ptrdiff_t c = dots->panels * NW_LEAN_PANEL; c < columns; c++)
        for (ptrdiff_t pixel = 0; pixel < dots->pixels; pixel++)
            sums[pixel * columns + c] =
                dots->biases[c] + nw_dot_filter(dots->data + pixel * dots->pitch,
                                                dots->weights + c * dots->depth, dots->depth);
}

static inline void nw_take_off_zero_points(const nw_dots *dots, const int8_t *zero_points,
                                           int32_t columns, uint32_t *sums) {
    for (ptrdiff_t pixel = 0; pixel < dots->pixels; pixel++) {
        uint32_t total = nw_total_bytes(dots->data + pixel * dots->pitch, dots->depth);
        for (ptrdiff_t c = 0; c < columns; c++)
            // NOLINTNEXTLINE(*uninitialized.Assign): all are set.
            sums[pixel * columns + c] -= total * (uint32_t)zero_points[c];
    }
}

/* All filters of a group, for the pixels of `dots`, the first of which goes to the element `at`. */
static inline void nw_convolve_pixels(const nw_conv_lean_params *p, const nw_call *call,
                                      nw_dots *dots, ptrdiff_t group, ptrdiff_t at) {
    const nw_lean_terms terms = nw_lean_terms_of(call, p->groups * p->columns);
    uint32_t sums[NW_LEAN_SUMS];
    for (int32_t first = 0; first < p->columns; first += p->block_columns) {
        const int32_t columns = nw_min(p->columns - first, p->block_columns);
        const ptrdiff_t filter = group * p->columns + first;
        dots->weights = (const int8_t *)call->in[1] + group * p->group_bytes + first * p->depth;
        dots->biases = terms.biases + filter;
        dots->sums_pitch = columns;
        dots->panels = columns / NW_LEAN_PANEL;
        if (dots->panels > 0)
            nw_dot_panels(dots, sums);
        nw_dot_last_filters(dots, columns, sums);
        if (p->has_zero_points)
            nw_take_off_zero_points(dots, terms.zero_points + filter, columns, sums);
        nw_finish_lean(&p->finish,
                       (nw_lean_block){sums, dots->pixels, columns, terms.fractions + filter,
                                       terms.shifts + filter, call->out[0], p->windows.out_pitch},
                       at + filter);
    }
}

/* An item is a row of the output. */
static inline int nw_conv_lean(const nw_conv_lean_params *p, const nw_call *call) {
    const nw_byte_windows *w = &p->windows;
    nw_dots dots;
    dots.data = call->scratch;
    dots.depth = p->depth;
    dots.pitch = p->gathers ? p->depth : (ptrdiff_t)w->x.stride * w->data.pixel;
    for (int32_t item = call->begin; item < call->end; item++) {
        const nw_lean_row row = nw_lean_row_of(w, call, item);
        for (int32_t x = 0; x < w->x.out; x += p->block_pixels) {
            dots.pixels = nw_min(w->x.out - x, p->block_pixels);
            for (int32_t group = 0; group < p->groups; group++) {
                if (!p->gathers)
                    dots.data = (const int8_t *)row.first + x * dots.pitch + group * p->channels;
                for (int32_t i = 0; p->gathers && i < dots.pixels; i++)
                    nw_gather_window(p, &row, x + i, group,
                                     (uint8_t *)call->scratch + i * dots.pitch);
                nw_convolve_pixels(p, call, &dots, group, row.out + (ptrdiff_t)x * w->out_pitch);
            }
        }
    }
    return NW_DONE;
}

#endif
