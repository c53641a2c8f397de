/* 8-bit matrix products and convolutions. The windows of a block of pixels are staged as dense
 * rows, in the form that the multiplier takes, so one loop serves any window and any count of
 * channels. */
#ifndef NW_KERNEL_I8_GEMM_H
#define NW_KERNEL_I8_GEMM_H

#include "kernel/i8/tile.h"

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
    for (int32_t tap = 0; tap < w->y.taps; tap++, to += length) {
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
        int32_t line = pixel / w->x.out;
        nw_window_run run = {data + nw_row_start(&w->data, line / w->y.out, 0), end,
                             line % w->y.out, pixel % w->x.out, 0};
        run.count = nw_min(w->x.out - run.x, pixels.end - pixel);
        nw_gather_windows(p, &run, gathered + (pixel - pixels.begin) * (pitch + NW_RUN_STEP),
                          pitch + NW_RUN_STEP);
        pixel += run.count;
    }
    return (nw_byte_rows){gathered, pitch + NW_RUN_STEP};
}

/* Gives the excess that ivec_dot4() will add for these bytes. */
static NW_INLINE nw_ivec nw_stage_vector(uint8_t *to, ptrdiff_t pitch, nw_ivec bytes,
                                         nw_ivec excess) {
    nw_quads quads = quads_of_data(bytes);
    NW_UNROLL
    for (int part = 0; part < NW_QUAD_PARTS; part++)
        ivec_store(to + part * pitch, quads.part[part]);
    return ivec_dot2(excess, quads.part[0], quads.part[NW_QUAD_PARTS - 1]);
}

static inline void nw_stage_rows(const nw_gemm_i8_params *p, nw_byte_rows source, int32_t rows,
                                 uint8_t *to, ptrdiff_t pitch, uint32_t *starts) {
    const ptrdiff_t depth = nw_gemm_i8_depth(p);
    const ptrdiff_t last = (depth - 1) / NW_VECTOR_BYTES * NW_VECTOR_BYTES;
    const nw_ivec flip = ivec_splat((uint32_t)p->windows.flip * 0x01010101U);
    static const uint64_t ones[2 * NW_I8_CHUNK / 8] = {~0ULL, ~0ULL, ~0ULL, ~0ULL,
                                                       ~0ULL, ~0ULL, ~0ULL, ~0ULL};
    const nw_ivec mask = ivec_load((const uint8_t *)ones + NW_I8_CHUNK - (depth - last));
    for (ptrdiff_t row = 0; row < rows; row++, to += NW_QUAD_PARTS * pitch) {
        const uint8_t *from = source.first + row * source.pitch;
        nw_ivec excess = nw_stage_vector(to + last, pitch, (ivec_load(from + last) ^ flip) & mask,
                                         ivec_splat(0));
        for (ptrdiff_t k = 0; k < last; k += NW_VECTOR_BYTES)
            excess = nw_stage_vector(to + k, pitch, ivec_load(from + k) ^ flip, excess);
        if (NW_QUAD_PARTS > 1)
            starts[row] = ivec_total(-excess);
    }
}

/* The sum of each staged row, which the weights' zero points multiply. */
static inline void nw_total_rows(const nw_dot_tile *tile, int32_t rows, uint32_t *totals) {
    const nw_quads ones = quads_of_weights(ivec_splat(0x01010101));
    for (ptrdiff_t row = 0; row < rows; row++) {
        const uint8_t *staged = tile->staged + row * NW_QUAD_PARTS * tile->pitch;
        nw_ivec total = ivec_splat(0);
        for (ptrdiff_t k = 0; k < tile->depth; k += NW_VECTOR_BYTES) {
            nw_quads x;
            for (int part = 0; part < NW_QUAD_PARTS; part++)
                x.part[part] = ivec_load(staged + part * tile->pitch + k);
            total = ivec_dot4(total, x, ones) - (NW_QUAD_PARTS > 1 ? 2 : 0);
        }
        totals[row] = ivec_total(total) + (NW_QUAD_PARTS > 1 ? tile->starts[row] : 0);
    }
}

static inline void nw_apply_zero_points(const nw_dot_tile *tile, int32_t rows, size_t column,
                                        const uint32_t *totals) {
    nw_ivec zero_points =
        ivec_load(tile->terms[column / NW_I8_PANEL].zero_points + column % NW_I8_PANEL);
    for (ptrdiff_t row = 0; row < rows; row++) {
        uint32_t *sums = tile->sums + row * tile->sums_pitch + column;
        ivec_store(sums, ivec_load(sums) - zero_points * totals[row]);
    }
}

/* The staged rows by all the columns of a group. */
static inline void nw_multiply_staged(const nw_gemm_i8_params *p, nw_dot_tile tile, int32_t rows,
                                      void *out) {
    uint32_t totals[NW_I8_BLOCK_ROWS];
    if (p->has_zero_points)
        nw_total_rows(&tile, rows, totals);
    nw_arrange_rows(tile.staged, tile.pitch, rows & ~3);
    const uint8_t *weights = tile.weights;
    const nw_panel_terms *terms = tile.terms;
    for (int32_t first = 0; first < p->columns; first += NW_I8_BLOCK_COLUMNS) {
        int32_t columns = nw_min(p->columns - first, NW_I8_BLOCK_COLUMNS);
        tile.weights = weights + first * tile.depth;
        tile.terms = terms + first / NW_I8_PANEL;
        nw_dot_block(&tile, rows, columns);
        for (int32_t c = 0; p->has_zero_points && c < columns; c += NW_INT_LANES)
            nw_apply_zero_points(&tile, rows, (size_t)c, totals);
        nw_sum_block sums = {tile.sums,
                             tile.sums_pitch,
                             nw_output_at(&p->finish, out, first),
                             p->windows.out_pitch,
                             rows,
                             columns,
                             tile.terms,
                             0};
        nw_finish_block(&p->finish, &sums);
    }
}

/* The operands are data, packed weights and their terms. An item is a block of pixels in a group.
 */
static inline int nw_gemm_i8(const nw_gemm_i8_params *p, const nw_call *call) {
    const nw_gemm_i8_scratch parts = nw_gemm_i8_scratch_of(p);
    const ptrdiff_t depth = (ptrdiff_t)nw_divide_up(nw_gemm_i8_depth(p), 4) * 4;
    const ptrdiff_t panels = nw_divide_up(p->columns, NW_I8_PANEL);
    const uint8_t *data = call->in[0];
    uint8_t *scratch = call->scratch;
    uint32_t starts[NW_I8_BLOCK_ROWS];
    for (int32_t item = call->begin; item < call->end; item++) {
        ptrdiff_t group = item % p->groups;
        int32_t first = item / p->groups * p->block_rows;
        int32_t rows = nw_min(p->block_rows, p->pixels - first);
        nw_byte_rows source =
            nw_find_rows(p, data + group * p->channels, data + p->extent,
                         (nw_range){first, first + rows}, scratch + parts.gathered, parts.pitch);
        nw_stage_rows(p, source, rows, scratch, parts.pitch, starts);
        nw_dot_tile tile = {.staged = scratch,
                            .starts = starts,
                            .weights =
                                (const uint8_t *)call->in[1] + group * panels * NW_I8_PANEL * depth,
                            .terms = (const nw_panel_terms *)call->in[2] + group * panels,
                            .sums = (uint32_t *)(scratch + parts.sums),
                            .pitch = parts.pitch,
                            .sums_pitch = parts.sums_pitch,
                            .depth = depth};
        nw_multiply_staged(
            p, tile, rows,
            nw_output_at(&p->finish, call->out[0],
                         (ptrdiff_t)first * p->windows.out_pitch + group * p->columns));
    }
    return NW_DONE;
}

#endif
