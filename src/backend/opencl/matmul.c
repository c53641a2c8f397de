/* A matmul is a convolution with one tap over one line. Attention is two, around a softmax. */
#include "backend/opencl/methods.h"
#include "backend/opencl/product.h"
#include "base/limits.h"

static nw_cl_image line_of(const nw_layout *matrices) {
    int rank = matrices->shape.rank;
    return rank == 0
               ? (nw_cl_image){0}
               : (nw_cl_image){{.pixel = matrices->strides[rank - 2]}, matrices->strides[rank - 1]};
}

/* Where all matrices have the same weights, their rows fill tiles better as one. */
static void stack_rows(nw_operands *operands) {
    const nw_shape *weights = &operands->inputs[NW_WEIGHTS].layout.shape;
    const nw_shape *shape = &operands->output.layout.shape;
    int rows = nw_shape_span(shape, 0, shape->rank - 1), columns = shape->dims[shape->rank - 1];
    int depth = weights->dims[weights->rank - 2];
    nw_operands stacked = *operands;
    nw_view *residual = &stacked.inputs[NW_RESIDUAL];
    if (nw_shape_count(weights) == depth * columns &&
        nw_layout_reshape(&stacked.inputs[NW_WEIGHTS].layout, &NW_SHAPE(depth, columns)) &&
        nw_layout_reshape(&stacked.inputs[NW_DATA].layout, &NW_SHAPE(rows, depth)) &&
        nw_layout_reshape(&stacked.output.layout, &NW_SHAPE(rows, columns)) &&
        (!residual->buffer || nw_layout_reshape(&residual->layout, &NW_SHAPE(rows, columns))))
        *operands = stacked;
}

static void add_matmul(nw_lowering *lowering, nw_operands operands, float scale,
                       nw_operation activation) {
    const nw_layout *data = &operands.inputs[NW_DATA].layout;
    const nw_layout *residual = &operands.inputs[NW_RESIDUAL].layout;
    nw_shape batches = operands.output.layout.shape;
    batches.rank -= 2;
    int rows = batches.dims[batches.rank];
    nw_cl_product_params params = {.work = {batches.dims[batches.rank + 1], rows, 1},
                                   .depth = data->shape.dims[batches.rank + 1],
                                   .window = {nw_pointwise_slide(1), nw_pointwise_slide(rows), 0,
                                              line_of(data), line_of(&operands.output.layout)},
                                   .epilogue = {scale, line_of(residual), activation}};
    operands.inputs[NW_WEIGHTS] = nw_cl_pack(lowering, &operands.inputs[NW_WEIGHTS]);
    nw_layout starts[] = {*data,
                          operands.inputs[NW_WEIGHTS].layout,
                          {.offset = 0},
                          *residual,
                          operands.output.layout};
    nw_cl_add_product(lowering, params, &batches, starts, operands);
}

static bool suits_matmul(const nw_node *node) { return node->op == &nw_op_matmul; }

static bool matmul_accepts(const nw_node *node, int operand, const nw_layout *layout) {
    (void)node;
    return (operand != NW_DATA && operand != NW_BIAS) || nw_has_dense_channels(layout);
}

static void lower_matmul(nw_lowering *lowering, const nw_node *node, const nw_operands *given) {
    nw_operands operands = *given;
    stack_rows(&operands);
    add_matmul(lowering, operands, 1, node->attrs.activation);
}

const nw_method nw_cl_matmul_method = {suits_matmul, matmul_accepts, .lower = lower_matmul};

static nw_type scores_of(const nw_node *node) {
    nw_type scores = node->output->type;
    scores.shape.dims[scores.shape.rank - 1] = nw_channels(node->inputs[NW_KEYS]);
    return scores;
}

/* All the scores are held at once, so they must fit a tensor. */
static bool suits_attention(const nw_node *node) {
    const nw_shape *shape = &node->output->type.shape;
    return node->op == &nw_op_attention && nw_shape_span(shape, 0, shape->rank - 1) <=
                                               NW_MAX_ELEMENTS / nw_channels(node->inputs[NW_KEYS]);
}

static bool attention_accepts(const nw_node *node, int operand, const nw_layout *layout) {
    (void)node;
    return operand != NW_QUERIES || nw_has_dense_channels(layout);
}

static void lower_attention(nw_lowering *lowering, const nw_node *node, const nw_operands *given) {
    const nw_view *in = given->inputs;
    const nw_operation identity = {0};
    nw_view scores = nw_new_view(lowering, NW_BUFFER_TEMPORARY, scores_of(node));
    nw_view weights = nw_new_view(lowering, NW_BUFFER_TEMPORARY, scores_of(node));
    add_matmul(lowering,
               (nw_operands){{in[NW_QUERIES], in[NW_KEYS], [NW_RESIDUAL] = in[NW_MASK]}, scores},
               node->attrs.attention.scale, identity);
    nw_cl_add_attention_softmax(lowering, &scores, &weights, node->attrs.attention.drops_nans);
    add_matmul(lowering, (nw_operands){{weights, in[NW_VALUES]}, given->output}, 1, identity);
}

const nw_method nw_cl_attention_method = {suits_attention, attention_accepts,
                                          .lower = lower_attention};
