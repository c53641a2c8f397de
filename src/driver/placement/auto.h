/* --backend auto: the placement that was measured to finish first. */
#ifndef NW_DRIVER_PLACEMENT_AUTO_H
#define NW_DRIVER_PLACEMENT_AUTO_H

#include "driver/build.h"

/* Wishes, by the id of a node's output. The options' back end is the device's, and their fallback
 * the host's. Where the device cannot be used, a notice says why and all go to the host. */
const nw_backend **nw_place_automatically(nw_graph *graph, const nw_build_options *options);

#endif
