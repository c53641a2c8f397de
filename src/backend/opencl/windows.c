/* Convolutions and pools, over one or two spatial axes. */
#include "backend/opencl/methods.h"
#include "backend/opencl/product.h"

static bool is_planar(const nw_node *node) {
    return node->output->type.shape.rank <= NW_IMAGE_RANK;
}

/* An operand that is left out has no axes. */
static nw_cl_image image_of(const nw_view *view) {
    const int *strides = view->layout.strides;
    if (view->layout.shape.rank == 3)
        return (nw_cl_image){{strides[0], 0, strides[1]}, strides[2]};
    return (nw_cl_image){{strides[0], strides[1], strides[2]}, strides[3]};
}

static nw_cl_window window_of(const nw_node *node, const nw_operands *operands) {
    return (nw_cl_window){nw_window_slide(node, 1), nw_window_slide(node, 0),
                          node->op == &nw_op_conv_transpose, image_of(&operands->inputs[NW_DATA]),
                          image_of(&operands->output)};
}

static nw_cl_work work_by_lines(const nw_node *node, const nw_cl_window *window) {
    return (nw_cl_work){nw_channels(node->output), window->x.out,
                        node->output->type.shape.dims[0] * window->y.out};
}

static bool suits_conv(const nw_node *node) {
    return (node->op == &nw_op_conv || node->op == &nw_op_conv_transpose) && is_planar(node);
}

static bool conv_accepts(const nw_node *node, int operand, const nw_layout *layout) {
    (void)node;
    return operand == NW_OUTPUT || operand == NW_RESIDUAL ||
           (operand == NW_DATA && nw_has_dense_channels(layout));
}

/* As one matrix for each group, whose columns are its filters. */
static nw_view packed_filters(nw_lowering *lowering, nw_view weights, int groups) {
    const nw_shape *shape = &weights.layout.shape;
    nw_layout_reshape(&weights.layout, &NW_SHAPE(groups, shape->dims[0] / groups,
                                                 nw_shape_span(shape, 1, shape->rank)));
    weights.layout = nw_layout_permute(&weights.layout, (int[]){0, 2, 1});
    return nw_cl_pack(lowering, &weights);
}

static void lower_conv(nw_lowering *lowering, const nw_node *node, const nw_operands *given) {
    nw_operands operands = *given;
    nw_view *weights = &operands.inputs[NW_WEIGHTS];
    nw_cl_window window = window_of(node, given);
    nw_cl_epilogue epilogue = {1, image_of(&given->inputs[NW_RESIDUAL]),
                               node->attrs.conv.activation};
    nw_cl_work lines = work_by_lines(node, &window);
    int groups = node->attrs.conv.groups;
    int depth = nw_channels(node->inputs[NW_DATA]) / groups, filters = lines.columns / groups;
    if (depth == 1 && filters == 1) {
        *weights = packed_filters(lowering, *weights, 1);
        nw_cl_add_step(lowering, NW_CL_DEPTHWISE,
                       &(nw_cl_depthwise_params){lines, window, epilogue}, &operands);
        return;
    }
    *weights = packed_filters(lowering, *weights, groups);
    nw_layout starts[] = {{.strides = {depth}},
                          weights->layout,
                          {.strides = {filters}},
                          {.strides = {groups > 1 ? filters * epilogue.residual.channel : 0}},
                          {.strides = {groups > 1 ? filters * window.output.channel : 0}}};
    nw_cl_product_params params = {
        {filters, lines.rows * lines.batches, 1}, depth, window, .epilogue = epilogue};
    nw_cl_add_product(lowering, params, &NW_SHAPE(groups), starts, operands);
}

const nw_method nw_cl_conv_method = {suits_conv, conv_accepts, .lower = lower_conv};

static bool suits_pool(const nw_node *node) { return node->op == &nw_op_pool && is_planar(node); }

static bool pool_accepts(const nw_node *node, int operand, const nw_layout *layout) {
    (void)node;
    return operand == NW_OUTPUT || nw_has_dense_channels(layout);
}

static void lower_pool(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    nw_cl_window window = window_of(node, operands);
    nw_cl_pool_params params = {work_by_lines(node, &window), window,
                                node->attrs.pool.reduction == NW_MEAN, nw_pool_counted(node, 1),
                                nw_pool_counted(node, 0)};
    nw_cl_add_step(lowering, NW_CL_POOL, &params, operands);
}

const nw_method nw_cl_pool_method = {suits_pool, pool_accepts, .lower = lower_pool};
