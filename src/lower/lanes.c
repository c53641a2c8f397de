/* The methods for the ops that work along axes: reduce, softmax, norm and resize. */
#include "lower/image.h"

static bool suits_lanes(const nw_node *node) {
    return node->op == &nw_op_reduce || node->op == &nw_op_softmax || node->op == &nw_op_norm;
}

static bool normalizes_pixels(const nw_node *node) {
    return node->op == &nw_op_norm && nw_has_rows(&node->output->type.shape) &&
           node->attrs.norm.axes.first == NW_CHANNEL_AXIS;
}

static nw_launch lanes_launch(nw_job *job, const nw_node *node) {
    const nw_shape *shape = &node->inputs[0]->type.shape;
    const nw_attrs *attrs = &node->attrs;
    if (node->op == &nw_op_reduce) {
        nw_reduce_f32_params params = {nw_lanes_of(shape, attrs->reduce.axes),
                                       attrs->reduce.reduction};
        return nw_launch_new(job, NW_KERNEL_REDUCE_F32, &params, params.lanes.outer);
    }
    if (node->op == &nw_op_softmax) {
        nw_softmax_f32_params params = {nw_lanes_of(shape, attrs->softmax.axes),
                                        attrs->softmax.logarithm};
        return nw_launch_new(job, NW_KERNEL_SOFTMAX_F32, &params, params.lanes.outer);
    }
    nw_norm_f32_params params = {nw_lanes_of(shape, attrs->norm.axes),
                                 normalizes_pixels(node) ? shape->dims[NW_X_AXIS] : 1,
                                 attrs->norm.epsilon};
    return nw_launch_new(job, NW_KERNEL_NORM_F32, &params, params.lanes.outer / params.span);
}

static void lower_lanes(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    nw_launch launch = lanes_launch(lowering->job, node);
    nw_step *step = nw_add_step(lowering, &launch, operands);
    step->in_place = node->op != &nw_op_reduce;
    if (normalizes_pixels(node))
        step->rows = nw_pointwise_slide(node->output->type.shape.dims[NW_Y_AXIS]);
}

const nw_method nw_lanes_method = {suits_lanes, NULL, .lower = lower_lanes};

/* Nearest only moves bytes, which the generic kernel does as well as any. */
static bool suits_resize(const nw_node *node) {
    return node->op == &nw_op_resize && node->attrs.resize.mode != NW_RESIZE_NEAREST;
}

static void lower_resize(nw_lowering *lowering, const nw_node *node, const nw_operands *given) {
    nw_tensor table;
    nw_resampling params = nw_resize_table(lowering->job, node, &table);
    int images = nw_lanes_of(&node->output->type.shape, node->attrs.resize.axes).outer;
    nw_launch launch =
        nw_launch_new(lowering->job, NW_KERNEL_RESIZE_F32, &params, images * params.out_height);
    launch.scratch_bytes = (size_t)params.width * (size_t)params.inner * sizeof(float);
    nw_operands operands = *given;
    operands.inputs[1] = nw_constant_view(lowering, table);
    nw_add_step(lowering, &launch, &operands);
}

const nw_method nw_resize_method = {suits_resize, NULL, .lower = lower_resize};
