/* The layers that work along an axis: reductions, softmax and response normalization. */
#include "backend/acl/methods/methods.h"
#include "emit/c/spelling.h"

#include <math.h>

static bool is_reduction(const nw_node *node) {
    const nw_type *input = &node->inputs[0]->type;
    nw_reduction reduction = node->attrs.reduce.reduction;
    return node->op == &nw_op_reduce && input->dtype == NW_F32 &&
           (reduction == NW_MEAN || reduction == NW_SUM) &&
           !nw_shape_equal(&input->shape, &node->output->type.shape);
}

/* One axis at a time. */
static void lower_reduction(nw_lowering *lowering, const nw_node *node,
                            const nw_operands *operands) {
    const nw_shape *goal = &node->output->type.shape;
    nw_view from = operands->inputs[0];
    for (int axis = 0; axis < goal->rank; axis++) {
        nw_shape shape = from.layout.shape;
        if (shape.dims[axis] == goal->dims[axis])
            continue;
        shape.dims[axis] = 1;
        nw_view to = nw_shape_equal(&shape, goal) ? operands->output
                                                  : nw_acl_temporary(lowering, NW_F32, shape);
        nw_acl_layer layer = nw_acl_unary("ReductionOperation", &from, &to);
        NW_ACL_ARGUMENT(lowering, layer, "%d, acl::ReductionOperation::%s",
                        nw_acl_dimension(goal, axis),
                        node->attrs.reduce.reduction == NW_MEAN ? "MEAN_SUM" : "SUM");
        nw_acl_add(lowering, &layer);
        from = to;
    }
}

const nw_method nw_acl_reduction = {.suits = is_reduction, .lower = lower_reduction};

/* Adds a layer that works along the last axis, for this one. */
static void add_along(nw_lowering *lowering, nw_acl_layer layer, int axis) {
    int last = layer.operands.output.layout.shape.rank - 1, swap[NW_MAX_RANK] = {0, 1, 2, 3};
    swap[axis] = last;
    swap[last] = axis;
    nw_acl_add_permuted(lowering, layer, axis == last ? NULL : swap);
}

static bool is_real_image(const nw_node *node) {
    return node->output->type.dtype == NW_F32 && node->output->type.shape.rank <= NW_ACL_MAX_RANK;
}

/* The step of the input, times beta, from the exponential of one step. Zero if there is none. */
static float softmax_scale(const nw_node *node) {
    const int32_t *exponentials = node->inputs[1]->data;
    return exponentials && exponentials[1] > 0 ? (float)-log(ldexp(exponentials[1], -31)) : 0;
}

/* With int8, ACL takes an element as at most 127 steps below the largest. So that must be as good
 * as nothing: half a step of the output, for the whole row. */
static bool has_safe_steps(const nw_node *node) {
    double most_added =
        nw_acl_size(&node->output->type.shape, 0) * exp(-INT8_MAX * (double)softmax_scale(node));
    return node->output->type.dtype == NW_U8 ? softmax_scale(node) > 0 : most_added < 0x1p-9;
}

/* The one of its axes that is longer than one, or else the first. -1 if there are several. */
static int softmax_axis(const nw_node *node) {
    const nw_shape *shape = &node->output->type.shape;
    nw_axes axes = node->attrs.softmax.axes;
    for (int axis = axes.first; axis < axes.first + axes.count; axis++)
        if (shape->dims[axis] == nw_lanes_of(shape, axes).length)
            return axis;
    return -1;
}

static bool is_softmax(const nw_node *node) {
    if (node->op == &nw_op_integer_softmax)
        return node->output->type.dtype == node->inputs[0]->type.dtype && has_safe_steps(node);
    return node->op == &nw_op_softmax && is_real_image(node) && !node->attrs.softmax.logarithm &&
           softmax_axis(node) >= 0;
}

/* Its `axis` changed meaning in 20.11, but for the default, which is the innermost. */
static void lower_softmax(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    nw_acl_layer layer = nw_acl_unary("SoftmaxLayer", operands->inputs, &operands->output);
    if (node->op == &nw_op_softmax) {
        add_along(lowering, layer, softmax_axis(node));
        return;
    }
    layer.input_scales[0].scale = softmax_scale(node);
    layer.output_scale =
        (nw_quantization){0x1p-8F, nw_integer_limits(operands->output.dtype).begin};
    nw_acl_add(lowering, &layer);
}

const nw_method nw_acl_softmax = {.suits = is_softmax, .lower = lower_softmax};

/* ACL's power is an exponential of a logarithm, so its base must be positive. */
static bool is_response_norm(const nw_node *node) {
    const nw_response_norm_attrs *attrs = &node->attrs.response_norm;
    return node->op == &nw_op_response_norm && is_real_image(node) && attrs->size % 2 == 1 &&
           attrs->bias > 0 && attrs->alpha >= 0;
}

static void lower_response_norm(nw_lowering *lowering, const nw_node *node,
                                const nw_operands *operands) {
    nw_job *job = lowering->job;
    const nw_response_norm_attrs *attrs = &node->attrs.response_norm;
    nw_acl_layer layer = nw_acl_unary("NormalizationLayer", operands->inputs, &operands->output);
    NW_ACL_ARGUMENT(lowering, layer,
                    "acl::NormalizationLayerInfo(acl::NormType::CROSS_MAP, %d, %s, %s, %s)",
                    attrs->size, nw_c_float(job, attrs->alpha), nw_c_float(job, attrs->beta),
                    nw_c_float(job, attrs->bias));
    add_along(lowering, layer, attrs->axis);
}

const nw_method nw_acl_response_norm = {.suits = is_response_norm, .lower = lower_response_norm};
