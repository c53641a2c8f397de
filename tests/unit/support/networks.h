/* Small random convolutional networks, with strides, padding, branches and skips. */
#ifndef NW_TESTS_NETWORKS_H
#define NW_TESTS_NETWORKS_H

#include "graph/graph.h"

/* It has one input and one output, of float32. */
nw_graph *random_network(nw_job *job);

const void *random_input(nw_graph *graph);

#endif
