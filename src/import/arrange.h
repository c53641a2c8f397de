/* Ways of arranging elements that several formats have, over the core ops. Each checks its
 * operands. */
#ifndef NW_IMPORT_ARRANGE_H
#define NW_IMPORT_ARRANGE_H

#include "import/operands.h"

/* One size may be -1, and is then inferred. */
nw_value *nw_reshape_inferring(nw_graph *graph, nw_value *x, nw_integers sizes);

/* To one axis. */
nw_value *nw_flatten(nw_graph *graph, nw_value *x);

/* Removes the axes of a mask, which must have size one, or adds them. */
nw_value *nw_squeeze(nw_graph *graph, nw_value *x, unsigned axis_mask);
nw_value *nw_unsqueeze(nw_graph *graph, nw_value *x, unsigned axis_mask);

/* The mask of the axes of size one. */
unsigned nw_unit_axes(const nw_value *x);

/* Adds axes of size one around x, so that its own start at `axis` of `rank`. */
nw_value *nw_align(nw_graph *graph, nw_value *x, int axis, int rank);

/* Python's x[start:end:step] on one axis. */
nw_value *nw_slice_range(nw_graph *graph, nw_value *x, int axis, int64_t start, int64_t end,
                         int64_t step);

/* So many entries of the last axis. */
nw_value *nw_slice_channels(nw_graph *graph, nw_value *x, int start, int count);

nw_value *nw_reverse(nw_graph *graph, nw_value *x, int axis);

/* Swaps the last two axes. */
nw_value *nw_transpose_matrices(nw_graph *graph, nw_value *x);

/* Fills in a part for each size. The sizes must add up to that of the axis. */
void nw_split(nw_graph *graph, nw_value *x, int axis, nw_integers sizes, nw_value **parts);

/* Joins tensors of one type on a new axis. */
nw_value *nw_stack(nw_graph *graph, nw_value *const *parts, int count, int axis);

nw_value *nw_tile(nw_graph *graph, nw_value *x, nw_integers repeats);

/* Of [N, H, W, C]. The channels are ordered (row, column, channel), or with `channel_first`
 * (channel, row, column). */
nw_value *nw_depth_to_space(nw_graph *graph, nw_value *x, int block, bool channel_first);
nw_value *nw_space_to_depth(nw_graph *graph, nw_value *x, int block);

#endif
