/* Small formulas that the operators of several formats are made of. */
#ifndef NW_IMPORT_FORMULAS_H
#define NW_IMPORT_FORMULAS_H

#include "graph/graph.h"

nw_value *nw_square(nw_graph *graph, nw_value *x);
nw_value *nw_reciprocal(nw_graph *graph, nw_value *x);

/* A factor of one adds no node. */
nw_value *nw_scaled(nw_graph *graph, nw_value *x, double factor);

/* x / sqrt(power + epsilon). */
nw_value *nw_over_root(nw_graph *graph, nw_value *x, nw_value *power, float epsilon);

/* The same, where the power is the mean of the squares of x along the axes of a mask. */
nw_value *nw_over_rms(nw_graph *graph, nw_value *x, unsigned axis_mask, float epsilon);

/* x @ transpose(weights), for weights of rank 2. */
nw_value *nw_times_transposed(nw_graph *graph, nw_value *x, nw_value *weights);

#endif
