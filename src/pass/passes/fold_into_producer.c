/* A constant scale or shift after a product goes into its weights and bias, and after a norm into
 * its scale and bias. */
#include "pass/affine.h"
#include "pass/match.h"
#include "pass/passes.h"
#include "pass/product.h"
#include "pass/survey.h"

static bool is_absent_or_constant(const nw_value *value) { return !value || value->data; }

/* One scale for each output channel, shaped to broadcast over the weights. */
static nw_value *along_outputs(nw_graph *graph, const nw_product_parts *product, nw_value *scale) {
    nw_shape shape = nw_shape_raise(&NW_SHAPE(1), product->operands[NW_WEIGHTS]->type.shape.rank);
    shape.dims[product->op == &nw_op_matmul ? shape.rank - 1 : 0] = nw_element_count(scale);
    return nw_reshape(graph, scale, shape);
}

static nw_value *fold_into_product(nw_graph *graph, nw_product_parts *product,
                                   const nw_affine *after) {
    nw_value **operands = product->operands;
    nw_affine own = {.shift = operands[NW_BIAS]}, both;
    if (!nw_is_per_channel(after->scale) || !nw_is_per_channel(after->shift) ||
        operands[NW_RESIDUAL] || !is_absent_or_constant(own.shift) ||
        (after->scale && !nw_product_owns_weights(product)) ||
        !nw_affine_compose(graph, &own, after, &both))
        return NULL;
    if (both.scale) {
        nw_value *scale = along_outputs(graph, product, both.scale);
        operands[NW_WEIGHTS] = nw_scale_weights(graph, operands[NW_WEIGHTS], scale);
    }
    if (both.shift)
        operands[NW_BIAS] = nw_channel_vector(graph, both.shift, product->channels);
    return operands[NW_WEIGHTS] ? nw_build_product(graph, product) : NULL;
}

static bool fits(nw_job *job, const nw_value *constant, const nw_shape *shape) {
    if (!constant)
        return true;
    nw_shape joint = nw_shape_broadcast(job, &constant->type.shape, shape);
    return nw_shape_equal(&joint, shape);
}

static nw_value *fold_into_norm(nw_graph *graph, const nw_node *norm, const nw_affine *after) {
    nw_axes axes = norm->attrs.norm.axes;
    nw_shape shape = norm->output->type.shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (axis < axes.first || axis >= axes.first + axes.count)
            shape.dims[axis] = 1;

    nw_affine own = {norm->inputs[0], norm->inputs[1], norm->inputs[2]}, both;
    if (!fits(graph->job, after->scale, &shape) || !fits(graph->job, after->shift, &shape) ||
        !is_absent_or_constant(own.scale) || !is_absent_or_constant(own.shift) ||
        !nw_affine_compose(graph, &own, after, &both))
        return NULL;
    return nw_norm(graph, own.x, both.scale ? nw_expand(graph, both.scale, shape) : NULL,
                   both.shift ? nw_expand(graph, both.shift, shape) : NULL, norm->attrs.norm);
}

static nw_value *fold_into_producer(nw_graph *graph, const nw_node *node, void *fragile) {
    nw_affine after;
    if (nw_is_marked(fragile, node) || !nw_match_affine(graph, node, &after))
        return NULL;
    nw_product_parts product;
    if (nw_match_open_product(after.x, &product))
        return fold_into_product(graph, &product, &after);
    const nw_node *norm = nw_sole_producer(after.x, &nw_op_norm);
    return norm ? fold_into_norm(graph, norm, &after) : NULL;
}

const nw_pass nw_pass_fold_into_producer = {"fold_into_producer", fold_into_producer,
                                            nw_survey_fragile};
