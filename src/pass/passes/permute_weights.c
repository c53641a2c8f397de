/* A transpose that only shuffles the rows of a dense layer's input, as one before a flatten does,
 * is done once to the weights. */
#include "pass/axes.h"
#include "pass/passes.h"
#include "pass/product.h"

/* The first of the last axes that hold `depth` elements and mix only with each other, or -1. */
static int first_shuffled_axis(const nw_shape *source, const nw_perm *perm, int depth) {
    for (int axis = 0; axis < source->rank; axis++) {
        if (nw_shape_span(source, axis, source->rank) == depth)
            return axis;
        if (perm->of[axis] != axis)
            break;
    }
    return -1;
}

static nw_value *permute_weights(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    nw_product_parts product;
    if (node->op != &nw_op_matmul || !nw_match_product(node, &product) ||
        !nw_product_owns_weights(&product))
        return NULL;
    nw_value *data = product.operands[NW_DATA], *weights = product.operands[NW_WEIGHTS];
    const nw_node *flatten = nw_producer(data, &nw_op_reshape);
    const nw_node *transpose = flatten ? nw_producer(flatten->inputs[0], &nw_op_transpose) : NULL;
    if (!transpose)
        return NULL;

    const nw_shape *source = &transpose->inputs[0]->type.shape;
    nw_perm perm = nw_perm_of(transpose), undo = nw_perm_inverse(&perm, source->rank);
    int depth = nw_channels(data);
    int first = first_shuffled_axis(source, &perm, depth);
    if (first < 0)
        return NULL;

    /* The row of the weights that each element of the source meets. */
    nw_shape shuffled = transpose->output->type.shape;
    for (int axis = 0; axis < first; axis++)
        shuffled.dims[axis] = 1;
    int32_t *numbers = NW_NEW_ARRAY(graph->job, int32_t, depth);
    for (int i = 0; i < depth; i++)
        numbers[i] = i;
    nw_value *rows = nw_constant(graph, (nw_type){NW_I32, shuffled}, numbers);
    rows = nw_reshape(graph, nw_transpose(graph, rows, undo.of), NW_SHAPE(depth));

    product.operands[NW_DATA] = nw_reshape(graph, transpose->inputs[0], data->type.shape);
    product.operands[NW_WEIGHTS] = nw_gather(graph, weights, rows, weights->type.shape.rank - 2);
    return nw_build_product(graph, &product);
}

const nw_pass nw_pass_permute_weights = {"permute_weights", permute_weights, NULL};
