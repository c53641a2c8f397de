/* Tidies the transposes that did not cancel. One that moves no element is a reshape, two with only
 * a reshape between them are one, and pins are taken out, so that equal transposes look equal. */
#include "pass/axes.h"
#include "pass/passes.h"

static nw_value *settle_transpose(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    if (node->op != &nw_op_transpose)
        return NULL;
    nw_value *x = node->inputs[0];
    nw_perm perm = nw_perm_of(node);
    if (nw_perm_is_free(&perm, &x->type.shape))
        return nw_reshape(graph, x, node->output->type.shape);

    const nw_node *reshape = nw_sole_producer(x, &nw_op_reshape);
    const nw_node *inner = reshape ? nw_sole_producer(reshape->inputs[0], &nw_op_transpose) : NULL;
    nw_pieces pieces;
    if (inner && nw_match_pieces(inner, &x->type.shape, &pieces))
        return nw_arrange_pieces(graph, &pieces, &x->type.shape, &perm);

    if (nw_producer(x, &nw_op_transpose))
        return nw_transpose_merged(graph, x, &perm, false);
    return node->attrs.transpose.pinned ? nw_transpose(graph, x, perm.of) : NULL;
}

const nw_pass nw_pass_settle_transposes = {"settle_transposes", settle_transpose, NULL};
