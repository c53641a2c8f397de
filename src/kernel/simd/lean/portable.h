/* ISO C99 alone, in loops whose fixed sizes let compilers turn them into vectors. The weights of a
 * panel are in no runs: one filter follows the other. */
#ifndef NW_KERNEL_SIMD_LEAN_PORTABLE_H
#define NW_KERNEL_SIMD_LEAN_PORTABLE_H

#include "kernel/simd/lean/scalar.h"

#include <string.h>

#define NW_LEAN_LANES 8

static inline uint32_t nw_dot_filter(const int8_t *data, const int8_t *weights, int32_t depth) {
    uint32_t sum = 0;
    for (int32_t k = 0; k < depth; k++)
        sum += (uint32_t)(data[k] * weights[k]);
    return sum;
}

static inline uint32_t nw_total_bytes(const int8_t *data, int32_t count) {
    uint32_t sum = 0;
    for (int32_t k = 0; k < count; k++)
        sum += (uint32_t)data[k];
    return sum;
}

/* A panel over a part of the depth. */
static inline void nw_dot_stretch(const int8_t *data, const int8_t *weights, ptrdiff_t depth,
                                  ptrdiff_t count, uint32_t *sums) {
    uint32_t a = 0, b = 0, c = 0, d = 0;
    for (ptrdiff_t k = 0; k < count; k++) {
        a += (uint32_t)(data[k] * weights[k]);
        b += (uint32_t)(data[k] * weights[depth + k]);
        c += (uint32_t)(data[k] * weights[2 * depth + k]);
        d += (uint32_t)(data[k] * weights[3 * depth + k]);
    }
    sums[0] += a;
    sums[1] += b;
    sums[2] += c;
    sums[3] += d;
}

static inline void nw_dot_panels(const nw_dots *dots, uint32_t *sums) {
    const ptrdiff_t depth = dots->depth, whole = depth & ~15;
    for (ptrdiff_t column = 0; column < dots->panels * NW_LEAN_PANEL; column += NW_LEAN_PANEL) {
        const int8_t *weights = dots->weights + column * depth;
        for (ptrdiff_t pixel = 0; pixel < dots->pixels; pixel++) {
            const int8_t *data = dots->data + pixel * dots->pitch;
            uint32_t panel[NW_LEAN_PANEL];
            memcpy(panel, dots->biases + column, sizeof panel);
            nw_dot_stretch(data, weights, depth, whole, panel);
            nw_dot_stretch(data + whole, weights + whole, depth, depth - whole, panel);
            memcpy(sums + pixel * dots->sums_pitch + column, panel, sizeof panel);
        }
    }
}

static inline void nw_weigh_lanes(const nw_lean_patch *patch, const nw_patch_weights *weights,
                                  nw_range channels, uint32_t *sums) {
    const uint8_t flip = (uint8_t)patch->flip;
    const int16_t zero_point = (int16_t)weights->data_zero_point;
    for (ptrdiff_t c = channels.begin; c < channels.end; c += NW_LEAN_LANES) {
        uint32_t lanes[NW_LEAN_LANES];
        int8_t zero_points[NW_LEAN_LANES] = {0};
        memcpy(lanes, weights->biases + c, sizeof lanes);
        if (weights->zero_points)
            memcpy(zero_points, weights->zero_points + c, sizeof zero_points);
        for (ptrdiff_t y = 0; y < patch->rows; y++) {
            for (ptrdiff_t x = 0; x < patch->columns; x++) {
                const uint8_t *from =
                    patch->corner + y * patch->row_pitch + x * patch->column_pitch + c;
                const int8_t *by =
                    weights->corner + y * weights->row_pitch + x * weights->column_pitch + c;
                for (int i = 0; i < NW_LEAN_LANES; i++)
                    lanes[i] += (uint32_t)((int16_t)((from[i] ^ flip) - zero_point) *
                                           (int16_t)(by[i] - zero_points[i]));
            }
        }
        memcpy(sums + (c - channels.begin), lanes, sizeof lanes);
    }
}

static inline void nw_largest_lanes(const nw_lean_patch *patch, int32_t channel, uint8_t *out) {
    const uint8_t flip = (uint8_t)patch->flip;
    uint8_t lanes[NW_LEAN_LANES] = {0};
    for (ptrdiff_t y = 0; y < patch->rows; y++) {
        for (ptrdiff_t x = 0; x < patch->columns; x++) {
            const uint8_t *from =
                patch->corner + y * patch->row_pitch + x * patch->column_pitch + channel;
            for (int i = 0; i < NW_LEAN_LANES; i++)
                lanes[i] = (uint8_t)nw_max(lanes[i], from[i] ^ flip);
        }
    }
    nw_flip_bytes(out, lanes, NW_LEAN_LANES, flip);
}

static inline void nw_narrow_rectified(const nw_lean_block *block, const nw_byte_range *range) {
    nw_narrow_twice(block, range);
}

#endif
