#include "import/onnx/qdq/match.h"

#include "import/onnx/qdq/qdq.h"

#include <float.h>

enum { MOST_VIEWS = 16 };

static nw_type infer_withheld(nw_job *job, const nw_node *node) {
    (void)job;
    return node->inputs[0]->type;
}

const nw_op nw_op_withhold = {.name = "withhold", .infer = infer_withheld};

nw_value *nw_onnx_dequantize(nw_graph *graph, nw_value *x, nw_value *scales,
                             nw_value *zero_points) {
    if (x->data && x->type.shape.rank > 0) /* Operators may need to know a scalar. */
        x = nw_graph_add_node(graph, &nw_op_withhold, &x, 1, &(nw_attrs){0});
    return nw_linear(graph, &nw_op_dequantize, x, scales, zero_points);
}

static bool is_single(const nw_value *value) { return nw_shape_count(&value->type.shape) == 1; }

static nw_value *scalar_if_single(nw_graph *graph, nw_value *value) {
    return is_single(value) ? nw_reshape(graph, value, (nw_shape){0}) : value;
}

/* Scales or zero points, as they lie after the view. */
static nw_value *rearranged(nw_graph *graph, const nw_node *view, nw_value *parameters) {
    if (parameters->type.shape.rank == 0)
        return parameters;
    if (view->op != &nw_op_transpose)
        parameters = nw_expand(graph, parameters, view->inputs[0]->type.shape);
    return scalar_if_single(graph,
                            nw_graph_add_node(graph, view->op, &parameters, 1, &view->attrs));
}

bool nw_match_dequantized(nw_graph *graph, const nw_value *x, nw_dequantized *found) {
    const nw_node *views[MOST_VIEWS], *node = x->producer;
    int count = 0;
    for (; node && node->op->view && count < MOST_VIEWS; node = node->inputs[0]->producer)
        views[count++] = node;
    if (!node || node->op != &nw_op_dequantize)
        return false;
    const nw_node *withheld = nw_producer(node->inputs[0], &nw_op_withhold);
    *found = (nw_dequantized){(withheld ? withheld : node)->inputs[0],
                              scalar_if_single(graph, node->inputs[NW_SCALES]),
                              scalar_if_single(graph, node->inputs[NW_ZERO_POINTS])};
    while (count > 0) {
        const nw_node *view = views[--count];
        found->integers = nw_graph_add_node(graph, view->op, &found->integers, 1, &view->attrs);
        found->scales = rearranged(graph, view, found->scales);
        found->zero_points = rearranged(graph, view, found->zero_points);
    }
    return found->scales->data && found->zero_points->data;
}

nw_quantization nw_shared_quantization(const nw_value *scales, const nw_value *zero_points) {
    if (!scales->data || !zero_points->data || !is_single(scales) || !is_single(zero_points))
        return (nw_quantization){0};
    float scale = *(const float *)scales->data;
    nw_tensor zero = nw_constant_tensor(zero_points);
    bool ordinary = scale >= FLT_MIN && scale <= FLT_MAX / 0x1p16F;
    return (nw_quantization){ordinary ? scale : 0, (int)nw_tensor_integer(&zero, 0)};
}

nw_value *nw_match_bytes(nw_graph *graph, const nw_value *x, nw_quantization *quantization) {
    nw_dequantized found;
    if (!nw_match_dequantized(graph, x, &found) || nw_dtypes[found.integers->type.dtype].size != 1)
        return NULL;
    *quantization = nw_shared_quantization(found.scales, found.zero_points);
    return quantization->scale > 0 ? found.integers : NULL;
}

bool nw_is_multiplier(float real) { return real >= 0x1p-31F && real < 0x1p30F; }
