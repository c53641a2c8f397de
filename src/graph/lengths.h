/* Tensors whose size depends on the data, such as the boxes that pass a threshold.
 *
 * Such a tensor is its *room*, an ordinary value of the largest shape that it can have, and a
 * *length*, an int64 scalar, for each axis that varies. What lies past a length means nothing. An
 * importer holds the two as one value, which every builder takes: it builds on the room, masks
 * where a result would see past a length, and gives the result its lengths. So nodes, passes and
 * kernels know nothing of this. A builder that cannot do so fails.
 *
 * The type of such a value is that of its room, so code that reads a size from it must ask here.
 * Lengths that must agree are compared in the run, which fails as for an index out of range. */
#ifndef NW_GRAPH_LENGTHS_H
#define NW_GRAPH_LENGTHS_H

#include "graph/graph.h"

struct nw_lengths {
    nw_value *room;
    nw_value *of[NW_MAX_RANK]; /* NULL where the size is fixed. Elsewhere the room is at least 2. */
};

/* NULL if the axis has a fixed size, or there is no value. */
nw_value *nw_length(const nw_value *x, int axis);

/* The length, or else a constant. */
nw_value *nw_size_along(nw_graph *graph, const nw_value *x, int axis);

/* The product of the sizes from axis `begin` up to `end`. */
nw_value *nw_size_across(nw_graph *graph, const nw_value *x, int begin, int end);

/* The first `length` elements along the axis: none if that is negative, and at most the room. It
 * replaces any length that the axis had. */
nw_value *nw_limit(nw_graph *graph, nw_value *x, int axis, nw_value *length);

/* With the whole room along the axis. */
nw_value *nw_unlimit(nw_graph *graph, nw_value *x, int axis);

/* The same, with `fill` past the length. */
nw_value *nw_filled(nw_graph *graph, nw_value *x, int axis, nw_value *fill);

/* With more room along the axis, or with less, which must still hold it. */
nw_value *nw_with_room(nw_graph *graph, nw_value *x, int axis, int room);

/* x, which has no lengths, in a run that fails unless the condition holds. */
nw_value *nw_provided(nw_graph *graph, nw_value *x, nw_value *condition);

/* Indices into an axis of x, made to count from the start of its room. Those that are out of range
 * stay so. */
nw_value *nw_indices_into(nw_graph *graph, const nw_value *x, int axis, nw_value *indices);

/* The same elements, with these sizes, each an int64 scalar whose bounds are known. */
nw_value *nw_reshape_to_sizes(nw_graph *graph, nw_value *x, nw_value *const *sizes, int rank);

/* Ends an if whose else was begun with no values. Each pair of values has one element type and one
 * rank, and may differ in size. Those of the else are replaced by the results. */
void nw_end_if_with_lengths(nw_graph *graph, nw_value *const *then, nw_value **otherwise,
                            int count);

/* What an element of a small tensor can be, going by how it is computed. */
typedef struct {
    double low, high;
} nw_interval;

nw_interval nw_interval_of(const nw_value *value, int index);

/* The most that a size can be. Fails if that is not known. */
int nw_room_for(nw_job *job, const nw_value *size);

/* For graph.c: the builder and the output, where values have lengths. */
nw_value *nw_add_node_with_lengths(nw_graph *graph, const nw_op *op, nw_value *const *inputs,
                                   int input_count, const void *attrs);
void nw_add_output_with_lengths(nw_graph *graph, const char *name, nw_value *x);

#endif
