/* A convolution, transposed convolution or matmul, taken apart so that a rule can change it. */
#ifndef NW_PASS_PRODUCT_H
#define NW_PASS_PRODUCT_H

#include "graph/ops.h"

typedef struct {
    const nw_op *op;
    nw_attrs attrs;
    nw_value *operands[NW_PRODUCT_OPERANDS];
    nw_operation activation; /* Stands in for the one in the attributes. */
    int channels;            /* Of the output. */
} nw_product_parts;

bool nw_is_product(const nw_node *node);
/* False for no node, and for one that is not a float32 product. */
bool nw_match_product(const nw_node *node, nw_product_parts *product);

/* Matches a product that has no activation yet, and whose value has a single reader. */
bool nw_match_open_product(const nw_value *value, nw_product_parts *product);

/* Whether the weights are a constant that nothing else reads, so that a changed copy replaces them
 * and is not stored beside them. */
bool nw_product_owns_weights(const nw_product_parts *product);

nw_value *nw_build_product(nw_graph *graph, const nw_product_parts *product);

#endif
