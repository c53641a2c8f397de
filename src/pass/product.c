#include "pass/product.h"

static nw_operation *activation_in(const nw_op *op, nw_attrs *attrs) {
    return op == &nw_op_matmul ? &attrs->activation : &attrs->conv.activation;
}

bool nw_is_product(const nw_node *node) {
    return node->op == &nw_op_conv || node->op == &nw_op_conv_transpose ||
           node->op == &nw_op_matmul;
}

bool nw_match_product(const nw_node *node, nw_product_parts *product) {
    if (!node || node->output->type.dtype != NW_F32 || !nw_is_product(node))
        return false;
    *product = (nw_product_parts){
        .op = node->op, .attrs = node->attrs, .channels = nw_channels(node->output)};
    product->activation = *activation_in(product->op, &product->attrs);
    for (int i = 0; i < node->input_count; i++)
        product->operands[i] = node->inputs[i];
    return true;
}

bool nw_match_open_product(const nw_value *value, nw_product_parts *product) {
    return value->readers == 1 && nw_match_product(value->producer, product) &&
           product->activation.function == NW_FN_IDENTITY;
}

bool nw_product_owns_weights(const nw_product_parts *product) {
    const nw_value *weights = product->operands[NW_WEIGHTS];
    return weights->data && weights->readers == 1;
}

nw_value *nw_build_product(nw_graph *graph, const nw_product_parts *product) {
    nw_attrs attrs = product->attrs;
    *activation_in(product->op, &attrs) = product->activation;
    return nw_graph_add_node(graph, product->op, product->operands, NW_PRODUCT_OPERANDS, &attrs);
}
