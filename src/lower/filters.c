#include "lower/filters.h"

nw_filter_bank nw_filter_bank_of(const nw_node *node, int groups) {
    int filters = nw_channels(node->output);
    int depth = nw_shape_count(&node->inputs[NW_WEIGHTS]->type.shape) / filters;
    bool is_matmul = node->op == &nw_op_integer_matmul;
    return (nw_filter_bank){.node = node,
                            .groups = groups,
                            .depth = depth,
                            .columns = filters / groups,
                            .depth_stride = is_matmul ? filters : 1,
                            .column_stride = is_matmul ? 1 : depth,
                            .data_offset = nw_flip_of(node->inputs[NW_DATA]->type.dtype)};
}

int nw_weight_at(const nw_filter_bank *bank, int filter, int k) {
    const nw_value *weights = bank->node->inputs[NW_WEIGHTS];
    ptrdiff_t at = (ptrdiff_t)filter * bank->column_stride + (ptrdiff_t)k * bank->depth_stride;
    return (((const uint8_t *)weights->data)[at] ^ nw_flip_of(weights->type.dtype)) - 128;
}

nw_filter nw_filter_at(const nw_filter_bank *bank, int filter) {
    nw_filter given = ((const nw_filter *)bank->node->inputs[NW_FILTERS]->data)[filter];
    int offset = nw_flip_of(bank->node->inputs[NW_WEIGHTS]->type.dtype) - 128;
    return (nw_filter){nw_vector_multiplier(given.multiplier), given.zero_point + offset};
}

bool nw_has_weight_zero_points(const nw_filter_bank *bank) {
    for (int filter = 0; filter < bank->groups * bank->columns; filter++)
        if (nw_filter_at(bank, filter).zero_point != 0)
            return true;
    return false;
}

uint32_t nw_folded_bias(const nw_filter_bank *bank, int filter, int data_zero_point) {
    int zero_point = nw_filter_at(bank, filter).zero_point;
    uint32_t total = 0;
    for (int k = 0; k < bank->depth; k++)
        total += (uint32_t)(nw_weight_at(bank, filter, k) - zero_point);
    const nw_value *biases = bank->node->inputs[NW_BIAS];
    uint32_t bias = biases ? ((const uint32_t *)biases->data)[filter] : 0;
    return bias - total * (uint32_t)data_zero_point;
}

nw_byte_windows nw_product_windows(const nw_node *node, const nw_operands *operands) {
    nw_byte_windows windows =
        nw_byte_windows_of(node, &operands->inputs[NW_DATA], &operands->output);
    windows.padding = (uint8_t)node->attrs.integer_product.zero_point;
    return windows;
}

nw_finish nw_product_finish(const nw_node *node) {
    return nw_choose_finish(&node->attrs.integer_product.output, node->inputs[NW_FILTERS]->data,
                            nw_channels(node->output));
}

bool nw_is_depthwise(const nw_node *node) {
    return node->attrs.integer_product.groups > 1 && nw_channels(node->inputs[NW_WEIGHTS]) == 1;
}
