/* A loop along a sequence, as recurrent layers of every format need, and large batches. */
#ifndef NW_GRAPH_SCAN_H
#define NW_GRAPH_SCAN_H

#include "graph/graph.h"

/* Builds one step. `item` is the sequence at that step, with size one on the axis. It replaces the
 * states by their next values, and returns the step's output, also with size one on the axis. */
typedef nw_value *nw_scan_step(nw_graph *graph, nw_value *item, nw_value **states, void *context);

typedef struct {
    nw_value *sequence;
    int axis;
    bool backward;     /* The outputs keep the places of their items. */
    nw_value **states; /* Replaced by their last values. */
    int state_count;
    nw_scan_step *step;
    void *context;
} nw_scan_spec;

/* Returns the outputs, joined on the axis. A sequence of one needs no loop. */
nw_value *nw_scan(nw_graph *graph, const nw_scan_spec *spec);

#endif
