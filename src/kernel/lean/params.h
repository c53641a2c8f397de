/* The parameters and the packed constants of the lean kernels. Pools and sums take those of the
 * vector kernels. */
#ifndef NW_KERNEL_LEAN_PARAMS_H
#define NW_KERNEL_LEAN_PARAMS_H

#include "kernel/i8/params.h"

/* The most sums that a kernel holds, on its stack. */
#define NW_LEAN_SUMS 128

/* The filters in a panel of packed weights. */
#define NW_LEAN_PANEL 4

/* Where the arrays of a product's terms start, in bytes for each filter. The biases and fractions
 * are int32. The shifts are int8, as are the weights' zero points, which are left out if zero. */
enum { NW_LEAN_BIASES = 0, NW_LEAN_FRACTIONS = 4, NW_LEAN_SHIFTS = 8, NW_LEAN_ZERO_POINTS = 9 };

/* The weights are int8, and a filter's run over [y][x][channel]. Each group has its whole panels,
 * as kernel/simd/lean.h orders them, and then the filters that are left. The data's zero point is
 * folded into the biases. The scratch holds the windows of a block, if it gathers. */
typedef struct {
    nw_byte_windows windows;
    int32_t groups, channels, columns; /* The last two are those of a group. */
    int32_t depth, group_bytes;
    int32_t block_pixels, block_columns;
    int32_t gathers, has_zero_points;
    nw_finish finish;
} nw_conv_lean_params;

/* The weights are int8 [y][x][channel]. Taps in the padding are skipped, so the biases are plain.
 */
typedef struct {
    nw_byte_windows windows;
    int32_t channels, block_pixels;
    int32_t has_zero_points;
    nw_finish finish;
} nw_depthwise_lean_params;

/* An item is `span` elements of the output. */
typedef struct {
    nw_binary_i8_params binary;
    int32_t span;
} nw_binary_lean_params;

typedef struct {
    nw_byte_loops walk;
    int32_t span;
} nw_lookup_lean_params;

#endif
