/* The methods for 8-bit ops with no weights: the elementwise ones, pools and sums. */
#include "lower/bytes.h"

static bool suits_elementwise(const nw_node *node) {
    if (node->op == &nw_op_lookup)
        return nw_dtypes[node->output->type.dtype].size == 1 && node->inputs[1]->data;
    if (node->op != &nw_op_integer_binary || node->attrs.integer_binary.function == NW_FN_PRELU)
        return false;
    const nw_integer_arithmetic *arithmetic = &node->attrs.integer_binary.arithmetic;
    return nw_holds_bytes(node->inputs[0]) && nw_holds_bytes(node->output) &&
           nw_can_finish(&arithmetic->output, arithmetic->multiplier) &&
           arithmetic->operand_multipliers[0].fraction != INT32_MIN &&
           arithmetic->operand_multipliers[1].fraction != INT32_MIN &&
           arithmetic->headroom <= 22; /* So the sum of two operands has 32 bits. */
}

static bool accepts_elementwise(const nw_node *node, int operand, const nw_layout *layout) {
    (void)operand;
    return nw_channels(node->output) > 1 && nw_has_dense_channels(layout);
}

static nw_binary_i8_params binary_params(const nw_node *node, nw_byte_loops walk) {
    const nw_integer_arithmetic *given = &node->attrs.integer_binary.arithmetic;
    int flip = nw_flip_of(node->inputs[0]->type.dtype);
    return (nw_binary_i8_params){
        .walk = walk,
        .function = node->attrs.integer_binary.function,
        .flip = flip,
        .zero_points = {given->zero_points[0] + flip, given->zero_points[1] + flip},
        .headroom = given->headroom,
        .operand_multipliers = {given->operand_multipliers[0], given->operand_multipliers[1]},
        .multiplier = nw_vector_multiplier(given->multiplier),
        .finish = nw_choose_finish(&given->output, &(nw_filter){given->multiplier, 0}, 1)};
}

static nw_launch vector_launch(nw_job *job, const nw_node *node, nw_byte_loops walk) {
    int last = walk.loops.rank - 1;
    int work =
        nw_loops_turns(&walk.loops, last) * nw_divide_up(walk.loops.sizes[last], NW_I8_STRIP);
    if (node->op == &nw_op_lookup)
        return nw_launch_new(job, NW_KERNEL_LOOKUP_I8, &walk, work);
    nw_binary_i8_params params = binary_params(node, walk);
    nw_launch launch = nw_launch_new(job, NW_KERNEL_BINARY_I8, &params, work);
    launch.scratch_bytes = sizeof(uint32_t[NW_I8_STRIP]);
    return launch;
}

/* An item is a row of an image, or else a turn of all the loops but the last. */
static nw_launch lean_launch(nw_job *job, const nw_node *node, nw_byte_loops walk) {
    const nw_shape *shape = &node->output->type.shape;
    int span = shape->rank == NW_IMAGE_RANK ? nw_shape_span(shape, NW_X_AXIS, NW_IMAGE_RANK)
                                            : walk.loops.sizes[walk.loops.rank - 1];
    int work = nw_shape_count(shape) / span;
    if (node->op == &nw_op_lookup)
        return nw_launch_new(job, NW_KERNEL_LOOKUP_LEAN, &(nw_lookup_lean_params){walk, span},
                             work);
    return nw_launch_new(job, NW_KERNEL_BINARY_LEAN,
                         &(nw_binary_lean_params){binary_params(node, walk), span}, work);
}

static void lower_elementwise(nw_lowering *lowering, const nw_node *node,
                              const nw_operands *operands) {
    bool is_binary = node->op == &nw_op_integer_binary;
    nw_layout layouts[] = {operands->inputs[0].layout, operands->inputs[is_binary].layout,
                           operands->output.layout};
    nw_byte_loops walk = {0};
    walk.loops = nw_layouts_to_loops(&node->output->type.shape, layouts, 3, walk.strides);
    nw_loops_make_plane(&walk.loops, walk.strides, 3);
    bool is_lean = nw_is_lean(lowering);
    nw_launch launch = (is_lean ? lean_launch : vector_launch)(lowering->job, node, walk);
    nw_step *step = nw_add_step(lowering, &launch, operands);
    step->in_place = is_binary ? 3 : 1;
    if (is_lean && node->output->type.shape.rank == NW_IMAGE_RANK)
        step->rows = nw_pointwise_slide(node->output->type.shape.dims[NW_Y_AXIS]);
}

const nw_method nw_byte_elementwise_method = {suits_elementwise, accepts_elementwise,
                                              .lower = lower_elementwise};

static bool suits_pool(const nw_node *node) {
    return node->op == &nw_op_pool && nw_holds_bytes(node->output) &&
           node->output->type.shape.rank <= NW_IMAGE_RANK &&
           (int64_t)nw_window_slide(node, 0).taps * nw_window_slide(node, 1).taps <=
               NW_I8_MOST_AVERAGED;
}

static void lower_pool(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    nw_pool_i8_params params = {nw_byte_windows_of(node, &operands->inputs[0], &operands->output),
                                node->attrs.pool.reduction == NW_MEAN, nw_channels(node->output),
                                nw_pool_counted(node, 1), nw_pool_counted(node, 0)};
    int rows = node->output->type.shape.dims[NW_BATCH_AXIS] * params.windows.y.out;
    bool is_lean = nw_is_lean(lowering);
    nw_launch launch = nw_launch_new(
        lowering->job, is_lean ? NW_KERNEL_POOL_LEAN : NW_KERNEL_POOL_I8, &params, rows);
    nw_step *step = nw_add_step(lowering, &launch, operands);
    if (is_lean)
        step->rows = params.windows.y;
}

const nw_method nw_byte_pool_method = {suits_pool, nw_accepts_byte_windows, .lower = lower_pool};

static nw_lanes summed_lanes(const nw_node *node) {
    return nw_lanes_of(&node->inputs[0]->type.shape, node->attrs.integer_sum.axes);
}

/* The vectors run across the axes that follow those summed. */
static bool suits_sum(const nw_node *node) {
    const nw_integer_sum_attrs *attrs = &node->attrs.integer_sum;
    return node->op == &nw_op_integer_sum && nw_holds_bytes(node->inputs[0]) &&
           nw_can_finish(&attrs->output, attrs->multiplier) && summed_lanes(node).inner > 1;
}

static void lower_sum(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    const nw_integer_sum_attrs *attrs = &node->attrs.integer_sum;
    int flip = nw_flip_of(node->inputs[0]->type.dtype);
    nw_sum_i8_params params = {
        summed_lanes(node), flip, attrs->zero_point + flip, nw_vector_multiplier(attrs->multiplier),
        nw_choose_finish(&attrs->output, &(nw_filter){attrs->multiplier, 0}, 1)};
    nw_kernel_id kernel = nw_is_lean(lowering) ? NW_KERNEL_SUM_LEAN : NW_KERNEL_SUM_I8;
    nw_launch launch = nw_launch_new(lowering->job, kernel, &params, params.lanes.outer);
    nw_add_step(lowering, &launch, operands);
}

const nw_method nw_byte_sum_method = {suits_sum, NULL, .lower = lower_sum};
