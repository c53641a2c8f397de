#include "backend/opencl/product.h"

#include "lower/product.h"

nw_view nw_cl_pack(nw_lowering *lowering, const nw_view *weights) {
    const nw_layout *layout = &weights->layout;
    nw_shape shape = layout->shape;
    shape.rank -= 2;
    int depth = shape.dims[shape.rank], columns = shape.dims[shape.rank + 1];
    int width = nw_narrow(lowering->job, (int64_t)nw_divide_up(columns, NW_CL_PANEL) * NW_CL_PANEL);
    nw_cl_pack_params params = {{width, depth, nw_shape_count(&shape)},
                                columns,
                                layout->strides[shape.rank],
                                .column_stride = layout->strides[shape.rank + 1]};
    params.batches = nw_layouts_to_loops(&shape, layout, 1, &params.batch_strides);
    shape.dims[shape.rank + 1] = 0;
    nw_shape_append(lowering->job, &shape, (int64_t)width * depth);
    if (weights->buffer->kind == NW_BUFFER_CONSTANT) {
        nw_pack_params now = {{depth, columns, NW_CL_PANEL, depth, width},
                              params.batches,
                              {1, {depth}},
                              params.batch_strides,
                              {{params.row_stride}},
                              params.column_stride};
        nw_view packed = nw_pack_weights(lowering, &now, weights);
        packed.layout = nw_layout_dense(&shape);
        return packed;
    }
    nw_view packed = nw_new_view(lowering, NW_BUFFER_TEMPORARY, (nw_type){NW_F32, shape});
    nw_cl_add_step(lowering, NW_CL_PACK, &params, &(nw_operands){{*weights}, packed});
    return packed;
}

void nw_cl_add_product(nw_lowering *lowering, nw_cl_product_params params, const nw_shape *batches,
                       const nw_layout *starts, nw_operands operands) {
    params.work.batches = nw_shape_count(batches);
    params.batches =
        nw_layouts_to_loops(batches, starts, NW_PRODUCT_OPERANDS + 1, params.batch_strides);
    nw_tensor zeros = {{NW_F32, NW_SHAPE(params.depth)},
                       NW_NEW_ARRAY(lowering->job, float, params.depth)};
    operands.inputs[NW_PRODUCT_OPERANDS] = nw_constant_view(lowering, zeros);
    nw_cl_add_step(lowering, NW_CL_PRODUCT, &params, &operands);
}
