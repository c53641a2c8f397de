/* Orders of axes, and how a reshape regroups them. */
#ifndef NW_PASS_AXES_H
#define NW_PASS_AXES_H

#include "graph/ops.h"

/* Axis i of a result is axis of[i] of its source. Entries past the rank are zero. */
typedef struct {
    int of[NW_MAX_RANK];
} nw_perm;

nw_perm nw_perm_of(const nw_node *transpose);
nw_perm nw_perm_inverse(const nw_perm *perm, int rank);

/* The order that sorts the keys, and keeps equal ones as they are. */
nw_perm nw_perm_sorting(const int *keys, int rank);

/* Whether it moves only axes of size one, so that every element stays where it is. */
bool nw_perm_is_free(const nw_perm *perm, const nw_shape *source);

/* A transpose, merged with any that computes x. The result is pinned if either is. */
nw_value *nw_transpose_merged(nw_graph *graph, nw_value *x, const nw_perm *perm, bool pinned);

/* The reshape of a transpose, cut into pieces of axes that neither of the two divides. They are
 * numbered as they lie in the source of the transpose, and none has size one. */
typedef struct {
    nw_value *source;
    nw_shape sizes;
    nw_perm order;         /* As they lie in the reshape. */
    int axis[NW_MAX_RANK]; /* The axis of the reshape that holds each. */
} nw_pieces;

/* False where the two shapes have no such pieces in common, as 4x6 and 6x4 have none. */
bool nw_match_pieces(const nw_node *transpose, const nw_shape *reshaped, nw_pieces *pieces);

/* The same elements as the reshape transposed by `perm`, with one pinned transpose at most. */
nw_value *nw_arrange_pieces(nw_graph *graph, const nw_pieces *pieces, const nw_shape *reshaped,
                            const nw_perm *perm);

#endif
