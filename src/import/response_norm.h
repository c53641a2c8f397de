/* Local response normalization, as AlexNet has it. */
#ifndef NW_IMPORT_RESPONSE_NORM_H
#define NW_IMPORT_RESPONSE_NORM_H

#include "graph/graph.h"

typedef struct {
    int axis, size; /* Of the window. */
    float alpha, beta, bias;
} nw_lrn_attrs;

/* x / (bias + alpha * the window's sum of squares / size) ^ beta. */
nw_value *nw_local_response_norm(nw_graph *graph, nw_value *x, nw_lrn_attrs attrs);

#endif
