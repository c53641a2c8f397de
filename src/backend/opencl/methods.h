/* How nodes become steps on the device. A method's `suits` sees nodes with no empty operand. */
#ifndef NW_BACKEND_OPENCL_METHODS_H
#define NW_BACKEND_OPENCL_METHODS_H

#include "backend/opencl/launch.h"

/* These check the types of their operands themselves. */
extern const nw_method nw_cl_elementwise_method, nw_cl_gather_method;

/* These see only nodes of float32. */
extern const nw_method nw_cl_conv_method, nw_cl_pool_method, nw_cl_matmul_method;
extern const nw_method nw_cl_attention_method, nw_cl_lanes_method, nw_cl_resize_method;
extern const nw_method nw_cl_pad_method;

void nw_cl_add_copy(nw_lowering *lowering, const nw_view *from, const nw_view *to);

/* A softmax of each row of dense scores. */
void nw_cl_add_attention_softmax(nw_lowering *lowering, const nw_view *scores,
                                 const nw_view *weights, bool drops_nans);

#endif
