/* Where each value lives, so that as few as possible are ever copied.
 *
 * Looking forward, the output of a view op lies in its operand. Looking back, an operand of a
 * concat, or of a transpose that would be a copy, is computed straight into its reader's place.
 * Either needs every kernel that touches the value to accept its strides.
 *
 * A value lives in the memory of the back end that computes it. If the other memory needs it too,
 * it is dense, and has a second home there. */
#ifndef NW_LOWER_HOMES_H
#define NW_LOWER_HOMES_H

#include "lower/method.h"

/* All are indexed by the id of a value. */
typedef struct {
    const nw_backend **backends;
    nw_view *of_value;   /* Constants have none. */
    nw_view *abroad;     /* The second home, where it has a buffer. */
    nw_view **variables; /* For the token of a marker, those that hold the region's values. */
} nw_homes;

nw_homes nw_find_homes(nw_lowering *lowering, const nw_graph *graph);

/* Its home in this memory. */
nw_view nw_home_in(const nw_homes *homes, const nw_value *value, nw_space space);

/* The part of a concat's home that starts here and holds this operand. */
nw_view nw_concat_part(const nw_node *concat, const nw_view *home, int operand, int start);

#endif
