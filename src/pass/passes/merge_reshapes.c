/* A reshape of a reshape is one, or none. */
#include "graph/ops.h"
#include "pass/passes.h"

static nw_value *merge_reshapes(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    const nw_node *inner =
        node->op == &nw_op_reshape ? nw_producer(node->inputs[0], &nw_op_reshape) : NULL;
    return inner ? nw_reshape(graph, inner->inputs[0], node->output->type.shape) : NULL;
}

const nw_pass nw_pass_merge_reshapes = {"merge_reshapes", merge_reshapes, NULL};
