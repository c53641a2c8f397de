/* A reshape moves past a map when that brings the map next to a node that it can fuse with. Each
 * move gives the map a better neighbour than it had, so this ends. */
#include "pass/match.h"
#include "pass/passes.h"
#include "pass/product.h"

typedef enum { NO_PARTNER, MAP_PARTNER, PRODUCT_PARTNER } partner;

static partner partner_for(const nw_node *map, const nw_value *value) {
    nw_product_parts product;
    if (nw_element_count(value) != nw_element_count(map->output))
        return NO_PARTNER;
    if (nw_match_open_product(value, &product))
        return PRODUCT_PARTNER;
    return nw_is_float_map(nw_sole_producer(value, &nw_op_map)) ? MAP_PARTNER : NO_PARTNER;
}

/* An operand that broadcasts to `from`, reshaped to broadcast in the same way to `to`, or NULL. */
static nw_value *reshape_operand(nw_graph *graph, nw_value *operand, const nw_shape *from,
                                 const nw_shape *to) {
    nw_layout layout = nw_layout_dense(&operand->type.shape);
    layout.shape = *from;
    if (!nw_layout_reshape(&layout, to))
        return NULL;
    nw_shape shape = *to;
    for (int axis = 0; axis < shape.rank; axis++)
        if (layout.strides[axis] == 0)
            shape.dims[axis] = 1;
    const nw_node *reshape = nw_producer(operand, &nw_op_reshape);
    return nw_reshape(graph, reshape ? reshape->inputs[0] : operand, shape);
}

static nw_value *sink_reshape(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    if (!nw_is_float_map(node))
        return NULL;
    partner best = NO_PARTNER;
    for (int i = 0; i < node->input_count; i++)
        if (partner_for(node, node->inputs[i]) > best)
            best = partner_for(node, node->inputs[i]);

    const nw_value *source = NULL;
    for (int i = 0; i < node->input_count; i++) {
        const nw_node *reshape = nw_sole_producer(node->inputs[i], &nw_op_reshape);
        if (reshape && partner_for(node, reshape->inputs[0]) > best) {
            source = reshape->inputs[0];
            best = partner_for(node, source);
        }
    }
    if (!source)
        return NULL;

    const nw_shape *shape = &node->output->type.shape;
    nw_value *operands[NW_MAX_INPUTS];
    for (int i = 0; i < node->input_count; i++) {
        operands[i] = reshape_operand(graph, node->inputs[i], shape, &source->type.shape);
        if (!operands[i])
            return NULL;
    }
    return nw_reshape(graph, nw_map(graph, node->attrs.map.operation, operands), *shape);
}

const nw_pass nw_pass_sink_reshapes = {"sink_reshapes", sink_reshape, NULL};
