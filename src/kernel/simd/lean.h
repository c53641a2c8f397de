/* The inner loops of the lean kernels, over the operands of kernel/simd/lean/operands.h.
 *
 * nw_dot_panels gives each pixel's sums for whole panels of filters, biases included. In a panel
 * the filters take turns, with the target's `lean_run` of weights each, and then with what is left
 * of the depth. It may read a run past the last panel, but nothing past a pixel.
 * nw_dot_filter is the sum for one filter, and nw_total_bytes that of the data alone.
 * nw_flip_bytes copies bytes and xors them with `flip`, and nw_set_bytes sets them. Runs may be
 * empty. nw_weigh_lanes gives the sums of a patch for some channels, a multiple of NW_LEAN_LANES of
 * them. nw_largest_lanes stores the largest of a patch for NW_LEAN_LANES channels. Both need a tap.
 * nw_combine_run gives what a sum, difference or product has before its output is requantized. It
 * may write up to a multiple of four.
 * nw_narrow_twice and nw_narrow_rectified turn sums into bytes, as their nw_scaling says. */
#ifndef NW_KERNEL_SIMD_LEAN_H
#define NW_KERNEL_SIMD_LEAN_H

/* The C back end reads a target's own layer in place of this file. */
#include "kernel/simd/lean/portable.h"

#endif
