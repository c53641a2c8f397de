/* Neighbouring windows overlap. So where the multiplier can take its data from any address, only
 * the lines of the input under them are staged, with their padding. */
#ifndef NW_KERNEL_I8_LINES_H
#define NW_KERNEL_I8_LINES_H

#include "kernel/i8/gather.h"

/* These two may write up to a vector too much. */
static NW_INLINE void nw_fill_line(uint8_t *to, nw_ivec bytes, ptrdiff_t length) {
    for (ptrdiff_t i = 0; i < length; i += NW_VECTOR_BYTES)
        ivec_store(to + i, bytes);
}

static NW_INLINE void nw_flip_line(uint8_t *to, const uint8_t *from, ptrdiff_t length,
                                   const uint8_t *end, nw_ivec flip) {
    const ptrdiff_t readable = end - from - NW_VECTOR_BYTES;
    ptrdiff_t i = 0;
    for (; i < length && i <= readable; i += NW_VECTOR_BYTES)
        ivec_store(to + i, ivec_load(from + i) ^ flip);
    if (i < length) {
        memcpy(to + i, from + i, (size_t)(length - i));
        ivec_store(to + i, ivec_load(to + i) ^ flip);
    }
}

/* Each row of taps has a line, a pitch apart. `places` gets each window's start in them. */
static inline void nw_stage_lines(const nw_gemm_i8_params *p, const uint8_t *data, nw_range pixels,
                                  uint8_t *lines, ptrdiff_t pitch, uint32_t *places) {
    const nw_byte_windows w = p->windows;
    const ptrdiff_t channels = p->channels;
    const nw_ivec flip = ivec_splat((uint32_t)w.flip * 0x01010101U);
    const nw_ivec blank = ivec_splat((uint32_t)w.padding * 0x01010101U) ^ flip;
    int32_t shared = 0; /* The lines that the last run has left for this one. */
    for (ptrdiff_t place = 0; pixels.begin < pixels.end;) {
        const nw_window_run run = nw_window_run_of(&w, data, data + p->extent, pixels);
        const int32_t left = nw_tap_position(&w.x, run.x, 0);
        const int32_t span = nw_span_under(&w.x, run.count);
        const int32_t begin = nw_min(nw_max(-left, 0), span);
        const int32_t end = nw_max(nw_min(w.x.in - left, span), begin);
        for (int32_t tap = shared; tap < w.y.taps; tap++) {
            uint8_t *to = lines + tap * pitch + place;
            ptrdiff_t y = nw_tap_position(&w.y, run.y, tap);
            if (y < 0 || y >= w.y.in || begin == end) {
                nw_fill_line(to, blank, span * channels);
                continue;
            }
            nw_fill_line(to, blank, begin * channels);
            nw_flip_line(to + begin * channels,
                         run.image + (y * w.data.row + (left + begin) * channels),
                         (end - begin) * channels, run.end, flip);
            nw_fill_line(to + end * channels, blank, (span - end) * channels);
        }
        for (ptrdiff_t i = 0; i < run.count; i++)
            *places++ = (uint32_t)(place + i * w.x.stride * channels);
        int goes_on = run.count == w.x.out && run.y + 1 < w.y.out && w.y.dilation == 1;
        shared = goes_on ? nw_max(w.y.taps - w.y.stride, 0) : 0;
        place += (w.y.taps - shared) * pitch;
        pixels.begin += run.count;
    }
}

#endif
