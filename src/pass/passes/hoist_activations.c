/* An activation moves before a max pool or a concat when the products there can then apply it. */
#include "pass/match.h"
#include "pass/passes.h"
#include "pass/product.h"

/* A window of nothing but padding gives a value that no activation before the pool has seen. */
static bool always_reads_input(const nw_node *pool) {
    const nw_pool_attrs *attrs = &pool->attrs.pool;
    for (int i = 0; i < pool->output->type.shape.rank - 2; i++) {
        const nw_window_axis *axis = &attrs->window.axis[i];
        if (axis->dilation != 1 || axis->pad_begin >= axis->taps ||
            axis->pad_end + attrs->overhang[i] >= axis->taps)
            return false;
    }
    return true;
}

/* Before a pool it meets more elements, so it must be cheap as well as keep their order. */
static bool commutes(nw_operation activation, const nw_node *node) {
    bool is_cheap_and_rising = activation.function == NW_FN_CLAMP ||
                               (activation.function == NW_FN_LEAKY_RELU && activation.alpha > 0);
    if (node->op == &nw_op_pool)
        return is_cheap_and_rising && node->attrs.pool.reduction == NW_MAXIMUM &&
               always_reads_input(node);
    return node->op == &nw_op_concat;
}

static nw_value *hoist_activation(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    if (!nw_is_activation(node) || node->inputs[0]->readers != 1)
        return NULL;
    const nw_node *between = node->inputs[0]->producer;
    if (!between || !commutes(node->attrs.map.operation, between))
        return NULL;

    nw_value **operands = nw_copy_operands(graph->job, between);
    for (int i = 0; i < between->input_count; i++) {
        nw_product_parts product;
        if (!nw_match_open_product(operands[i], &product))
            return NULL;
        product.activation = node->attrs.map.operation;
        operands[i] = nw_build_product(graph, &product);
    }
    return nw_graph_add_node(graph, between->op, operands, between->input_count, &between->attrs);
}

const nw_pass nw_pass_hoist_activations = {"hoist_activations", hoist_activation, NULL};
