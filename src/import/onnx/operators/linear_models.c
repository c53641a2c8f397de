/* The linear models and support vector machines of ai.onnx.ml. They work in float32. */
#include "base/limits.h"
#include "graph/control.h"
#include "import/formulas.h"
#include "import/onnx/operators/classical.h"

static nw_value *floats(nw_onnx_call *call, const char *name, int64_t count) {
    return nw_ml_required(call, name, NW_ONNX_FLOATS, count);
}

/* An attribute that holds this many rows, each as long as those of x. */
static nw_value *rows_like(nw_onnx_call *call, const char *name, int count, const nw_value *x) {
    NW_ONNX_VALID(call, count > 0, "'%s' cannot have %d rows", name, count);
    nw_value *list = floats(call, name, (int64_t)count * nw_channels(x));
    return nw_reshape(call->graph, list, NW_SHAPE(count, nw_channels(x)));
}

static nw_value *weighted_sums(nw_onnx_call *call, int count) {
    nw_value *x = nw_ml_rows(call, call->in[0], NW_F32);
    return nw_times_transposed(call->graph, x, rows_like(call, "coefficients", count, x));
}

static nw_value *linear_scores(nw_onnx_call *call, int count) {
    nw_value *y = weighted_sums(call, count);
    if (!nw_ml_list(call, "intercepts", NW_ONNX_FLOATS))
        return y;
    return nw_binary(call->graph, NW_FN_ADD, y, floats(call, "intercepts", count));
}

static nw_value *linear_regressor(nw_onnx_call *call) {
    nw_value *y = linear_scores(call, nw_narrow(call->job, nw_onnx_int(call, "targets", 1)));
    return nw_ml_transform(call->graph, y, nw_ml_post_transform(call));
}

static nw_value *best_of(nw_onnx_call *call, nw_value *labels, nw_value *merits, nw_value *scores) {
    return nw_ml_classified(call, nw_ml_best_label(call->graph, labels, merits),
                            nw_ml_transform(call->graph, scores, nw_ml_post_transform(call)));
}

static nw_value *linear_classifier(nw_onnx_call *call) {
    nw_onnx_ignore(call, "multi_class"); /* How it was trained. */
    nw_value *labels = nw_ml_labels(call, "classlabels_ints");
    nw_onnx_rank_from(call, 1);
    bool one_score =
        nw_channels(labels) == 2 &&
        nw_channels(floats(call, "coefficients", NW_ANY_COUNT)) == nw_channels(call->in[0]);
    nw_value *scores = linear_scores(call, one_score ? 1 : nw_channels(labels));
    if (!one_score)
        return best_of(call, labels, scores, scores);
    return nw_ml_classified(call, nw_ml_binary_label(call->graph, labels, scores, 0),
                            nw_ml_both_scores(call, scores, true, nw_ml_post_transform(call)));
}

/* [rows, count]: the kernel function of each row and each support vector. */
static nw_value *similarities(nw_onnx_call *call, int count) {
    enum { LINEAR, POLY, RBF, SIGMOID };
    enum { GAMMA, OFFSET, DEGREE, PARAMETERS };
    static const char *const kernels[] = {"LINEAR", "POLY", "RBF", "SIGMOID", NULL};
    nw_graph *graph = call->graph;
    int kernel = nw_onnx_choice(call, "kernel_type", kernels, LINEAR);
    const float *parameters = (float[PARAMETERS]){0};
    if (nw_ml_list(call, "kernel_params", NW_ONNX_FLOATS))
        parameters = floats(call, "kernel_params", PARAMETERS)->data;
    nw_value *x = nw_ml_rows(call, call->in[0], NW_F32);
    nw_value *vectors = rows_like(call, "support_vectors", count, x);
    if (kernel == RBF) { /* Not by dot products, which cancel for near neighbours. */
        nw_value *gaps = nw_binary(graph, NW_FN_SUBTRACT, nw_unsqueeze(graph, x, 1U << 1), vectors);
        nw_value *y = nw_reduce(graph, nw_square(graph, gaps), NW_SUM, 1U << 2);
        y = nw_with_scalar(graph, NW_FN_MULTIPLY, nw_squeeze(graph, y, 1U << 2),
                           -parameters[GAMMA]);
        return nw_unary(graph, NW_FN_EXP, y);
    }
    nw_value *y = nw_times_transposed(graph, x, vectors);
    if (kernel == LINEAR)
        return y;
    y = nw_with_scalar(graph, NW_FN_MULTIPLY, y, parameters[GAMMA]);
    y = nw_with_scalar(graph, NW_FN_ADD, y, parameters[OFFSET]);
    return kernel == POLY ? nw_with_scalar(graph, NW_FN_POWER, y, parameters[DEGREE])
                          : nw_unary(graph, NW_FN_TANH, y);
}

/* A machine without support vectors is linear, whatever kernel it names. */
static nw_value *plain_machine(nw_onnx_call *call, int count) {
    nw_onnx_ignore(call, "kernel_type");
    nw_onnx_ignore(call, "kernel_params");
    return nw_binary(call->graph, NW_FN_ADD, weighted_sums(call, count), floats(call, "rho", 1));
}

static nw_value *machine(nw_onnx_call *call, nw_value *weights) {
    const int *dims = weights->type.shape.dims;
    nw_value *y = nw_matmul(call->graph, similarities(call, dims[0]), weights);
    return nw_binary(call->graph, NW_FN_ADD, y, floats(call, "rho", dims[1]));
}

static nw_value *svm_regressor(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    int count = nw_narrow(call->job, nw_onnx_int(call, "n_supports", 0));
    NW_ONNX_VALID(call, count >= 0, "it has %d support vectors", count);
    nw_value *y = count == 0
                      ? plain_machine(call, 1)
                      : machine(call, nw_align(graph, floats(call, "coefficients", count), 0, 2));
    if (nw_onnx_flag(call, "one_class", false))
        y = nw_select(graph, nw_binary(graph, NW_FN_LESS, nw_scalar(graph, NW_F32, 0), y),
                      nw_scalar(graph, NW_F32, 1), nw_scalar(graph, NW_F32, -1));
    return nw_ml_transform(graph, y, nw_ml_post_transform(call));
}

/* A classifier has a machine for each pair of classes: 0 and 1, 0 and 2, and so on. */

static int pair_count(int classes) { return classes * (classes - 1) / 2; }

/* Of two different classes, in either order. */
static int pair_of(int a, int b, int classes) {
    return pair_count(classes) - pair_count(classes - nw_min(a, b)) + nw_max(a - b, b - a) - 1;
}

/* [vectors, pairs]. A vector has a coefficient against each class but its own. */
static nw_value *pair_weights(nw_onnx_call *call, int classes) {
    const int64_t *sizes = nw_ml_required(call, "vectors_per_class", NW_ONNX_INTS, classes)->data;
    int vectors = 0, pairs = pair_count(classes);
    for (int own = 0; own < classes; own++) {
        NW_ONNX_VALID(call, sizes[own] >= 0, "a class has a negative count of vectors");
        vectors = nw_narrow(call->job, (int64_t)vectors + nw_narrow(call->job, sizes[own]));
    }
    const float *given = floats(call, "coefficients", (int64_t)(classes - 1) * vectors)->data;
    nw_type type = {NW_F32, NW_SHAPE(vectors, pairs)};
    nw_shape_check(call->job, &type.shape);
    float *weights = NW_NEW_ARRAY(call->job, float, nw_shape_count(&type.shape));
    for (int own = 0, vector = 0; own < classes; own++)
        for (int64_t i = 0; i < sizes[own]; i++, vector++)
            for (int rival = 0; rival < classes - 1; rival++)
                weights[vector * pairs + pair_of(own, rival + (rival >= own), classes)] =
                    given[rival * vectors + vector];
    return nw_constant(call->graph, type, weights);
}

/* From the share of the first class of each pair to [rows, classes, classes]: each class's share
 * against each other one, and zero against itself. */
static nw_value *tournament(nw_graph *graph, nw_value *shares, int classes) {
    int pairs = pair_count(classes);
    nw_type type = {NW_I32, NW_SHAPE(classes, classes)};
    int32_t *places = NW_NEW_ARRAY(graph->job, int32_t, nw_shape_count(&type.shape));
    for (int a = 0; a < classes; a++)
        for (int b = 0; b < classes; b++)
            places[a * classes + b] = a == b ? 2 * pairs : pair_of(a, b, classes) + (a > b) * pairs;
    nw_value *rest = nw_binary(graph, NW_FN_SUBTRACT, nw_scalar(graph, NW_F32, 1), shares);
    nw_value *all = nw_concat(graph, (nw_value *[]){shares, rest}, 2, 1);
    all = nw_pad(graph, all, NULL, (nw_pad_attrs){.end[1] = 1});
    return nw_gather(graph, all, nw_constant(graph, type, places), 1);
}

/* How far each (Q p)[i] is below p' Q p. At the best p, none is. */
static nw_value *shortfalls(nw_graph *graph, nw_value *q, nw_value *p) {
    nw_value *product = nw_matmul(graph, q, p);
    nw_value *form =
        nw_reduce(graph, nw_binary(graph, NW_FN_MULTIPLY, p, product), NW_SUM, 1U << 1);
    return nw_binary(graph, NW_FN_SUBTRACT, form, product);
}

/* The probabilities that best explain a tournament, by the second method of Wu, Lin and Weng
 * (2004). It stops where LIBSVM does, early enough for that to show in the result. */
static nw_value *coupled(nw_graph *graph, nw_value *wins) {
    enum { GOES_ON, TURN, GUESS, CARRIED, MOST_TURNS = 100 };
    const nw_shape *shape = &wins->type.shape;
    int classes = shape->dims[1];
    nw_value *own = nw_positions(graph, shape, 1);
    nw_value *losses = nw_transpose(graph, wins, (int[]){0, 2, 1});
    nw_value *diagonal = nw_reduce(graph, nw_square(graph, losses), NW_SUM, 1U << 2);
    nw_value *q = nw_unary(graph, NW_FN_NEGATE, nw_binary(graph, NW_FN_MULTIPLY, wins, losses));
    q = nw_select(graph, nw_binary(graph, NW_FN_EQUAL, own, nw_positions(graph, shape, 2)),
                  diagonal, q);

    nw_value *zero = nw_scalar(graph, NW_F32, 0), *even = nw_scalar(graph, NW_F32, 1.0 / classes);
    nw_value *carried[CARRIED] = {nw_scalar(graph, NW_BOOL, 1), nw_scalar(graph, NW_I32, 0),
                                  nw_expand(graph, even, diagonal->type.shape)};
    nw_begin_while(graph, carried, CARRIED);
    nw_value *p = carried[GUESS], *error = nw_unary(graph, NW_FN_ABS, shortfalls(graph, q, p));
    nw_value *moves = nw_binary(graph, NW_FN_LESS_EQUAL, nw_scalar(graph, NW_F32, 0.005 / classes),
                                nw_reduce(graph, error, NW_MAXIMUM, 1U << 1));
    for (int i = 0; i < classes; i++) {
        nw_value *here =
            nw_binary(graph, NW_FN_AND, moves, nw_with_scalar(graph, NW_FN_EQUAL, own, i));
        nw_value *step = nw_binary(graph, NW_FN_DIVIDE, shortfalls(graph, q, p), diagonal);
        p = nw_binary(graph, NW_FN_ADD, p, nw_select(graph, here, step, zero));
        p = nw_binary(graph, NW_FN_DIVIDE, p, nw_reduce(graph, p, NW_SUM, 1U << 1));
    }
    nw_value *moved = nw_reduce(graph, nw_cast(graph, moves, NW_F32), NW_SUM, 1U << 0);
    moved = nw_cast(graph, nw_reshape(graph, moved, (nw_shape){0}), NW_BOOL);
    carried[TURN] = nw_with_scalar(graph, NW_FN_ADD, carried[TURN], 1);
    carried[GOES_ON] = nw_binary(graph, NW_FN_AND, moved,
                                 nw_with_scalar(graph, NW_FN_LESS, carried[TURN], MOST_TURNS));
    carried[GUESS] = p;
    nw_end_region(graph, carried, CARRIED);
    return nw_squeeze(graph, carried[GUESS], 1U << 2);
}

static nw_value *probabilities(nw_onnx_call *call, nw_value *scores, int classes) {
    nw_graph *graph = call->graph;
    nw_value *y =
        nw_binary(graph, NW_FN_MULTIPLY, scores, floats(call, "prob_a", nw_channels(scores)));
    y = nw_binary(graph, NW_FN_ADD, y, floats(call, "prob_b", nw_channels(scores)));
    y = nw_unary(graph, NW_FN_SIGMOID, nw_unary(graph, NW_FN_NEGATE, y));
    y = nw_map(graph, (nw_operation){NW_FN_CLAMP, 1e-7F, 1 - 1e-7F}, &y);
    return coupled(graph, tournament(graph, y, classes));
}

static nw_value *svm_classifier(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *labels = nw_ml_labels(call, "classlabels_ints");
    int classes = nw_channels(labels);
    NW_ONNX_SUPPORTED(call, classes <= NW_MAX_SVM_CLASSES,
                      "a machine of more than the limit of %d classes", NW_MAX_SVM_CLASSES);
    if (nw_onnx_ints(call, "vectors_per_class").count == 0) {
        NW_ONNX_SUPPORTED(call, classes > 2, "a machine of two classes without support vectors");
        nw_value *scores = plain_machine(call, classes);
        return best_of(call, labels, scores, scores);
    }
    nw_value *scores = machine(call, pair_weights(call, classes));
    nw_value *won = nw_binary(graph, NW_FN_LESS, nw_scalar(graph, NW_F32, 0), scores);
    nw_value *votes = tournament(graph, nw_cast(graph, won, NW_F32), classes);
    votes = nw_squeeze(graph, nw_reduce(graph, votes, NW_SUM, 1U << 2), 1U << 2);
    if (nw_ml_list(call, "prob_a", NW_ONNX_FLOATS) || nw_ml_list(call, "prob_b", NW_ONNX_FLOATS))
        return best_of(call, labels, votes, probabilities(call, scores, classes));
    if (classes > 2)
        return best_of(call, labels, votes, scores);
    nw_post_transform transform = nw_ml_post_transform(call);
    return nw_ml_classified(call, nw_ml_best_label(graph, labels, votes),
                            nw_ml_both_scores(call, scores, transform != NW_POST_NONE, transform));
}

const nw_onnx_operator nw_onnx_linear_models[] = {
    {"ai.onnx.ml.LinearClassifier", 1, 1, linear_classifier, 0},
    {"ai.onnx.ml.LinearRegressor", 1, 1, linear_regressor, 0},
    {"ai.onnx.ml.SVMClassifier", 1, 1, svm_classifier, 0},
    {"ai.onnx.ml.SVMRegressor", 1, 1, svm_regressor, 0},
    {0},
};
