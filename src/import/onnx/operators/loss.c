/* Losses, which models also report when they are only evaluated. */
#include "import/onnx/operator.h"

enum { SCORES, LABELS, CLASS_WEIGHTS };

static nw_value *total(nw_graph *graph, nw_value *x) {
    unsigned all = (1U << x->type.shape.rank) - 1;
    return nw_reshape(graph, nw_reduce(graph, x, NW_SUM, all), (nw_shape){0});
}

/* True where a label counts. */
static nw_value *counted_labels(nw_onnx_call *call, nw_value *labels) {
    nw_graph *graph = call->graph;
    const nw_onnx_attribute *ignored = nw_onnx_attribute_of(call, "ignore_index", NW_ONNX_INT);
    if (!ignored)
        return nw_expand(graph, nw_scalar(graph, NW_BOOL, 1), labels->type.shape);
    nw_value *index = nw_constant(graph, (nw_type){.dtype = NW_I64}, ignored->integers.items);
    return nw_unary(graph, NW_FN_NOT, nw_binary(graph, NW_FN_EQUAL, labels, index));
}

static nw_value *likelihood_loss(nw_onnx_call *call, nw_value *logarithms) {
    enum { NONE, SUM, MEAN };
    static const char *const reductions[] = {[NONE] = "none", [SUM] = "sum", [MEAN] = "mean", NULL};
    nw_graph *graph = call->graph;
    nw_shape each = logarithms->type.shape, given = NW_SHAPE(each.dims[0]);
    nw_append_axes(call->job, &given, &each, 2, each.rank);
    NW_ONNX_VALID(call, nw_shape_equal(&given, &call->in[LABELS]->type.shape),
                  "the labels are not %s", nw_shape_text(call->job, &given));
    nw_shape classes = NW_SHAPE(each.dims[1]);
    each.dims[1] = 1;
    nw_value *labels = nw_reshape(graph, nw_cast(graph, call->in[LABELS], NW_I64), each);
    nw_value *counted = counted_labels(call, labels);
    labels = nw_from_start(graph, nw_select(graph, counted, labels, nw_scalar(graph, NW_I64, 0)));

    nw_value *zero = nw_scalar(graph, logarithms->type.dtype, 0);
    nw_value *weights = nw_cast(graph, counted, zero->type.dtype);
    if (call->in[CLASS_WEIGHTS]) {
        weights = nw_gather(graph, nw_reshape(graph, call->in[CLASS_WEIGHTS], classes), labels, 0);
        weights = nw_select(graph, counted, weights, zero);
    }
    nw_value *loss = nw_unary(graph, NW_FN_NEGATE, nw_gather_along(graph, logarithms, labels, 1));
    loss = nw_select(graph, counted, nw_binary(graph, NW_FN_MULTIPLY, loss, weights), zero);
    switch (nw_onnx_choice(call, "reduction", reductions, MEAN)) {
    case NONE: return nw_reshape(graph, loss, given);
    case SUM: return total(graph, loss);
    default: return nw_binary(graph, NW_FN_DIVIDE, total(graph, loss), total(graph, weights));
    }
}

static nw_value *loss(nw_onnx_call *call) {
    nw_onnx_rank_from(call, 2);
    nw_onnx_widen(call);
    nw_value *logarithms = call->in[SCORES];
    if (call->definition->variant) {
        logarithms =
            nw_softmax(call->graph, logarithms, (nw_softmax_attrs){{1, 1}, .logarithm = true});
        call->out[1] = logarithms;
    }
    return likelihood_loss(call, logarithms);
}

const nw_onnx_operator nw_onnx_losses[] = {
    {"NegativeLogLikelihoodLoss", 2, 3, loss, false},
    {"SoftmaxCrossEntropyLoss", 2, 3, loss, true},
    {0},
};
