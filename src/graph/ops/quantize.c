/* Between float32 and integers. Being ops of their own, they are edges that no float rewrite
 * crosses. */
#include "kernel/generic/quantize.h"
#include "graph/integer.h"
#include "graph/ops/common.h"

static nw_type infer(nw_job *job, const nw_node *node) {
    const nw_type *x = &node->inputs[0]->type;
    nw_dtype integers = node->inputs[NW_ZERO_POINTS]->type.dtype;
    bool quantizes = node->op == &nw_op_quantize;
    bool is_small = nw_dtypes[integers].size <= 2 && (nw_dtypes[integers].kind == NW_SIGNED ||
                                                      nw_dtypes[integers].kind == NW_UNSIGNED);
    if (!is_small && (quantizes || integers != NW_I32))
        nw_fail(job, "%s cannot be a quantized type; use 8 or 16 bits", nw_dtypes[integers].name);
    nw_check_type(job, node->inputs[0], &(nw_type){quantizes ? NW_F32 : integers, x->shape},
                  "data");
    for (int i = NW_SCALES; i <= NW_ZERO_POINTS; i++) {
        const nw_type *own = &node->inputs[i]->type;
        nw_shape both = nw_shape_broadcast(job, &x->shape, &own->shape);
        if (!nw_shape_equal(&both, &x->shape) || (i == NW_SCALES && own->dtype != NW_F32))
            nw_fail(job, "a scale or zero point of %s does not fit %s; export the model again",
                    nw_type_text(job, own), nw_type_text(job, x));
    }
    return (nw_type){quantizes ? integers : NW_F32, x->shape};
}

static nw_launch reference(nw_job *job, const nw_node *node) {
    nw_dtype dtype = node->inputs[NW_ZERO_POINTS]->type.dtype;
    nw_range limits = nw_integer_limits(dtype);
    nw_linear_params params = {dtype, limits.begin, .high = limits.end};
    params.loops = nw_operand_loops(node, &node->output->type.shape, params.strides);
    return nw_launch_new(job,
                         node->op == &nw_op_quantize ? NW_KERNEL_QUANTIZE : NW_KERNEL_DEQUANTIZE,
                         &params, nw_loops_turns(&params.loops, params.loops.rank - 1));
}

const nw_op nw_op_quantize = {
    .name = "quantize",
    .infer = infer,
    .permute = nw_permute_nothing,
    .reference = reference,
};

const nw_op nw_op_dequantize = {
    .name = "dequantize",
    .infer = infer,
    .permute = nw_permute_nothing,
    .reference = reference,
};

nw_value *nw_linear(nw_graph *graph, const nw_op *op, nw_value *x, nw_value *scales,
                    nw_value *zero_points) {
    int rank = x->type.shape.rank;
    nw_value *operands[] = {x, nw_raise(graph, scales, rank), nw_raise(graph, zero_points, rank)};
    return nw_graph_add_node(graph, op, operands, NW_COUNT_OF(operands), &(nw_attrs){0});
}
