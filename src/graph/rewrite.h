/* The one way in which passes change a graph. */
#ifndef NW_GRAPH_REWRITE_H
#define NW_GRAPH_REWRITE_H

#include "graph/graph.h"

/* Looks at a node and at what leads to it, and returns a value to take the place of the node's own,
 * or NULL to keep it. It builds what it needs with graph/ops.h, and changes no node. */
typedef nw_value *nw_rule(nw_graph *graph, const nw_node *node, void *state);

/* Offers each node to the rule once, in order, and says whether any was replaced. New nodes go
 * where the old one was, and take over the origins of those that fall out of use. Counts of readers
 * are exact whenever the rule starts. What it builds in vain is removed. */
bool nw_rewrite(nw_graph *graph, nw_rule *rule, void *state);

/* Removes the nodes that no output depends on, and says whether there were any. */
bool nw_remove_dead_nodes(nw_graph *graph);

#endif
