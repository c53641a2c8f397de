/* One float32 operation each, over random shapes, tails and strides. */
#ifndef NW_TESTS_OPERATIONS_H
#define NW_TESTS_OPERATIONS_H

#include "graph/graph.h"

nw_value *random_direct_conv(nw_graph *graph);
nw_value *random_pointwise_conv(nw_graph *graph);
nw_value *random_deep_conv(nw_graph *graph);
nw_value *random_tiled_conv(nw_graph *graph);
nw_value *random_depthwise_conv(nw_graph *graph);
nw_value *random_transposed_conv(nw_graph *graph);
nw_value *random_pool(nw_graph *graph);
nw_value *random_matmul(nw_graph *graph);
nw_value *random_tall_matmul(nw_graph *graph);
nw_value *random_attention(nw_graph *graph);
nw_value *random_along_axes(nw_graph *graph);
nw_value *random_resize(nw_graph *graph);
nw_value *random_chain(nw_graph *graph);

#endif
