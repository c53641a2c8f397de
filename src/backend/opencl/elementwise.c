/* Maps, chains and copies, with any strides. */
#include "backend/opencl/methods.h"

/* Bools only come from comparisons and casts, and go to selects and casts. */
static bool suits(const nw_node *node) {
    if (node->op != &nw_op_map)
        return node->op == &nw_op_chain;
    nw_dtype from = node->inputs[0]->type.dtype, to = node->output->type.dtype;
    return from == NW_F32 ? to == NW_F32 || to == NW_BOOL : from == NW_BOOL && to == NW_F32;
}

static bool accepts(const nw_node *node, int operand, const nw_layout *layout) {
    (void)node, (void)operand, (void)layout;
    return true;
}

static nw_cl_chain_params params_for(const nw_operands *operands, int inputs) {
    nw_cl_chain_params params = {.inputs = inputs};
    nw_layout layouts[NW_MAX_INPUTS + 1];
    for (int i = 0; i <= inputs; i++) {
        const nw_view *view = i < inputs ? &operands->inputs[i] : &operands->output;
        layouts[i] = view->layout;
        params.bools |= (view->dtype == NW_BOOL) << i;
    }
    params.loops =
        nw_layouts_to_loops(&operands->output.layout.shape, layouts, inputs + 1, params.strides);
    nw_loops_make_plane(&params.loops, params.strides, inputs + 1);
    int last = params.loops.rank - 1;
    params.work = (nw_cl_work){params.loops.sizes[last], nw_loops_turns(&params.loops, last), 1};
    return params;
}

static void lower(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    nw_cl_chain_params params = params_for(operands, node->input_count);
    params.expression = nw_expression_of(node);
    bool is_chain = node->op == &nw_op_chain ||
                    (nw_functions[node->attrs.map.operation.function].vectorized && !params.bools);
    nw_cl_add_step(lowering, is_chain ? NW_CL_CHAIN : NW_CL_MAP, &params, operands)->in_place = ~0U;
}

const nw_method nw_cl_elementwise_method = {suits, accepts, .lower = lower};

void nw_cl_add_copy(nw_lowering *lowering, const nw_view *from, const nw_view *to) {
    nw_operands operands = {{*from}, *to};
    nw_cl_chain_params params = params_for(&operands, 1);
    nw_cl_add_step(lowering, NW_CL_CHAIN, &params, &operands);
}
