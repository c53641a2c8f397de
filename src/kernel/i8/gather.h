/* Copies each window of an 8-bit convolution into a dense row. */
#ifndef NW_KERNEL_I8_GATHER_H
#define NW_KERNEL_I8_GATHER_H

#include "kernel/i8/params.h"
#include "kernel/simd/integer.h"

#include <string.h>

/* It may write up to a step too much, and reads as much where the data goes on. */
static NW_INLINE void nw_copy_run(uint8_t *to, const uint8_t *from, ptrdiff_t length,
                                  const uint8_t *end) {
    if (end - from < length + NW_RUN_STEP) {
        memcpy(to, from, (size_t)length);
        return;
    }
    ptrdiff_t i = 0;
    do
        memcpy(to + i, from + i, NW_RUN_STEP);
    while ((i += NW_RUN_STEP) < length);
}

static NW_INLINE void nw_fill_run(uint8_t *to, int32_t byte, ptrdiff_t length) {
    for (ptrdiff_t i = 0; i < length; i += NW_RUN_STEP)
        memset(to + i, byte, NW_RUN_STEP);
}

/* Some neighbouring windows of one row of the output. */
typedef struct {
    const uint8_t *image, *end;
    int32_t y, x, count;
} nw_window_run;

/* The one that starts at the first of these pixels. */
static NW_INLINE nw_window_run nw_window_run_of(const nw_byte_windows *w, const uint8_t *data,
                                                const uint8_t *end, nw_range pixels) {
    int32_t line = pixels.begin / w->x.out, x = pixels.begin % w->x.out;
    return (nw_window_run){data + nw_row_start(&w->data, line / w->y.out, 0), end, line % w->y.out,
                           x, nw_min(w->x.out - x, pixels.end - pixels.begin)};
}

/* One row of taps of one window, which may meet the padding. */
static inline void nw_gather_taps(const nw_gemm_i8_params *p, const uint8_t *line,
                                  const uint8_t *end, int32_t out_x, uint8_t *to) {
    const nw_slide x = p->windows.x;
    const ptrdiff_t channels = p->channels, pixel = p->windows.data.pixel;
    ptrdiff_t position = nw_tap_position(&x, out_x, 0);
    for (int32_t tap = 0; tap < x.taps; tap++, position += x.dilation, to += channels) {
        if (position >= 0 && position < x.in)
            nw_copy_run(to, line + position * pixel, channels, end);
        else
            nw_fill_run(to, p->windows.padding, channels);
    }
}

/* The same for several windows, in each of which it is one run. */
static inline void nw_gather_runs(uint8_t *to, ptrdiff_t pitch, const uint8_t *from,
                                  ptrdiff_t stride, ptrdiff_t count, ptrdiff_t length) {
    for (ptrdiff_t at = 0; at < length; at += NW_RUN_STEP) {
        NW_UNROLL_THRICE
        for (ptrdiff_t i = 0; i < count; i++)
            memcpy(to + at + i * pitch, from + at + i * stride, NW_RUN_STEP);
    }
}

static inline void nw_gather_windows(const nw_gemm_i8_params *p, const nw_window_run *run,
                                     uint8_t *to, ptrdiff_t pitch) {
    const nw_byte_windows *w = &p->windows;
    const ptrdiff_t length = (ptrdiff_t)w->x.taps * p->channels;
    const ptrdiff_t stride = (ptrdiff_t)w->x.stride * w->data.pixel;
    const ptrdiff_t left = (ptrdiff_t)nw_tap_position(&w->x, run->x, 0) * w->data.pixel;
    for (int32_t tap = 0; tap < w->y.taps; tap++, to += p->run) {
        ptrdiff_t y = nw_tap_position(&w->y, run->y, tap);
        if (y < 0 || y >= w->y.in) {
            for (ptrdiff_t i = 0; i < run->count; i++)
                nw_fill_run(to + i * pitch, w->padding, length);
            continue;
        }
        const uint8_t *line = run->image + y * w->data.row;
        int32_t begin = nw_min(nw_max(p->whole.begin - run->x, 0), run->count);
        int32_t end = nw_max(nw_min(p->whole.end - run->x, run->count), begin);
        while (end > begin && run->end - line < left + (end - 1) * stride + length + NW_RUN_STEP)
            end--;
        if (end > begin)
            nw_gather_runs(to + begin * pitch, pitch, line + (left + begin * stride), stride,
                           end - begin, length);
        for (int32_t i = begin > 0 ? 0 : end; i < run->count; i = i + 1 == begin ? end : i + 1)
            nw_gather_taps(p, line, run->end, run->x + i, to + i * pitch);
    }
}

/* Rows of bytes, each readable to the end of its last vector. */
typedef struct {
    const uint8_t *first;
    ptrdiff_t pitch;
} nw_byte_rows;

/* The rows of a plain matrix stay where they lie, unless their last vector would pass its end. */
static inline nw_byte_rows nw_find_rows(const nw_gemm_i8_params *p, const uint8_t *data,
                                        const uint8_t *end, nw_range pixels, uint8_t *gathered,
                                        ptrdiff_t pitch) {
    const nw_byte_windows *w = &p->windows;
    if (p->is_matrix) {
        const uint8_t *first = data + (ptrdiff_t)pixels.begin * w->data.pixel;
        const uint8_t *last = data + (ptrdiff_t)(pixels.end - 1) * w->data.pixel;
        if (end - first >= pitch && end - last >= pitch)
            return (nw_byte_rows){first, w->data.pixel};
    }
    for (int32_t pixel = pixels.begin; pixel < pixels.end;) {
        nw_window_run run = nw_window_run_of(w, data, end, (nw_range){pixel, pixels.end});
        nw_gather_windows(p, &run, gathered + (pixel - pixels.begin) * (pitch + NW_RUN_STEP),
                          pitch + NW_RUN_STEP);
        pixel += run.count;
    }
    return (nw_byte_rows){gathered, pitch + NW_RUN_STEP};
}

#endif
