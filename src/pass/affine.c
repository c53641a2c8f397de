#include "pass/affine.h"

#include "pass/match.h"

#include <float.h>
#include <math.h>

double nw_largest(const nw_value *constant) {
    if (constant && !constant->data)
        return INFINITY;
    float largest = 0;
    for (int i = 0, count = constant ? nw_element_count(constant) : 0; i < count; i++) {
        float magnitude = fabsf(((const float *)constant->data)[i]);
        if (isnan(magnitude))
            return INFINITY;
        if (magnitude > largest)
            largest = magnitude;
    }
    return largest;
}

bool nw_is_all(const nw_value *constant, float number) {
    for (int i = 0, count = nw_element_count(constant); i < count; i++)
        if (((const float *)constant->data)[i] != number)
            return false;
    return true;
}

/* Whether the product of a and b, element by element, has neither overflowed nor underflowed. A
 * factor that is too large to expand counts as having no zeros. */
static bool is_faithful_product(nw_graph *graph, const nw_value *product, nw_value *a,
                                nw_value *b) {
    const float *results = product->data;
    const float *left = nw_expand(graph, a, product->type.shape)->data;
    const float *right = nw_expand(graph, b, product->type.shape)->data;
    for (int i = 0, count = nw_element_count(product); i < count; i++)
        if (!isnormal(results[i]) && (!left || left[i] != 0) && (!right || right[i] != 0))
            return false;
    return true;
}

static nw_value *reciprocal(nw_graph *graph, nw_value *constant) {
    nw_value *result = nw_binary(graph, NW_FN_DIVIDE, nw_scalar(graph, NW_F32, 1), constant);
    for (int i = 0, count = nw_element_count(result); i < count; i++)
        if (!isnormal(((const float *)result->data)[i]))
            return NULL;
    return result;
}

bool nw_match_affine(nw_graph *graph, const nw_node *node, nw_affine *affine) {
    if (nw_applies(node, NW_FN_NEGATE)) {
        *affine = (nw_affine){node->inputs[0], nw_scalar(graph, NW_F32, -1), NULL};
        return true;
    }
    if (!nw_is_float_map(node) || node->input_count != 2)
        return false;
    bool constant_first = node->inputs[0]->data;
    nw_value *constant = node->inputs[constant_first ? 0 : 1];
    *affine = (nw_affine){.x = node->inputs[constant_first ? 1 : 0]};
    if (!constant->data || !nw_same_shape(affine->x, node->output) ||
        !isfinite(nw_largest(constant)))
        return false;

    switch (node->attrs.map.operation.function) {
    case NW_FN_ADD: affine->shift = constant; break;
    case NW_FN_MULTIPLY: affine->scale = constant; break;
    case NW_FN_DIVIDE: affine->scale = constant_first ? NULL : reciprocal(graph, constant); break;
    case NW_FN_SUBTRACT:
        affine->scale = constant_first ? nw_scalar(graph, NW_F32, -1) : NULL;
        affine->shift = constant_first ? constant : nw_unary(graph, NW_FN_NEGATE, constant);
        break;
    default: break;
    }
    return affine->scale || affine->shift;
}

/* Whether two constants broadcast to more than either, as a row and a column do. */
static bool grow(nw_job *job, const nw_value *a, const nw_value *b) {
    if (!a || !b)
        return false;
    nw_shape shape = nw_shape_broadcast(job, &a->type.shape, &b->type.shape);
    return nw_shape_count(&shape) > nw_max(nw_element_count(a), nw_element_count(b));
}

static nw_value *combine(nw_graph *graph, nw_function function, nw_value *a, nw_value *b) {
    if (a && b)
        return nw_binary(graph, function, a, b);
    return a ? a : b;
}

static bool compose_scales(nw_graph *graph, nw_value *first, nw_value *second, nw_value **both) {
    if (grow(graph->job, first, second))
        return false;
    *both = combine(graph, NW_FN_MULTIPLY, first, second);
    if (!first || !second)
        return true;
    double largest = nw_largest(first);
    return largest <= NW_MAX_SCALE && largest >= 1 / NW_MAX_SCALE &&
           is_faithful_product(graph, *both, first, second);
}

bool nw_affine_compose(nw_graph *graph, const nw_affine *first, const nw_affine *second,
                       nw_affine *both) {
    *both = (nw_affine){.x = first->x, .shift = second->shift};
    if (!compose_scales(graph, first->scale, second->scale, &both->scale))
        return false;
    if (!first->shift)
        return true;

    if (grow(graph->job, first->shift, second->scale))
        return false;
    nw_value *moved = combine(graph, NW_FN_MULTIPLY, first->shift, second->scale);
    if (nw_largest(first->shift) > NW_MAX_SHIFT || nw_largest(moved) > NW_MAX_SHIFT ||
        nw_largest(second->shift) > NW_MAX_SHIFT || grow(graph->job, moved, second->shift))
        return false;
    both->shift = combine(graph, NW_FN_ADD, moved, second->shift);
    return true;
}

bool nw_is_per_channel(const nw_value *value) {
    return !value || nw_element_count(value) == 1 || nw_element_count(value) == nw_channels(value);
}

nw_value *nw_channel_vector(nw_graph *graph, nw_value *value, int channels) {
    nw_value *vector = nw_reshape(graph, value, NW_SHAPE(nw_element_count(value)));
    return nw_expand(graph, vector, NW_SHAPE(channels));
}

/* Trained weights have dead channels, so some of them may well underflow. */
nw_value *nw_scale_weights(nw_graph *graph, nw_value *weights, nw_value *scale) {
    nw_value *scaled = nw_binary(graph, NW_FN_MULTIPLY, weights, scale);
    double largest = nw_largest(scaled);
    return largest <= NW_MAX_SCALE && largest >= FLT_MIN / FLT_EPSILON ? scaled : NULL;
}
