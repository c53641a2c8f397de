/* A product takes in the bias, the residual and the activation that follow it, in that order. */
#include "pass/affine.h"
#include "pass/match.h"
#include "pass/passes.h"
#include "pass/product.h"
#include "pass/survey.h"

/* The operand of a product that the other side of an add can be, or NW_DATA if none. */
static int role_of_addend(const nw_node *add, int side, nw_product_parts *product) {
    const nw_value *sum = add->output, *addend = add->inputs[1 - side];
    if (!nw_match_open_product(add->inputs[side], product) || product->operands[NW_RESIDUAL] ||
        !nw_same_shape(add->inputs[side], sum))
        return NW_DATA;
    if (!product->operands[NW_BIAS] && nw_is_per_channel(addend) &&
        (addend->data || nw_element_count(addend) == product->channels))
        return NW_BIAS;
    return nw_same_shape(addend, sum) ? NW_RESIDUAL : NW_DATA;
}

/* The product that takes the other's result runs last, and its input lives until then. So where
 * both could, it is the one with the smaller input. */
static nw_value *fuse_add(nw_graph *graph, const nw_node *add) {
    nw_product_parts products[2];
    int roles[2] = {role_of_addend(add, 0, &products[0]), role_of_addend(add, 1, &products[1])};
    int side = roles[0] == NW_DATA ? 1 : 0;
    if (roles[side] == NW_DATA)
        return NULL;
    if (roles[1] != NW_DATA && nw_element_count(products[1].operands[NW_DATA]) <=
                                   nw_element_count(products[side].operands[NW_DATA]))
        side = 1;

    nw_product_parts *product = &products[side];
    nw_value *addend = add->inputs[1 - side];
    product->operands[roles[side]] =
        roles[side] == NW_BIAS ? nw_channel_vector(graph, addend, product->channels) : addend;
    return nw_build_product(graph, product);
}

static nw_value *fuse_epilogue(nw_graph *graph, const nw_node *node, void *fragile) {
    if (nw_applies(node, NW_FN_ADD))
        return nw_is_marked(fragile, node) ? NULL : fuse_add(graph, node);
    nw_product_parts product;
    if (!nw_is_activation(node) || !nw_match_open_product(node->inputs[0], &product))
        return NULL;
    product.activation = node->attrs.map.operation;
    return nw_build_product(graph, &product);
}

const nw_pass nw_pass_fuse_epilogues = {"fuse_epilogues", fuse_epilogue, nw_survey_fragile};
