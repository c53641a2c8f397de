/* Which back end computes each node. */
#ifndef NW_LOWER_PARTITION_H
#define NW_LOWER_PARTITION_H

#include "lower/lower.h"

bool nw_can_place(const nw_backend *backend, const nw_node *node);

/* By the id of a node's output. Inputs and constants have the host's back end. */
const nw_backend **nw_partition(const nw_graph *graph, const nw_lower_options *options);

#endif
