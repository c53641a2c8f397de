/* The operands of a convolution or a matrix product, as ACL's layers want them. */
#ifndef NW_BACKEND_ACL_METHODS_OPERANDS_H
#define NW_BACKEND_ACL_METHODS_OPERANDS_H

#include "backend/acl/methods/methods.h"

/* What the float and the integer ops have in common. */
typedef struct {
    nw_acl_window window;
    int groups;
    nw_operation activation;
    const nw_filter *filters; /* NULL for reals. */
    nw_quantization data_scale, output_scale;
} nw_acl_product;

nw_acl_product nw_acl_product_of(const nw_node *node);
bool nw_acl_is_integer(const nw_node *node);
bool nw_acl_is_transposed(const nw_node *node);
bool nw_acl_is_matmul(const nw_node *node);

/* Whether one scale and one zero point describe all the weights. */
bool nw_acl_is_uniform(const nw_node *node);

bool nw_acl_has_fitting_operands(const nw_node *node);

/* The rows of a constant from `first` on, in the shape that the layer wants. */
nw_view nw_acl_rows_of(nw_lowering *lowering, const nw_view *constant, int first, nw_shape shape);

nw_view nw_acl_transposed(nw_lowering *lowering, const nw_view *constant, int rows, nw_shape shape);

/* For the output channels from `first` on. With data and output of scale 1, the weights' scale is
 * the multiplier. */
nw_acl_layer nw_acl_product_layer(nw_lowering *lowering, const nw_node *node, const char *function,
                                  const nw_operands *operands, int first);

#endif
