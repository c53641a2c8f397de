/* A constant scale before a product goes into its weights. So does a shift, into the bias, where
 * every output sums over all its taps: zeros of padding would not have been shifted. */
#include "pass/affine.h"
#include "pass/passes.h"
#include "pass/product.h"
#include "pass/survey.h"

static bool sums_every_tap(const nw_product_parts *product) {
    if (product->op == &nw_op_matmul) {
        const nw_shape *weights = &product->operands[NW_WEIGHTS]->type.shape;
        return nw_shape_span(weights, 0, weights->rank - 2) == 1; /* One bias suits every batch. */
    }
    for (int i = 0; i < NW_MAX_SPATIAL; i++) {
        const nw_window_axis *axis = &product->attrs.conv.window.axis[i];
        if (axis->pad_begin != 0 || axis->pad_end != 0)
            return false;
    }
    return product->op == &nw_op_conv;
}

/* Shapes for the weights and for one number an input channel, in which the two broadcast. */
typedef struct {
    nw_shape weights, channels;
    unsigned summed_axes;
} alignment;

static alignment align(const nw_product_parts *product) {
    const nw_shape *weights = &product->operands[NW_WEIGHTS]->type.shape;
    int rank = weights->rank;
    if (product->op == &nw_op_matmul)
        return (alignment){*weights, NW_SHAPE(weights->dims[rank - 2], 1), 1U << (rank - 2)};
    int groups = product->attrs.conv.groups, depth = weights->dims[rank - 1];
    int taps = nw_shape_span(weights, 1, rank - 1);
    return (alignment){NW_SHAPE(groups, product->channels / groups, taps, depth),
                       NW_SHAPE(groups, 1, 1, depth), 1U << 2 | 1U << 3};
}

static nw_value *along_inputs(nw_graph *graph, const alignment *shapes, nw_value *constant) {
    nw_value *vector = nw_channel_vector(graph, constant, nw_shape_count(&shapes->channels));
    return nw_reshape(graph, vector, shapes->channels);
}

/* The bias with what the shift adds to each output, or NULL if too much would have to cancel. */
static nw_value *shifted_bias(nw_graph *graph, const nw_product_parts *product, nw_value *shift) {
    nw_value *bias = product->operands[NW_BIAS];
    if (!sums_every_tap(product) || (bias && !bias->data) || nw_largest(shift) > NW_MAX_SHIFT)
        return NULL;
    alignment shapes = align(product);
    nw_value *weights = nw_reshape(graph, product->operands[NW_WEIGHTS], shapes.weights);
    nw_value *terms =
        nw_binary(graph, NW_FN_MULTIPLY, weights, along_inputs(graph, &shapes, shift));
    nw_value *sums = nw_reduce(graph, terms, NW_SUM, shapes.summed_axes);
    sums = nw_reshape(graph, sums, NW_SHAPE(product->channels));
    if (nw_largest(terms) > NW_MAX_SHIFT || nw_largest(sums) > NW_MAX_SHIFT)
        return NULL;
    return bias ? nw_binary(graph, NW_FN_ADD, bias, sums) : sums;
}

static nw_value *scaled_weights(nw_graph *graph, const nw_product_parts *product, nw_value *scale) {
    nw_value *weights = product->operands[NW_WEIGHTS];
    double largest = nw_largest(scale);
    if (!nw_product_owns_weights(product) || largest > NW_MAX_SCALE || largest < 1 / NW_MAX_SCALE)
        return NULL;
    alignment shapes = align(product);
    nw_value *scaled = nw_scale_weights(graph, nw_reshape(graph, weights, shapes.weights),
                                        along_inputs(graph, &shapes, scale));
    return scaled ? nw_reshape(graph, scaled, weights->type.shape) : NULL;
}

static nw_value *fold_into_reader(nw_graph *graph, const nw_node *node, void *fragile) {
    nw_product_parts product;
    nw_affine before;
    if (nw_is_marked(fragile, node) || !nw_match_product(node, &product) ||
        !node->inputs[NW_WEIGHTS]->data ||
        !nw_match_affine(graph, nw_sole_producer(node->inputs[NW_DATA], &nw_op_map), &before) ||
        !nw_is_per_channel(before.scale) || !nw_is_per_channel(before.shift))
        return NULL;

    nw_value **operands = product.operands;
    operands[NW_DATA] = before.x;
    if (before.shift) {
        operands[NW_BIAS] = shifted_bias(graph, &product, before.shift);
        if (!operands[NW_BIAS])
            return NULL;
    }
    if (before.scale)
        operands[NW_WEIGHTS] = scaled_weights(graph, &product, before.scale);
    return operands[NW_WEIGHTS] ? nw_build_product(graph, &product) : NULL;
}

const nw_pass nw_pass_fold_into_reader = {"fold_into_reader", fold_into_reader, nw_survey_fragile};
