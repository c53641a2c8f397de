/* From a graph to steps: the choice of kernels, of views, and of the form of each weight. */
#ifndef NW_LOWER_LOWER_H
#define NW_LOWER_LOWER_H

#include "graph/graph.h"
#include "program/program.h"

typedef struct {
    const nw_target *target;
    const nw_backend *backend;
    int threads;
    bool winograd;
    bool saves_memory; /* Little scratch, no larger weights, and inputs that may be overwritten. */

    const nw_backend *fallback;      /* On the host, for what a device's back end cannot do. */
    const nw_backend *const *wishes; /* By the id of a node's output. NULL stands for `backend`. */
} nw_lower_options;

const nw_backend *nw_host_backend(const nw_lower_options *options);

/* The program is not yet planned. */
nw_program *nw_lower(nw_graph *graph, const nw_lower_options *options);

#endif
