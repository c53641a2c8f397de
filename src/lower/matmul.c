/* The methods for matmul and attention. */
#include "lower/product.h"

/* The queries whose scores are held at once. */
enum { ATTENTION_ROWS = 4 * NW_TILE_ROWS };

static bool suits_matmul(const nw_node *node) { return node->op == &nw_op_matmul; }

static bool accepts_matmul(const nw_node *node, int operand, const nw_layout *layout) {
    (void)node;
    return operand == NW_WEIGHTS || nw_has_dense_channels(layout);
}

static int row_pitch(const nw_view *view) {
    return view->buffer ? view->layout.strides[view->layout.shape.rank - 2] : 0;
}

static nw_shape batch_of(const nw_view *view) {
    nw_shape shape = view->layout.shape;
    shape.rank -= 2;
    return shape;
}

/* For [batch..., depth, columns]. */
static nw_pack_params plan_matrices(const nw_lowering *lowering, const nw_view *matrices) {
    const nw_layout *layout = &matrices->layout;
    int axis = layout->shape.rank - 2, depth = layout->shape.dims[axis];
    return nw_plan_packing(lowering->program->target, layout, axis,
                           nw_choose_depth_block(depth, depth));
}

static void lower_matmul(nw_lowering *lowering, const nw_node *node, const nw_operands *given) {
    nw_operands operands = *given;
    nw_view *weights = &operands.inputs[NW_WEIGHTS];
    nw_shape batch = batch_of(&operands.output);
    nw_pack_params pack = plan_matrices(lowering, weights);
    nw_shape packed = batch_of(weights);
    *weights = nw_pack_weights(lowering, &pack, weights);
    nw_shape_append(lowering->job, &packed, weights->layout.shape.dims[1]);

    /* The batch and the rows of the output as loops. Rows that go on through a batch with the same
     * weights thus become one tall matrix. */
    nw_layout starts[] = {operands.inputs[NW_DATA].layout,
                          nw_layout_dense(&packed),
                          {.offset = 0},
                          operands.inputs[NW_RESIDUAL].layout,
                          operands.output.layout};
    starts[NW_WEIGHTS].strides[batch.rank] = 0;
    int rows = operands.output.layout.shape.dims[batch.rank];
    int pitches[NW_COUNT_OF(starts)];
    for (int i = 0; i < NW_COUNT_OF(starts); i++)
        pitches[i] = starts[i].strides[batch.rank];
    for (; batch.rank > 0; batch.rank--) {
        int axis = batch.rank - 1;
        bool continues = starts[NW_WEIGHTS].strides[axis] == 0;
        for (int i = 0; i < NW_COUNT_OF(starts) && continues; i++) {
            pitches[i] = rows == 1 ? starts[i].strides[axis] : pitches[i];
            continues =
                batch.dims[axis] == 1 || starts[i].strides[axis] == (int64_t)rows * pitches[i];
        }
        if (!continues)
            break;
        rows *= batch.dims[axis];
    }

    nw_product product =
        nw_matrix_product(pack.packing, rows, pitches[NW_DATA], pitches[NW_PRODUCT_OPERANDS]);
    product.residual.pixel = pitches[NW_RESIDUAL];
    product.activation = node->attrs.activation;
    const nw_shape *shape = &node->output->type.shape;
    bool by_rows = nw_has_rows(shape) && batch.rank == 0;
    nw_step *step = nw_add_gemm(lowering, &product, by_rows ? shape->dims[NW_X_AXIS] : 1, &batch,
                                starts, &operands);
    if (by_rows && !nw_splits_columns(step))
        step->rows = nw_pointwise_slide(shape->dims[NW_Y_AXIS]);
}

const nw_method nw_matmul_method = {suits_matmul, accepts_matmul, .lower = lower_matmul};

static bool suits_attention(const nw_node *node) { return node->op == &nw_op_attention; }

static bool accepts_attention(const nw_node *node, int operand, const nw_layout *layout) {
    (void)node;
    return operand == NW_KEYS || operand == NW_VALUES || nw_has_dense_channels(layout);
}

static void lower_attention(nw_lowering *lowering, const nw_node *node, const nw_operands *given) {
    nw_operands operands = *given;
    nw_view *inputs = operands.inputs;
    nw_shape heads = batch_of(&operands.output);
    int queries = operands.output.layout.shape.dims[heads.rank];
    int keys = nw_channels(node->inputs[NW_KEYS]);
    if (inputs[NW_MASK].buffer && nw_channels(node->inputs[NW_MASK]) < keys) {
        inputs[NW_MASK].layout.shape.dims[heads.rank + 1] = keys;
        inputs[NW_MASK] = nw_derive_dense(lowering, &inputs[NW_MASK]);
    }

    nw_attention_f32_params params = {.keys = plan_matrices(lowering, &inputs[NW_KEYS]),
                                      .values = plan_matrices(lowering, &inputs[NW_VALUES]),
                                      .row_block = nw_min(queries, ATTENTION_ROWS),
                                      .mask_pitch = row_pitch(&inputs[NW_MASK]),
                                      .scale = node->attrs.attention.scale,
                                      .drops_nans = node->attrs.attention.drops_nans};
    params.scores =
        nw_matrix_product(params.keys.packing, queries, row_pitch(&inputs[NW_QUERIES]), keys);
    params.mixed = nw_matrix_product(params.values.packing, params.row_block, keys,
                                     row_pitch(&operands.output));
    nw_layout starts[] = {inputs[NW_QUERIES].layout, inputs[NW_KEYS].layout,
                          inputs[NW_VALUES].layout, inputs[NW_MASK].layout, operands.output.layout};
    params.heads = nw_layouts_to_loops(&heads, starts, NW_COUNT_OF(starts), params.strides);

    nw_launch launch =
        nw_launch_new(lowering->job, NW_KERNEL_ATTENTION_F32, &params, nw_shape_count(&heads));
    ptrdiff_t floats = nw_packed_size(&params.keys.packing) +
                       nw_packed_size(&params.values.packing) + (ptrdiff_t)params.row_block * keys;
    launch.scratch_bytes = (size_t)floats * sizeof(float);
    nw_add_step(lowering, &launch, &operands);
}

const nw_method nw_attention_method = {suits_attention, accepts_attention,
                                       .lower = lower_attention};
