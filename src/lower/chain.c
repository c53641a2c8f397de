/* The method for elementwise nodes. A map is a chain of one instruction. */
#include "lower/image.h"

/* The strips of a long chain together still fit the first-level cache. */
enum { STRIP_FLOATS = 1024 };

static bool suits(const nw_node *node) {
    return node->op == &nw_op_chain ||
           (node->op == &nw_op_map && nw_functions[node->attrs.map.operation.function].vectorized);
}

/* The kernel's columns are the last axis of the output that has more than one element. */
static bool accepts(const nw_node *node, int operand, const nw_layout *layout) {
    const nw_shape *shape = &node->output->type.shape;
    int axis = shape->rank - 1;
    while (axis > 0 && shape->dims[axis] == 1)
        axis--;
    return layout->strides[axis] == 1 || (operand != NW_OUTPUT && layout->strides[axis] == 0);
}

nw_expression nw_expression_of(const nw_node *node) {
    nw_expression expression = {1, {{node->attrs.map.operation, {0, 1, 2}}}};
    if (node->op == &nw_op_chain)
        expression = node->attrs.chain;
    for (nw_instruction *code = expression.code; code < expression.code + expression.count; code++)
        for (int i = nw_functions[code->operation.function].arity; i < 3; i++)
            code->operands[i] = code->operands[0];
    return expression;
}

static void lower(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    int count = node->input_count;
    nw_layout layouts[NW_MAX_INPUTS + 1];
    nw_strides strides[NW_MAX_INPUTS + 1];
    for (int i = 0; i < count; i++)
        layouts[i] = operands->inputs[i].layout;
    layouts[count] = operands->output.layout;
    nw_loops loops = nw_layouts_to_loops(&node->output->type.shape, layouts, count + 1, strides);
    nw_loops_make_plane(&loops, strides, count + 1);

    int last = loops.rank - 1;
    int columns = nw_min(loops.sizes[last], STRIP_FLOATS);
    int rows = nw_min(loops.sizes[last - 1], STRIP_FLOATS / columns);
    const nw_shape *shape = &node->output->type.shape;
    bool by_rows = nw_has_rows(shape);
    int span = by_rows ? nw_shape_span(shape, NW_X_AXIS, NW_IMAGE_RANK) : rows * columns;
    nw_chain_f32_params params = {nw_expression_of(node), loops, span, rows, columns,
                                  .out = strides[count]};
    int strips = params.expression.count - 1;
    for (int i = 0; i < count; i++) {
        params.strides[i] = strides[i];
        strips += strides[i].of[last] == 0;
    }
    int work = nw_divide_up(nw_shape_count(shape), span);
    nw_launch launch = nw_launch_new(lowering->job, NW_KERNEL_CHAIN_F32, &params, work);
    launch.scratch_bytes = (size_t)(strips * rows * columns) * sizeof(float);
    nw_step *step = nw_add_step(lowering, &launch, operands);
    step->in_place = (1U << count) - 1;
    if (by_rows)
        step->rows = nw_pointwise_slide(shape->dims[NW_Y_AXIS]);
}

const nw_method nw_chain_method = {suits, accepts, .lower = lower};
