/* Branches and loops. A region is a stretch of the one list of nodes, between two markers, so that
 * passes and the planner see into it. It may read any value from before it. Its own values leave it
 * only as results. */
#ifndef NW_GRAPH_CONTROL_H
#define NW_GRAPH_CONTROL_H

#include "graph/op.h"

extern const nw_op nw_op_if, nw_op_else, nw_op_while, nw_op_end, nw_op_result;

/* Whether it is of one of those ops. */
bool nw_is_control(const nw_node *node);

/* A condition is one bool. Both branches give values of the same types. */
void nw_begin_if(nw_graph *graph, nw_value *condition);
void nw_begin_else(nw_graph *graph, nw_value *const *values, int count);

/* Gives the values of the first branch to an else that was begun with none. */
void nw_hand_on_late(nw_graph *graph, nw_node *turn, nw_value *const *values, int count);

/* Loops while the first carried value holds. Each is replaced by what the body sees of it. */
void nw_begin_while(nw_graph *graph, nw_value **carried, int count);

/* Takes the values of an else branch, or those for a loop's next turn, and replaces each by the
 * result. */
void nw_end_region(nw_graph *graph, nw_value **values, int count);

/* The values that a while, else or end node hands on. */
nw_value *const *nw_region_values(const nw_node *node, int *count);

#endif
