/* Reductions, softmax and norms, of dense tensors. */
#include "backend/opencl/methods.h"

static bool suits(const nw_node *node) {
    return node->op == &nw_op_reduce || node->op == &nw_op_softmax || node->op == &nw_op_norm;
}

static nw_cl_lanes_params params_for(const nw_view *data, nw_axes axes) {
    nw_lanes lanes = nw_lanes_of(&data->layout.shape, axes);
    return (nw_cl_lanes_params){{lanes.inner, 1, lanes.outer}, .length = lanes.length};
}

static void lower(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    const nw_attrs *attrs = &node->attrs;
    if (node->op == &nw_op_reduce) {
        nw_cl_lanes_params params = params_for(operands->inputs, attrs->reduce.axes);
        params.reduction = attrs->reduce.reduction;
        nw_cl_add_step(lowering, NW_CL_REDUCE, &params, operands);
    } else if (node->op == &nw_op_softmax) {
        nw_cl_lanes_params params = params_for(operands->inputs, attrs->softmax.axes);
        params.logarithm = attrs->softmax.logarithm;
        nw_cl_add_step(lowering, NW_CL_SOFTMAX, &params, operands)->in_place = 1;
    } else {
        nw_cl_lanes_params params = params_for(operands->inputs, attrs->norm.axes);
        params.epsilon = attrs->norm.epsilon;
        nw_cl_add_step(lowering, NW_CL_NORM, &params, operands)->in_place = 1;
    }
}

const nw_method nw_cl_lanes_method = {suits, NULL, .lower = lower};

void nw_cl_add_attention_softmax(nw_lowering *lowering, const nw_view *scores,
                                 const nw_view *weights, bool drops_nans) {
    nw_cl_lanes_params params = params_for(scores, (nw_axes){scores->layout.shape.rank - 1, 1});
    params.drops_nans = drops_nans;
    nw_cl_add_step(lowering, NW_CL_SOFTMAX, &params, &(nw_operands){{*scores}, *weights})
        ->in_place = 1;
}
