/* 8-bit matrix products and convolutions. The windows of a block of pixels are staged in the form
 * that the multiplier takes, so one loop serves any window and any count of channels. */
#ifndef NW_KERNEL_I8_GEMM_H
#define NW_KERNEL_I8_GEMM_H

#include "kernel/i8/lines.h"
#include "kernel/i8/tile.h"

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
        if (NW_READS_LINES)
            starts[row] = (uint32_t)(row * pitch);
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
    const int in_lines = NW_READS_LINES && p->suits_lines;
    uint32_t starts[NW_I8_BLOCK_ROWS];
    for (int32_t item = call->begin; item < call->end; item++) {
        ptrdiff_t group = item % p->groups;
        int32_t first = item / p->groups * p->block_rows;
        int32_t rows = nw_min(p->block_rows, p->pixels - first);
        nw_range pixels = {first, first + rows};
        if (in_lines) {
            nw_stage_lines(p, data, pixels, scratch, parts.line_pitch, starts);
        } else {
            nw_byte_rows source = nw_find_rows(p, data + group * p->channels, data + p->extent,
                                               pixels, scratch + parts.gathered, parts.pitch);
            nw_stage_rows(p, source, rows, scratch, parts.pitch, starts);
        }
        nw_dot_tile tile = {.staged = scratch,
                            .starts = starts,
                            .weights =
                                (const uint8_t *)call->in[1] + group * panels * NW_I8_PANEL * depth,
                            .terms = (const nw_panel_terms *)call->in[2] + group * panels,
                            .sums = (uint32_t *)(scratch + parts.sums),
                            .pitch = in_lines ? parts.line_pitch : parts.pitch,
                            .sums_pitch = parts.sums_pitch,
                            .depth = depth,
                            .run = in_lines ? p->run : depth};
        nw_multiply_staged(
            p, tile, rows,
            nw_output_at(&p->finish, call->out[0],
                         (ptrdiff_t)first * p->windows.out_pitch + group * p->columns));
    }
    return NW_DONE;
}

#endif
