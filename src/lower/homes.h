/* Where each value lives, so that as few as possible are ever copied.
 *
 * Looking forward, the output of a view op lies in its operand. Looking back, an operand of a
 * concat, or of a transpose that would be a copy, is computed straight into its reader's place.
 * Either needs every kernel that touches the value to accept its strides. */
#ifndef NW_LOWER_HOMES_H
#define NW_LOWER_HOMES_H

#include "lower/method.h"

/* Both are indexed by the id of a value. */
typedef struct {
    nw_view *of_value;   /* Constants have none. */
    nw_view **variables; /* For the token of a marker, those that hold the region's values. */
} nw_homes;

nw_homes nw_find_homes(nw_lowering *lowering, const nw_graph *graph);

/* The part of a concat's home that starts here and holds this operand. */
nw_view nw_concat_part(const nw_node *concat, const nw_view *home, int operand, int start);

#endif
