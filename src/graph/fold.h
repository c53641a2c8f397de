/* Computing nodes while the graph is built. */
#ifndef NW_GRAPH_FOLD_H
#define NW_GRAPH_FOLD_H

#include "graph/graph.h"

/* The data of a node's output, or NULL if it is left to the run. */
const void *nw_fold(nw_job *job, const nw_node *node);

#endif
