/* Times a model on the host, on a device, and split between the two. */
#ifndef NW_DRIVER_PLACEMENT_MEASURE_H
#define NW_DRIVER_PLACEMENT_MEASURE_H

#include "driver/build.h"
#include "driver/placement/profile.h"

/* The options' back end is the device's, and their fallback the host's. */
nw_profile nw_measure(nw_graph *graph, const nw_build_options *options);

/* By the id of a node's output. */
const nw_backend **nw_wishes_of(const nw_graph *graph, const nw_lower_options *options,
                                const nw_costs *costs, nw_strategy strategy);

#endif
