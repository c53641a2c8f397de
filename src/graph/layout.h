/* Where the elements of a tensor lie in a run of memory, counted in elements. */
#ifndef NW_GRAPH_LAYOUT_H
#define NW_GRAPH_LAYOUT_H

#include "graph/type.h"
#include "kernel/geometry.h"

/* The stride of an axis of size one is zero, which also makes the axis broadcast. */
typedef struct {
    nw_shape shape;
    int strides[NW_MAX_RANK];
    int offset;
} nw_layout;

nw_layout nw_layout_dense(const nw_shape *shape);
bool nw_layout_equal(const nw_layout *a, const nw_layout *b);

/* Whether the axes from `begin` up to `end` step like a single axis, and if so by how much. Axes
 * of one element in all leave the stride as it was. */
bool nw_layout_merges(const nw_layout *layout, int begin, int end, int *stride);

bool nw_layout_is_dense(const nw_layout *layout);

/* Whether the elements of the last axis are neighbours, which is all that most kernels ask. */
bool nw_has_dense_channels(const nw_layout *layout);

/* Axis i of the result is axis perm[i]. */
nw_layout nw_layout_permute(const nw_layout *layout, const int *perm);
nw_layout nw_layout_slice(const nw_layout *layout, int axis, int start, int count, int step);

/* Gives the same elements a new shape, unless no strides can. */
bool nw_layout_reshape(nw_layout *layout, const nw_shape *shape);

/* The fewest loops that visit `shape` in order, and each layout's strides in them. */
nw_loops nw_layouts_to_loops(const nw_shape *shape, const nw_layout *layouts, int count,
                             nw_strides *strides);

/* Makes sure of two loops, for a kernel that works on rows and columns. */
void nw_loops_make_plane(nw_loops *loops, nw_strides *strides, int count);

/* How often the outermost `rank` loops turn. */
int nw_loops_turns(const nw_loops *loops, int rank);

#endif
