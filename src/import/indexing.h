/* Operators on the positions of elements that several formats have, over the core ops. */
#ifndef NW_IMPORT_INDEXING_H
#define NW_IMPORT_INDEXING_H

#include "import/operands.h"

/* Numbers of any type as int64. A plain cast would make a NaN name element 0, and here it names
 * none. */
nw_value *nw_as_indices(nw_graph *graph, nw_value *numbers);

/* For an operator whose indices do not count from the end: negative ones become too large for any
 * axis, so that a run fails on them. */
nw_value *nw_from_start(nw_graph *graph, nw_value *indices);

/* The rows of a table that such indices name. */
nw_value *nw_look_up(nw_graph *graph, nw_value *table, nw_value *indices);

/* Tuples of indices, each of which addresses some neighbouring axes of the data. */
typedef struct {
    nw_value *flat; /* [batch, tuples, 1]: one index over those axes together. */
    nw_shape rows;  /* The data as [batch, addressed, rest]. */
    nw_shape picked;
} nw_addressing;

/* The last axis of the indices holds the tuples. */
nw_addressing nw_address(nw_graph *graph, const nw_shape *data, nw_value *indices,
                         int64_t batch_axes);
nw_value *nw_gather_nd(nw_graph *graph, nw_value *x, nw_value *indices, int64_t batch_axes);

/* Adds an axis of size `depth`, along which it is true at the place that each index names. */
nw_value *nw_one_hot(nw_graph *graph, nw_value *indices, int axis, int depth);

/* The first or last position that holds the maximum or the minimum, as an int32 on an axis of size
 * one. As in NumPy, a NaN counts as either. */
nw_value *nw_find_extreme(nw_graph *graph, nw_value *x, int axis, nw_reduction extreme, bool last);

/* The numbers from a start toward a limit, in steps: three constants of one number each. Formats
 * differ in whether float32 rounds the quotient that counts them. */
nw_value *nw_progression(nw_graph *graph, nw_value *const *bounds, bool rounds_quotient);

/* Running sums or products. */
nw_value *nw_cumulative(nw_graph *graph, nw_value *x, nw_function function, int axis,
                        bool exclusive, bool backward);

#endif
