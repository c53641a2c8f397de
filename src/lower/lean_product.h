/* 8-bit products on the lean kernels, whose weights are reordered but not padded. */
#ifndef NW_LOWER_LEAN_PRODUCT_H
#define NW_LOWER_LEAN_PRODUCT_H

#include "lower/method.h"

/* Of the operands it takes the data and the output. */
void nw_lower_lean_product(nw_lowering *lowering, const nw_node *node, nw_operands operands);

#endif
