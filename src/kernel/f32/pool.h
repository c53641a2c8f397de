#ifndef NW_KERNEL_F32_POOL_H
#define NW_KERNEL_F32_POOL_H

#include "kernel/f32/params.h"
#include "kernel/f32/vector.h"

#include <math.h>

#define NW_POOL_VECTORS 4

/* The part of a window that lies inside the input. */
typedef struct {
    const float *corner;
    int32_t rows, columns;
    ptrdiff_t row_pitch, column_pitch;
    float scale;
} nw_pool_window;

/* `vectors` and `averages` are constants wherever this is inlined. */
static NW_INLINE void nw_pool_channels(const nw_pool_window *window, float *out, int32_t channel,
                                       int32_t count, const int vectors, const int averages) {
    nw_vec totals[NW_POOL_VECTORS];
    NW_UNROLL
    for (int v = 0; v < vectors; v++)
        totals[v] = vec_splat(averages ? 0 : -INFINITY);
    for (ptrdiff_t y = 0; y < window->rows; y++) {
        for (ptrdiff_t x = 0; x < window->columns; x++) {
            const float *from = window->corner + y * window->row_pitch + x * window->column_pitch;
            NW_UNROLL
            for (ptrdiff_t v = 0; v < vectors; v++) {
                nw_vec input = vec_load_some(from + channel + v * NW_LANES, count, vec_splat(0));
                totals[v] = averages ? vec_add(totals[v], input) : vec_max(input, totals[v]);
            }
        }
    }
    NW_UNROLL
    for (ptrdiff_t v = 0; v < vectors; v++)
        vec_store_some(out + channel + v * NW_LANES, count,
                       averages ? vec_mul(totals[v], vec_splat(window->scale)) : totals[v]);
}

static NW_INLINE void nw_pool_pixel(const nw_pool_window *window, float *out, int32_t channels,
                                    const int averages) {
    const int32_t whole = channels - channels % (NW_POOL_VECTORS * NW_LANES);
    for (int32_t c = 0; c < whole; c += NW_POOL_VECTORS * NW_LANES)
        nw_pool_channels(window, out, c, NW_LANES, NW_POOL_VECTORS, averages);
    for (int32_t c = whole; c < channels; c += NW_LANES)
        nw_pool_channels(window, out, c, channels - c, 1, averages);
}

/* An item is a row of the output. */
static inline int nw_pool_f32(const nw_pool_f32_params *p, const nw_call *call) {
    for (int32_t item = call->begin; item < call->end; item++) {
        int32_t image = item / p->y.out;
        int32_t y = item % p->y.out;
        nw_range rows = nw_taps_inside(&p->y, y);
        int32_t counted_rows = nw_taps_counted(&p->y, p->counted_y, y);
        float *out = nw_output_at_f32(call, nw_row_start(&p->out, image, y));
        for (int32_t x = 0; x < p->x.out; x++) {
            nw_range columns = nw_taps_inside(&p->x, x);
            nw_pool_window window = {call->in[0],
                                     rows.end - rows.begin,
                                     columns.end - columns.begin,
                                     (ptrdiff_t)p->y.dilation * p->data.row,
                                     (ptrdiff_t)p->x.dilation * p->data.pixel,
                                     1};
            if (window.rows > 0 && window.columns > 0)
                window.corner = nw_input_at(
                    call, 0,
                    nw_row_start(&p->data, image, nw_tap_position(&p->y, y, rows.begin)) +
                        (ptrdiff_t)nw_tap_position(&p->x, x, columns.begin) * p->data.pixel);
            if (p->averages) {
                int32_t divisor = counted_rows * nw_taps_counted(&p->x, p->counted_x, x);
                window.scale = 1 / (float)nw_max(divisor, 1);
                nw_pool_pixel(&window, out + (ptrdiff_t)x * p->out.pixel, p->channels, 1);
            } else {
                nw_pool_pixel(&window, out + (ptrdiff_t)x * p->out.pixel, p->channels, 0);
            }
        }
    }
    return NW_DONE;
}

#endif
