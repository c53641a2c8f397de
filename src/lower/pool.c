/* The method for float32 pools over one or two spatial axes. */
#include "lower/image.h"

static bool suits(const nw_node *node) {
    return node->op == &nw_op_pool && node->output->type.shape.rank <= NW_IMAGE_RANK;
}

static bool accepts(const nw_node *node, int operand, const nw_layout *layout) {
    (void)node;
    (void)operand;
    return nw_has_dense_channels(layout);
}

static void lower(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    nw_view data = nw_as_image(&operands->inputs[0]);
    nw_view output = nw_as_image(&operands->output);
    nw_pool_f32_params params = {.averages = node->attrs.pool.reduction == NW_MEAN,
                                 .channels = nw_channels(node->output),
                                 .y = nw_window_slide(node, 1),
                                 .x = nw_window_slide(node, 0),
                                 .counted_y = nw_pool_counted(node, 1),
                                 .counted_x = nw_pool_counted(node, 0),
                                 .data = nw_pitches_of(&data),
                                 .out = nw_pitches_of(&output)};
    nw_launch launch = nw_launch_new(lowering->job, NW_KERNEL_POOL_F32, &params,
                                     nw_shape_span(&output.layout.shape, 0, NW_X_AXIS));
    nw_add_step(lowering, &launch, operands)->rows = params.y;
}

const nw_method nw_pool_method = {suits, accepts, .lower = lower};
