#include "import/onnx/operators/classical.h"
#include "import/formulas.h"

#include <math.h>

void nw_ml_refuse_strings(nw_onnx_call *call, const char *name) {
    const nw_onnx_attribute *strings = nw_onnx_attribute_of(call, name, NW_ONNX_STRINGS);
    if (strings && strings->strings.count > 0)
        nw_fail(call->job,
                "the strings in '%s' are not supported; train or export the model with integers "
                "in their place",
                name);
}

nw_value *nw_ml_list(nw_onnx_call *call, const char *name, nw_onnx_attribute_type type) {
    const nw_onnx_attribute *list = nw_onnx_attribute_of(call, name, type);
    if (!list)
        return NULL;
    nw_tensor tensor = {{NW_F32, NW_SHAPE(list->floats.count)}, list->floats.items};
    if (type == NW_ONNX_INTS)
        tensor = (nw_tensor){{NW_I64, NW_SHAPE(list->integers.count)}, list->integers.items};
    if (type == NW_ONNX_TENSOR)
        tensor = nw_onnx_read_tensor(nw_pb_nested(&list->content), call->storage);
    int count = nw_shape_count(&tensor.type.shape);
    tensor.type.shape = NW_SHAPE(count);
    return count > 0 ? nw_constant(call->graph, tensor.type, tensor.data) : NULL;
}

nw_value *nw_ml_required(nw_onnx_call *call, const char *name, nw_onnx_attribute_type type,
                         int64_t count) {
    nw_value *list = nw_ml_list(call, name, type);
    if (!list)
        nw_fail(call->job, "the attribute '%s' is missing or empty; export the model again", name);
    NW_ONNX_VALID(call, count == NW_ANY_COUNT || nw_channels(list) == count,
                  "'%s' has %d numbers where %lld are needed", name, nw_channels(list),
                  (long long)count);
    return list;
}

nw_value *nw_ml_rows(const nw_onnx_call *call, nw_value *x, nw_dtype dtype) {
    int rank = x->type.shape.rank;
    NW_ONNX_VALID(call, rank == 1 || rank == 2, "%s is not rows of features",
                  nw_type_text(call->job, &x->type));
    return nw_cast(call->graph, nw_raise(call->graph, x, 2), dtype);
}

nw_post_transform nw_ml_post_transform(nw_onnx_call *call) {
    static const char *const names[] = {"NONE",         "SOFTMAX", "LOGISTIC",
                                        "SOFTMAX_ZERO", "PROBIT",  NULL};
    return (nw_post_transform)nw_onnx_choice(call, "post_transform", names, NW_POST_NONE);
}

/* Scores of zero stay zero, and take no share. */
static nw_value *softmax_of_nonzero(nw_graph *graph, nw_value *scores) {
    nw_value *size = nw_unary(graph, NW_FN_ABS, scores);
    nw_value *is_zero = nw_with_scalar(graph, NW_FN_LESS_EQUAL, size, 1e-7);
    scores = nw_select(graph, is_zero, nw_scalar(graph, scores->type.dtype, -INFINITY), scores);
    return nw_ml_transform(graph, scores, NW_POST_SOFTMAX);
}

/* By Winitzki's approximation of the inverse of erf, as in ONNX's reference and onnxruntime. */
static nw_value *probit(nw_graph *graph, nw_value *probabilities) {
    const double a = 0.147, pi = 3.14159265358979323846;
    nw_value *x = nw_cast(graph, probabilities, NW_F64); /* The last subtraction cancels. */
    x = nw_with_scalar(graph, NW_FN_ADD, nw_binary(graph, NW_FN_ADD, x, x), -1);
    nw_value *square = nw_square(graph, x);
    nw_value *rest = nw_binary(graph, NW_FN_SUBTRACT, nw_scalar(graph, NW_F64, 1), square);
    nw_value *logarithm = nw_unary(graph, NW_FN_LOG, rest);
    nw_value *middle = nw_with_scalar(graph, NW_FN_MULTIPLY, logarithm, 0.5);
    middle = nw_with_scalar(graph, NW_FN_ADD, middle, 2 / (pi * a));
    nw_value *y = nw_binary(graph, NW_FN_SUBTRACT, nw_square(graph, middle),
                            nw_with_scalar(graph, NW_FN_DIVIDE, logarithm, a));
    y = nw_binary(graph, NW_FN_SUBTRACT, nw_unary(graph, NW_FN_SQRT, y), middle);
    y = nw_unary(graph, NW_FN_SQRT, nw_binary(graph, NW_FN_ADD, y, y));
    y = nw_binary(graph, NW_FN_MULTIPLY, y, nw_unary(graph, NW_FN_SIGN, x));
    return nw_cast(graph, y, probabilities->type.dtype);
}

nw_value *nw_ml_transform(nw_graph *graph, nw_value *scores, nw_post_transform transform) {
    switch (transform) {
    case NW_POST_SOFTMAX: return nw_softmax(graph, scores, (nw_softmax_attrs){.axes = {1, 1}});
    case NW_POST_LOGISTIC: return nw_unary(graph, NW_FN_SIGMOID, scores);
    case NW_POST_SOFTMAX_ZERO: return softmax_of_nonzero(graph, scores);
    case NW_POST_PROBIT: return probit(graph, scores);
    default: return scores;
    }
}

nw_value *nw_ml_labels(nw_onnx_call *call, const char *name) {
    nw_ml_refuse_strings(call, "classlabels_strings");
    nw_value *labels = nw_ml_required(call, name, NW_ONNX_INTS, NW_ANY_COUNT);
    NW_ONNX_SUPPORTED(call, nw_channels(labels) > 1, "a classifier of one class");
    return labels;
}

static nw_value *labels_at(nw_graph *graph, nw_value *labels, nw_value *column) {
    return nw_gather(graph, labels, nw_squeeze(graph, column, 1U << 1), 0);
}

nw_value *nw_ml_best_label(nw_graph *graph, nw_value *labels, nw_value *scores) {
    return labels_at(graph, labels, nw_find_extreme(graph, scores, 1, NW_MAXIMUM, false));
}

nw_value *nw_ml_binary_label(nw_graph *graph, nw_value *labels, nw_value *score, double threshold) {
    nw_value *limit = nw_scalar(graph, score->type.dtype, threshold);
    nw_value *is_above = nw_binary(graph, NW_FN_LESS, limit, score);
    return labels_at(graph, labels, nw_cast(graph, is_above, NW_I32));
}

nw_value *nw_ml_both_scores(const nw_onnx_call *call, nw_value *score, bool is_probability,
                            nw_post_transform transform) {
    nw_graph *graph = call->graph;
    NW_ONNX_SUPPORTED(call, transform != NW_POST_PROBIT, "PROBIT of one score for two classes");
    nw_value *total = nw_scalar(graph, score->type.dtype, is_probability);
    nw_value *columns[] = {nw_binary(graph, NW_FN_SUBTRACT, total, score), score};
    nw_value *both = nw_concat(graph, columns, 2, 1);
    bool squashes = !is_probability && transform == NW_POST_LOGISTIC;
    return squashes ? nw_ml_transform(graph, both, transform) : both;
}

nw_value *nw_ml_classified(nw_onnx_call *call, nw_value *labels, nw_value *scores) {
    call->out[1] = nw_cast(call->graph, scores, NW_F32);
    return labels;
}
