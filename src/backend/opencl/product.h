/* What convolutions, matmuls and attention share. */
#ifndef NW_BACKEND_OPENCL_PRODUCT_H
#define NW_BACKEND_OPENCL_PRODUCT_H

#include "backend/opencl/launch.h"

/* From [batch..., depth, columns] to [batch..., floats], now or in a step. */
nw_view nw_cl_pack(nw_lowering *lowering, const nw_view *weights);

/* The layouts, of the shape `batches`, say where each batch's four operands and then its output
 * start. The weights are packed. */
void nw_cl_add_product(nw_lowering *lowering, nw_cl_product_params params, const nw_shape *batches,
                       const nw_layout *starts, nw_operands operands);

#endif
