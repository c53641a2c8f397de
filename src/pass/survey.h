/* What lies downstream of each value, which a rule cannot see from its node. A survey is an array
 * of bool by value id, and covers the values that the graph had when it was made. */
#ifndef NW_PASS_SURVEY_H
#define NW_PASS_SURVEY_H

#include "graph/graph.h"

/* The values that flow elementwise into a step function, such as floor or a comparison. There a
 * change in the last bit can change the result by a whole step, so they must not be re-rounded. */
void *nw_survey_fragile(const nw_graph *graph);

/* The values from which a transpose could sink as far as another. */
void *nw_survey_transposed_later(const nw_graph *graph);

/* For a node that nw_rewrite() offers. */
bool nw_is_marked(const void *survey, const nw_node *node);

#endif
