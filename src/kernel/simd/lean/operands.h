/* What the lean kernels hand to their inner loops. */
#ifndef NW_KERNEL_SIMD_LEAN_OPERANDS_H
#define NW_KERNEL_SIMD_LEAN_OPERANDS_H

#include "kernel/lean/params.h"

/* At least one pixel by at least one panel. */
typedef struct {
    const int8_t *data, *weights;
    const uint32_t *biases;
    ptrdiff_t pitch, sums_pitch; /* From one pixel to the next. */
    int32_t pixels, panels, depth;
} nw_dots;

/* The taps of a window that lie inside the image. */
typedef struct {
    const uint8_t *corner;
    int32_t rows, columns;
    ptrdiff_t row_pitch, column_pitch;
    int32_t flip;
} nw_lean_patch;

/* What weighs a patch, channel by channel. */
typedef struct {
    const int8_t *corner;
    ptrdiff_t row_pitch, column_pitch;
    const uint32_t *biases;
    const int8_t *zero_points; /* Of the weights. If it is NULL, the data is int8. */
    int32_t data_zero_point;   /* Of the flipped bytes. */
} nw_patch_weights;

/* Dense rows of sums, with a multiplier for each column, and their place in the output. */
typedef struct {
    const uint32_t *sums;
    int32_t rows, columns;
    const int32_t *fractions;
    const int8_t *shifts;
    uint8_t *out;
    ptrdiff_t out_pitch;
} nw_lean_block;

#endif
