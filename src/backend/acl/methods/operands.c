#include "backend/acl/methods/operands.h"

#include <string.h>

bool nw_acl_is_integer(const nw_node *node) {
    return node->op == &nw_op_integer_conv || node->op == &nw_op_integer_conv_transpose ||
           node->op == &nw_op_integer_matmul;
}

bool nw_acl_is_transposed(const nw_node *node) {
    return node->op == &nw_op_conv_transpose || node->op == &nw_op_integer_conv_transpose;
}

bool nw_acl_is_matmul(const nw_node *node) {
    return node->op == &nw_op_matmul || node->op == &nw_op_integer_matmul;
}

nw_acl_product nw_acl_product_of(const nw_node *node) {
    const nw_integer_product_attrs *integer = &node->attrs.integer_product;
    const nw_window_axis single = {.taps = 1, .stride = 1, .dilation = 1};
    nw_acl_product p = {{single, single}, .groups = 1};
    if (!nw_acl_is_matmul(node)) {
        p.window =
            nw_acl_window_of(nw_acl_is_integer(node) ? &integer->window : &node->attrs.conv.window,
                             node->output->type.shape.rank);
        p.groups = nw_acl_is_integer(node) ? integer->groups : node->attrs.conv.groups;
    }
    if (nw_acl_is_integer(node)) {
        p.activation = nw_acl_clamp_of(&integer->output);
        p.filters = node->inputs[NW_FILTERS]->data;
        p.data_scale.zero_point = integer->zero_point;
        p.output_scale.zero_point = integer->output.zero_point;
    } else {
        p.activation =
            nw_acl_is_matmul(node) ? node->attrs.activation : node->attrs.conv.activation;
    }
    return p;
}

bool nw_acl_is_uniform(const nw_node *node) {
    if (!nw_acl_is_integer(node))
        return true;
    const nw_filter *filters = node->inputs[NW_FILTERS]->data;
    return node->inputs[NW_WEIGHTS]->type.dtype == node->output->type.dtype &&
           filters->multiplier.fraction > 0 &&
           memcmp(filters, filters + 1,
                  (size_t)(nw_channels(node->output) - 1) * sizeof *filters) == 0;
}

/* Some of ACL's kernels can only shift a sum to the right. */
static bool has_fitting_integers(const nw_node *node) {
    const nw_value *bias = node->inputs[NW_BIAS];
    const nw_filter *filters = node->inputs[NW_FILTERS]->data;
    bool uniform = nw_acl_is_uniform(node);
    bool fits = node->inputs[NW_DATA]->type.dtype == node->output->type.dtype &&
                node->attrs.integer_product.output.rounding != NW_UNSCALED &&
                (!bias || bias->type.dtype == NW_I32) &&
                (uniform || node->inputs[NW_WEIGHTS]->type.dtype == NW_I8);
    for (int i = 0; i < nw_channels(node->output); i++)
        fits = fits && nw_acl_real(filters[i].multiplier) < 1 &&
               (uniform || filters[i].zero_point == 0);
    return fits;
}

bool nw_acl_has_fitting_operands(const nw_node *node) {
    const nw_value *bias = node->inputs[NW_BIAS];
    return node->inputs[NW_WEIGHTS]->data && (!bias || bias->data) &&
           (nw_acl_is_integer(node) ? has_fitting_integers(node)
                                    : node->output->type.dtype == NW_F32);
}

nw_view nw_acl_rows_of(nw_lowering *lowering, const nw_view *constant, int first, nw_shape shape) {
    if (!constant->buffer)
        return *constant;
    size_t row_bytes = constant->buffer->size / (size_t)constant->layout.shape.dims[0];
    const char *start = (const char *)constant->buffer->data + (size_t)first * row_bytes;
    return nw_constant_view(lowering, (nw_tensor){{constant->dtype, shape}, start});
}

nw_view nw_acl_transposed(nw_lowering *lowering, const nw_view *constant, int rows,
                          nw_shape shape) {
    nw_view matrix =
        nw_acl_rows_of(lowering, constant, 0, NW_SHAPE(rows, nw_shape_count(&shape) / rows));
    matrix.layout = nw_layout_permute(&matrix.layout, (int[]){1, 0});
    matrix = nw_derive_dense(lowering, &matrix);
    return nw_acl_rows_of(lowering, &matrix, 0, shape);
}

nw_acl_layer nw_acl_product_layer(nw_lowering *lowering, const nw_node *node, const char *function,
                                  const nw_operands *operands, int first) {
    nw_acl_product p = nw_acl_product_of(node);
    int count = nw_acl_size(&operands->output.layout.shape, 0);
    nw_acl_layer layer = {
        function, *operands, NW_BIAS + 1, {p.data_scale}, .output_scale = p.output_scale};
    layer.operands.inputs[NW_BIAS] =
        nw_acl_rows_of(lowering, &operands->inputs[NW_BIAS], first, NW_SHAPE(count));
    layer.operands.inputs[NW_ACL_SCALES] = (nw_view){0};
    if (p.filters && nw_acl_is_uniform(node)) {
        layer.input_scales[NW_WEIGHTS] =
            (nw_quantization){(float)nw_acl_real(p.filters->multiplier), p.filters->zero_point};
    } else if (p.filters) {
        float *scales = NW_NEW_ARRAY(lowering->job, float, count);
        for (int i = 0; i < count; i++)
            scales[i] = (float)nw_acl_real(p.filters[first + i].multiplier);
        layer.operands.inputs[NW_ACL_SCALES] =
            nw_constant_view(lowering, (nw_tensor){{NW_F32, NW_SHAPE(count)}, scales});
    }
    return layer;
}
