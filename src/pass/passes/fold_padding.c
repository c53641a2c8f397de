/* Zeros padded around the spatial axes become the padding of the convolution or mean pool that
 * reads them. Not of a max pool: its own padding never wins, and zeros may. The zero of an
 * integer convolution is its zero point. */
#include "graph/integer.h"
#include "pass/match.h"
#include "pass/passes.h"

static bool pads_space_with(const nw_node *pad, int zero) {
    const nw_pad_attrs *attrs = &pad->attrs.pad;
    int channels = pad->output->type.shape.rank - 1;
    double fill;
    return attrs->mode == NW_PAD_CONSTANT && nw_match_scalar(pad->inputs[1], &fill) &&
           fill == zero && attrs->begin[0] == 0 && attrs->end[0] == 0 &&
           attrs->begin[channels] == 0 && attrs->end[channels] == 0;
}

static bool averages_over_padding(const nw_pool_attrs *pool) {
    bool has_padding = false;
    for (int i = 0; i < NW_MAX_SPATIAL; i++)
        has_padding |= pool->window.axis[i].pad_begin != 0 || pool->window.axis[i].pad_end != 0;
    return pool->reduction == NW_MEAN && (pool->counts_padding || !has_padding);
}

static nw_value *fold_padding(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    bool is_pool = node->op == &nw_op_pool && averages_over_padding(&node->attrs.pool);
    bool is_integer = node->op == &nw_op_integer_conv;
    if (!is_pool && !is_integer && node->op != &nw_op_conv)
        return NULL;
    const nw_node *pad = nw_producer(node->inputs[0], &nw_op_pad);
    if (!pad || !pads_space_with(pad, is_integer ? node->attrs.integer_product.zero_point : 0))
        return NULL;

    nw_attrs attrs = node->attrs;
    if (is_pool)
        attrs.pool.counts_padding = true;
    for (int i = 0; i < pad->output->type.shape.rank - 2; i++) {
        attrs.window.axis[i].pad_begin += pad->attrs.pad.begin[i + 1];
        attrs.window.axis[i].pad_end += pad->attrs.pad.end[i + 1];
    }
    nw_value **operands = nw_copy_operands(graph->job, node);
    operands[0] = pad->inputs[0];
    return nw_graph_add_node(graph, node->op, operands, node->input_count, &attrs);
}

const nw_pass nw_pass_fold_padding = {"fold_padding", fold_padding, NULL};
