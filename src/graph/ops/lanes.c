/* The ops that work along neighbouring axes: reduce, softmax and norm. */
#include "kernel/generic/lanes.h"
#include "graph/lengths.h"
#include "graph/ops/common.h"

#include <math.h>

nw_lanes nw_lanes_of(const nw_shape *shape, nw_axes axes) {
    int end = axes.first + axes.count;
    return (nw_lanes){nw_shape_span(shape, 0, axes.first), nw_shape_span(shape, axes.first, end),
                      nw_shape_span(shape, end, shape->rank)};
}

static const struct {
    const char *name;
    nw_function combine;
    double of_nothing;
} reductions[] = {
    [NW_SUM] = {"sum", NW_FN_ADD, 0},
    [NW_MEAN] = {"mean", NW_FN_ADD, NAN},
    [NW_PRODUCT] = {"product", NW_FN_MULTIPLY, 1},
    [NW_MAXIMUM] = {"max", NW_FN_MAX, -INFINITY},
    [NW_MINIMUM] = {"min", NW_FN_MIN, INFINITY},
};

nw_shape nw_reduced_shape(nw_job *job, const nw_shape *shape, nw_axes axes) {
    nw_shape reduced = *shape;
    nw_check_axes(job, shape, axes);
    for (int i = 0; i < axes.count; i++)
        reduced.dims[axes.first + i] = 1;
    return reduced;
}

static nw_type infer_reduce(nw_job *job, const nw_node *node) {
    const nw_type *x = &node->inputs[0]->type;
    return (nw_type){x->dtype, nw_reduced_shape(job, &x->shape, node->attrs.reduce.axes)};
}

static void describe_reduce(nw_text *text, const nw_node *node) {
    nw_text_print(text, " %s", reductions[node->attrs.reduce.reduction].name);
    nw_describe_axes(text, node->attrs.reduce.axes);
}

static nw_launch reference_reduce(nw_job *job, const nw_node *node) {
    const nw_reduce_attrs *attrs = &node->attrs.reduce;
    nw_lanes lanes = nw_lanes_of(&node->inputs[0]->type.shape, attrs->axes);
    nw_reduce_params params = {node->output->type.dtype,
                               {.function = reductions[attrs->reduction].combine},
                               attrs->reduction == NW_MEAN ? lanes.length : 1,
                               lanes};
    nw_kernel_id total = nw_is_real(params.dtype) ? NW_KERNEL_REDUCE : NW_KERNEL_REDUCE_INTEGER;
    return nw_launch_new(job, node->op == &nw_op_reduce ? total : NW_KERNEL_ACCUMULATE, &params,
                         lanes.outer * lanes.inner);
}

const nw_op nw_op_reduce = {
    .name = "reduce",
    .attrs_size = sizeof(nw_reduce_attrs),
    .infer = infer_reduce,
    .describe = describe_reduce,
    .permute = nw_permute_axes,
    .reference = reference_reduce,
};

static nw_type infer_accumulate(nw_job *job, const nw_node *node) {
    nw_check_axes(job, &node->inputs[0]->type.shape, node->attrs.reduce.axes);
    return node->inputs[0]->type;
}

const nw_op nw_op_accumulate = {
    .name = "accumulate",
    .attrs_size = sizeof(nw_reduce_attrs),
    .infer = infer_accumulate,
    .describe = describe_reduce,
    .permute = nw_permute_axes,
    .reference = reference_reduce,
    .in_place = 1,
};

nw_value *nw_accumulate(nw_graph *graph, nw_value *x, nw_reduction reduction, int axis) {
    return nw_graph_add_node(graph, &nw_op_accumulate, &x, 1,
                             &(nw_reduce_attrs){{axis, 1}, reduction});
}

/* For a type without infinities, the end of its range stands in. */
nw_value *nw_reduction_of_nothing(nw_graph *graph, nw_dtype dtype, nw_reduction reduction) {
    const nw_dtype_info *info = &nw_dtypes[dtype];
    double number = reductions[reduction].of_nothing;
    if (info->kind == NW_REAL || !isinf(number))
        return nw_scalar(graph, dtype, number);
    double lowest = info->kind == NW_SIGNED ? -ldexp(1, 8 * info->size - 1) : 0;
    nw_value *value = nw_scalar(graph, dtype, lowest);
    return number < 0 ? value : nw_unary(graph, NW_FN_NOT, value);
}

nw_value *nw_reduce(nw_graph *graph, nw_value *x, nw_reduction reduction, unsigned axis_mask) {
    nw_shape shape = x->type.shape;
    for (int axis = 0; axis_mask >> axis != 0; axis++) {
        nw_check_axes(graph->job, &shape, (nw_axes){axis, 1});
        shape.dims[axis] = axis_mask >> axis & 1 ? 1 : shape.dims[axis];
    }
    int count = nw_shape_count(&x->type.shape);
    if (count == 0)
        return nw_expand(graph, nw_reduction_of_nothing(graph, x->type.dtype, reduction), shape);
    /* An integer mean of means would round twice. */
    if (reduction == NW_MEAN && nw_dtypes[x->type.dtype].kind != NW_REAL) {
        nw_value *sum = nw_reduce(graph, nw_cast(graph, x, NW_I64), NW_SUM, axis_mask);
        nw_value *divisor = nw_scalar(graph, NW_I64, 1);
        for (int axis = 0; axis < shape.rank; axis++)
            if (axis_mask >> axis & 1)
                divisor = nw_binary(graph, NW_FN_MULTIPLY, divisor, nw_size_along(graph, x, axis));
        return nw_cast(graph, nw_binary(graph, NW_FN_DIVIDE, sum, divisor), x->type.dtype);
    }
    for (int end = shape.rank; end > 0; end--) {
        nw_reduce_attrs attrs = {{end, 0}, reduction};
        for (; end > 0 && axis_mask >> (end - 1) & 1; end--)
            attrs.axes = (nw_axes){end - 1, attrs.axes.count + 1};
        if (nw_lanes_of(&x->type.shape, attrs.axes).length > 1)
            x = nw_graph_add_node(graph, &nw_op_reduce, &x, 1, &attrs);
    }
    return x;
}

static nw_type infer_softmax(nw_job *job, const nw_node *node) {
    nw_check_real(job, node->inputs[0]);
    nw_check_axes(job, &node->inputs[0]->type.shape, node->attrs.softmax.axes);
    return node->inputs[0]->type;
}

static void describe_softmax(nw_text *text, const nw_node *node) {
    nw_text_print(text, "%s", node->attrs.softmax.logarithm ? " log" : "");
    nw_describe_axes(text, node->attrs.softmax.axes);
}

static nw_launch reference_softmax(nw_job *job, const nw_node *node) {
    const nw_type *type = &node->output->type;
    nw_lanes lanes = nw_lanes_of(&type->shape, node->attrs.softmax.axes);
    nw_softmax_params params = {type->dtype, node->attrs.softmax.logarithm, lanes};
    return nw_launch_new(job, NW_KERNEL_SOFTMAX, &params, lanes.outer * lanes.inner);
}

const nw_op nw_op_softmax = {
    .name = "softmax",
    .attrs_size = sizeof(nw_softmax_attrs),
    .infer = infer_softmax,
    .describe = describe_softmax,
    .permute = nw_permute_axes,
    .reference = reference_softmax,
};

nw_value *nw_softmax(nw_graph *graph, nw_value *x, nw_softmax_attrs attrs) {
    return nw_graph_add_node(graph, &nw_op_softmax, &x, 1, &attrs);
}

static nw_type infer_norm(nw_job *job, const nw_node *node) {
    nw_axes axes = node->attrs.norm.axes;
    nw_type lane = node->inputs[0]->type;
    nw_check_real(job, node->inputs[0]);
    nw_check_axes(job, &lane.shape, axes);
    for (int axis = 0; axis < lane.shape.rank; axis++)
        if (axis < axes.first || axis >= axes.first + axes.count)
            lane.shape.dims[axis] = 1;
    nw_check_type(job, node->inputs[1], &lane, "scale");
    nw_check_type(job, node->inputs[2], &lane, "bias");
    return node->inputs[0]->type;
}

static void describe_norm(nw_text *text, const nw_node *node) {
    nw_describe_axes(text, node->attrs.norm.axes);
    nw_text_print(text, " epsilon=%g", node->attrs.norm.epsilon);
}

static nw_launch reference_norm(nw_job *job, const nw_node *node) {
    const nw_type *type = &node->output->type;
    nw_lanes lanes = nw_lanes_of(&type->shape, node->attrs.norm.axes);
    nw_norm_params params = {type->dtype, node->attrs.norm.epsilon, lanes};
    return nw_launch_new(job, NW_KERNEL_NORM, &params, lanes.outer * lanes.inner);
}

const nw_op nw_op_norm = {
    .name = "norm",
    .attrs_size = sizeof(nw_norm_attrs),
    .infer = infer_norm,
    .describe = describe_norm,
    .permute = nw_permute_axes,
    .reference = reference_norm,
};

nw_value *nw_norm(nw_graph *graph, nw_value *x, nw_value *scale, nw_value *bias,
                  nw_norm_attrs attrs) {
    return nw_graph_add_node(graph, &nw_op_norm, (nw_value *[]){x, scale, bias}, 3, &attrs);
}
