/* The placement on the host and one device that finishes first, where steps run one at a time. */
#ifndef NW_DRIVER_PLACEMENT_CUT_H
#define NW_DRIVER_PLACEMENT_CUT_H

#include "graph/graph.h"

/* In seconds. */
typedef struct {
    double *on_host, *on_device; /* By the id of a node's output. INFINITY where it cannot run. */
    double transfer, transfer_byte;
} nw_costs;

/* Whether each node goes to the device, by the id of its output. */
bool *nw_cheapest_placement(const nw_graph *graph, const nw_costs *costs);

#endif
