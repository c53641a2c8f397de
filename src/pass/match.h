/* Questions that rules ask about the nodes that lead to a value. */
#ifndef NW_PASS_MATCH_H
#define NW_PASS_MATCH_H

#include "graph/ops.h"

int nw_element_count(const nw_value *value);
bool nw_same_shape(const nw_value *a, const nw_value *b);

/* Whether the node is a map whose operands and output are all float32. */
bool nw_is_float_map(const nw_node *node);

/* Whether the node is such a map, of this function. False for no node. */
bool nw_applies(const nw_node *node, nw_function function);

/* Whether the node is such a map, of one operand, that a product can apply to its results. */
bool nw_is_activation(const nw_node *node);

/* Whether the value is a constant of one element, and if so which. */
bool nw_match_scalar(const nw_value *value, double *number);

/* Whether a constant of the model is the given one, as exporters round it. */
bool nw_is_about(double number, double exact);

/* A copy of the node's operands, to change for nw_graph_add_node(). */
nw_value **nw_copy_operands(nw_job *job, const nw_node *node);

#endif
