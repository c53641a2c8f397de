/* Windows over [N, C, spatial...], for the formats that put channels first. */
#ifndef NW_IMPORT_PLANAR_H
#define NW_IMPORT_PLANAR_H

#include "graph/graph.h"

/* The weights are [O, C / groups, taps...]. */
nw_value *nw_planar_conv(nw_graph *graph, nw_value *x, nw_value *weights, nw_value *bias,
                         nw_conv_attrs attrs);

/* The weights are [C, O / groups, taps...], where the groups divide C. */
nw_value *nw_planar_conv_transpose(nw_graph *graph, nw_value *x, nw_value *weights, nw_value *bias,
                                   nw_conv_attrs attrs);

nw_value *nw_planar_pool(nw_graph *graph, nw_value *x, nw_pool_attrs attrs);

#endif
