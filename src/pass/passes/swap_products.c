/* W @ x, with the constant on the left, becomes the transpose of x' @ W'. The constant is then
 * packed once, and scales, biases and activations fold into it as into any dense layer. */
#include "pass/axes.h"
#include "pass/passes.h"
#include "pass/product.h"

static nw_value *swap_product(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    nw_product_parts product;
    if (node->op != &nw_op_matmul || !nw_match_product(node, &product) ||
        product.operands[NW_BIAS] || product.operands[NW_RESIDUAL] ||
        product.activation.function != NW_FN_IDENTITY)
        return NULL;
    nw_value *left = product.operands[NW_DATA], *right = product.operands[NW_WEIGHTS];
    int rank = left->type.shape.rank;
    /* With more columns than the constant has rows, the transposes cost more than the packing. */
    if (!left->data || right->data || nw_channels(right) > left->type.shape.dims[rank - 2])
        return NULL;
    nw_perm flip = {{0}};
    for (int axis = 0; axis < rank; axis++)
        flip.of[axis] = axis < rank - 2 ? axis : 2 * rank - 3 - axis;
    nw_value *data = nw_transpose_merged(graph, right, &flip, true);
    nw_value *flipped = nw_matmul(graph, data, nw_transpose(graph, left, flip.of));
    return nw_transpose(graph, flipped, flip.of);
}

const nw_pass nw_pass_swap_products = {"swap_products", swap_product, NULL};
