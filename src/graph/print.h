/* The text form of a graph. */
#ifndef NW_GRAPH_PRINT_H
#define NW_GRAPH_PRINT_H

#include "base/text.h"
#include "graph/graph.h"

/* One line for each input, node and output. Values are numbered in order, so two graphs that are
 * built alike print alike:
 *
 *     %0 = input "x" : float32[1x8]
 *     %1 = map(%0, 2) multiply : float32[1x8] ; scale
 *     output "y" = %1
 */
void nw_graph_print(nw_text *text, const nw_graph *graph);

/* The op's name and attributes, as in the text form. */
const char *nw_node_text(nw_job *job, const nw_node *node);

#endif
