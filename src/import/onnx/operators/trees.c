/* The tree ensembles of ai.onnx.ml. */
#include "graph/forest.h"
#include "import/names.h"
#include "import/onnx/operators/classical.h"

#include <math.h>
#include <string.h>

/* In the order of TreeEnsemble's codes. */
static const struct {
    const char *name;
    int outcomes;
} modes[] = {{"BRANCH_LEQ", NW_BELOW | NW_EQUAL},
             {"BRANCH_LT", NW_BELOW},
             {"BRANCH_GTE", NW_ABOVE | NW_EQUAL},
             {"BRANCH_GT", NW_ABOVE},
             {"BRANCH_EQ", NW_EQUAL},
             {"BRANCH_NEQ", NW_BELOW | NW_ABOVE | NW_MISSING}};

enum { MODE_EQUAL = 4, MODE_MEMBER = 6 };

typedef enum { AVERAGE, SUM, MINIMUM, MAXIMUM } aggregate;

static const int64_t *integers(nw_onnx_call *call, const char *name, int count) {
    return nw_ml_required(call, name, NW_ONNX_INTS, count)->data;
}

/* Not negative, so that none is mistaken for a mark such as NW_ABSTAINS. */
static int index_of(const nw_onnx_call *call, int64_t number) {
    NW_ONNX_VALID(call, number >= 0, "a tree has the index %lld", (long long)number);
    return nw_narrow(call->job, number);
}

static double number_at(const nw_value *list, int index) {
    nw_tensor tensor = nw_constant_tensor(list);
    return nw_tensor_real(&tensor, index);
}

static nw_tree_node vote(int target, double weight) {
    return (nw_tree_node){.votes = true, .column = target, .number = weight, .then = NW_NO_NODE};
}

/* What all versions say about their tests in the same way. */
typedef struct {
    int count;
    const int64_t *features, *then, *otherwise, *missing_holds;
} branches;

static branches read_branches(nw_onnx_call *call) {
    const nw_value *features = nw_ml_required(call, "nodes_featureids", NW_ONNX_INTS, NW_ANY_COUNT);
    int count = nw_channels(features);
    const char *missing = "nodes_missing_value_tracks_true";
    nw_onnx_ignore(call, "nodes_hitrates");
    return (branches){count, features->data, integers(call, "nodes_truenodeids", count),
                      integers(call, "nodes_falsenodeids", count),
                      nw_onnx_ints(call, missing).count ? integers(call, missing, count) : NULL};
}

static nw_tree_node test(const nw_onnx_call *call, const branches *tests, int index, int mode,
                         double threshold) {
    bool missing_holds = tests->missing_holds && tests->missing_holds[index];
    return (nw_tree_node){.column = index_of(call, tests->features[index]),
                          .number = threshold,
                          .outcomes = modes[mode].outcomes | (missing_holds ? NW_MISSING : 0)};
}

static nw_value *evaluate(const nw_onnx_call *call, nw_trees *trees, aggregate how, bool wide) {
    trees->combine = how == MINIMUM ? NW_FN_MIN : how == MAXIMUM ? NW_FN_MAX : NW_FN_ADD;
    wide |= call->in[0]->type.dtype == NW_F64;
    nw_value *y =
        nw_forest(call->graph, nw_ml_rows(call, call->in[0], wide ? NW_F64 : NW_F32), trees);
    return how == AVERAGE ? nw_with_scalar(call->graph, NW_FN_DIVIDE, y, trees->roots.count) : y;
}

/* Until opset 5, a node goes by the numbers of its tree and of itself. */

typedef struct {
    nw_trees trees;
    nw_table places; /* From those two numbers to an int. */
    bool wide;       /* Some of its numbers are float64. */
} numbered_trees;

/* A list of floats, or the tensor that may stand for it. NULL if there is neither. */
static nw_value *reals(nw_onnx_call *call, numbered_trees *forest, const char *name) {
    nw_value *floats = nw_ml_list(call, name, NW_ONNX_FLOATS);
    nw_value *tensor = nw_ml_list(call, nw_format(call->job, "%s_as_tensor", name), NW_ONNX_TENSOR);
    NW_ONNX_VALID(call, !floats || !tensor, "'%s' is given twice", name);
    forest->wide |= tensor && tensor->type.dtype == NW_F64;
    return floats ? floats : tensor;
}

static int place_of(const nw_onnx_call *call, const numbered_trees *forest, int64_t tree,
                    int64_t node) {
    const int *place = nw_table_get(&forest->places, (int64_t[]){tree, node}, 2 * sizeof(int64_t));
    if (!place)
        nw_fail(call->job, "tree %lld has no node %lld; export the model again", (long long)tree,
                (long long)node);
    return *place;
}

/* A tree's first node is its root. */
static void number_nodes(nw_onnx_call *call, numbered_trees *forest, const int64_t *tree_ids,
                         int count) {
    nw_job *job = call->job;
    const int64_t *node_ids = integers(call, "nodes_nodeids", count);
    nw_table rooted = {0};
    for (int i = 0; i < count; i++) {
        int64_t *key = nw_duplicate(job, (int64_t[]){tree_ids[i], node_ids[i]}, 2 * sizeof *key);
        void **place = nw_table_slot(job, &forest->places, key, 2 * sizeof *key);
        NW_ONNX_VALID(call, !*place, "tree %lld has node %lld twice", (long long)key[0],
                      (long long)key[1]);
        *place = nw_duplicate(job, &i, sizeof i);
        void **root = nw_table_slot(job, &rooted, key, sizeof *key);
        if (!*root)
            NW_PUSH(job, forest->trees.roots, i);
        *root = key;
    }
}

static int mode_named(const nw_onnx_call *call, const char *name) {
    for (int mode = 0; mode < NW_COUNT_OF(modes); mode++)
        if (strcmp(modes[mode].name, name) == 0)
            return mode;
    nw_unsupported(call->job, nw_format(call->job, "the mode %s", nw_quote(call->job, name)));
}

static void read_nodes(nw_onnx_call *call, numbered_trees *forest) {
    branches tests = read_branches(call);
    nw_onnx_ignore(call, "nodes_hitrates_as_tensor");
    const int64_t *tree_ids = integers(call, "nodes_treeids", tests.count);
    nw_names names = nw_onnx_required(call, "nodes_modes", NW_ONNX_STRINGS)->strings;
    const nw_value *thresholds = reals(call, forest, "nodes_values");
    NW_ONNX_VALID(
        call, names.count == tests.count && thresholds && nw_channels(thresholds) == tests.count,
        "not every node has one mode and one value");
    number_nodes(call, forest, tree_ids, tests.count);
    for (int i = 0; i < tests.count; i++) {
        nw_tree_node node = vote(NW_ABSTAINS, 0);
        if (strcmp(names.items[i], "LEAF") != 0) {
            node =
                test(call, &tests, i, mode_named(call, names.items[i]), number_at(thresholds, i));
            node.then = place_of(call, forest, tree_ids[i], tests.then[i]);
            node.otherwise = place_of(call, forest, tree_ids[i], tests.otherwise[i]);
        }
        NW_PUSH(call->job, forest->trees.nodes, node);
    }
}

/* What a classifier's conventions depend on. */
typedef struct {
    bool has_later_target, has_negative;
} vote_summary;

/* The attributes' names start with `prefix`. */
static vote_summary read_votes(nw_onnx_call *call, numbered_trees *forest, const char *prefix,
                               aggregate how) {
    nw_job *job = call->job;
    const nw_value *weights = reals(call, forest, nw_format(job, "%s_weights", prefix));
    if (!weights || !forest->trees.nodes.items)
        nw_invalid(job, "it has no leaves with weights");
    int count = nw_channels(weights);
    const int64_t *tree_ids = integers(call, nw_format(job, "%s_treeids", prefix), count);
    const int64_t *node_ids = integers(call, nw_format(job, "%s_nodeids", prefix), count);
    const int64_t *targets = integers(call, nw_format(job, "%s_ids", prefix), count);
    vote_summary summary = {0};
    for (int i = 0; i < count; i++) {
        nw_tree_node added = vote(index_of(call, targets[i]), number_at(weights, i));
        summary.has_later_target |= added.column > 0;
        summary.has_negative |= added.number < 0;
        int place = place_of(call, forest, tree_ids[i], node_ids[i]);
        nw_tree_node leaf = forest->trees.nodes.items[place];
        /* Old converters give weights to tests too, which no runtime counts. */
        if (!leaf.votes || (added.number == 0 && how <= SUM))
            continue;
        if (leaf.column != NW_ABSTAINS) {
            added.then = forest->trees.nodes.count;
            NW_PUSH(job, forest->trees.nodes, leaf);
        }
        forest->trees.nodes.items[place] = added;
    }
    return summary;
}

static nw_value *plus_base(const nw_onnx_call *call, nw_value *scores, nw_value *base) {
    if (!base)
        return scores;
    NW_ONNX_VALID(call, nw_channels(base) == nw_channels(scores), "%d scores have %d base values",
                  nw_channels(scores), nw_channels(base));
    return nw_binary(call->graph, NW_FN_ADD, scores,
                     nw_cast(call->graph, base, scores->type.dtype));
}

static nw_value *regressor(nw_onnx_call *call) {
    static const char *const aggregates[] = {"AVERAGE", "SUM", "MIN", "MAX", NULL};
    aggregate how = (aggregate)nw_onnx_choice(call, "aggregate_function", aggregates, SUM);
    numbered_trees forest = {.trees.targets =
                                 index_of(call, nw_onnx_required_int(call, "n_targets"))};
    read_nodes(call, &forest);
    read_votes(call, &forest, "target", how);
    nw_value *base = reals(call, &forest, "base_values");
    nw_value *y = plus_base(call, evaluate(call, &forest.trees, how, forest.wide), base);
    return nw_cast(call->graph, nw_ml_transform(call->graph, y, nw_ml_post_transform(call)),
                   NW_F32);
}

/* With two classes and votes for the first alone, that one score speaks for the second class. It
 * is a probability if no weight is negative and no transform is to make it one. */
static nw_value *classifier(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *labels = nw_ml_labels(call, "classlabels_int64s");
    nw_post_transform transform = nw_ml_post_transform(call);
    numbered_trees forest = {0};
    read_nodes(call, &forest);
    vote_summary votes = read_votes(call, &forest, "class", SUM);
    nw_value *base = reals(call, &forest, "base_values");
    bool one_score = nw_channels(labels) == 2 && !votes.has_later_target;
    NW_ONNX_SUPPORTED(call, !one_score || !base || nw_channels(base) != 2,
                      "a base value for each class of one score");
    forest.trees.targets = one_score ? 1 : nw_channels(labels);
    nw_value *scores = plus_base(call, evaluate(call, &forest.trees, SUM, forest.wide), base);
    if (!one_score)
        return nw_ml_classified(call, nw_ml_best_label(graph, labels, scores),
                                nw_ml_transform(graph, scores, transform));
    bool is_probability = !votes.has_negative && transform == NW_POST_NONE;
    return nw_ml_classified(call,
                            nw_ml_binary_label(graph, labels, scores, is_probability ? 0.5 : 0),
                            nw_ml_both_scores(call, scores, is_probability, transform));
}

/* From opset 5 on, tests and leaves are two lists. Here the leaves follow the tests. */

static int child(const nw_onnx_call *call, int64_t index, bool is_leaf, int tests, int leaves) {
    NW_ONNX_VALID(call, index >= 0 && index < (is_leaf ? leaves : tests), "it has no %s %lld",
                  is_leaf ? "leaf" : "node", (long long)index);
    return nw_narrow(call->job, is_leaf ? tests + index : index);
}

/* Turns a test into a chain, with one for each member of the set at `*next`, which ends in NaN. */
static void test_members(const nw_onnx_call *call, nw_trees *trees, int place,
                         const nw_value *members, int *next) {
    nw_tree_node link = trees->nodes.items[place];
    trees->nodes.items[place].outcomes &= NW_MISSING;
    for (bool is_first = true;; is_first = false) {
        if (!members || *next == nw_channels(members))
            nw_invalid(call->job, "'membership_values' has too few sets");
        link.number = number_at(members, (*next)++);
        if (isnan(link.number))
            return;
        if (!is_first) {
            trees->nodes.items[place].otherwise = trees->nodes.count;
            place = trees->nodes.count;
            NW_PUSH(call->job, trees->nodes, link);
        }
        trees->nodes.items[place] = link;
    }
}

static int code_of(nw_onnx_call *call, const char *name, int otherwise, int last) {
    int64_t code = nw_onnx_int(call, name, otherwise);
    NW_ONNX_SUPPORTED(call, code >= 0 && code <= last, "%s=%lld", name, (long long)code);
    return (int)code;
}

static nw_value *ensemble(nw_onnx_call *call) {
    nw_job *job = call->job;
    branches tests = read_branches(call);
    int count = tests.count;
    const nw_value *codes = nw_ml_required(call, "nodes_modes", NW_ONNX_TENSOR, count);
    const nw_value *splits = nw_ml_required(call, "nodes_splits", NW_ONNX_TENSOR, count);
    const nw_value *weights = nw_ml_required(call, "leaf_weights", NW_ONNX_TENSOR, NW_ANY_COUNT);
    const nw_value *members = nw_ml_list(call, "membership_values", NW_ONNX_TENSOR);
    int leaves = nw_channels(weights), next_member = 0;
    const int64_t *targets = integers(call, "leaf_targetids", leaves);
    const int64_t *then_is_leaf = integers(call, "nodes_trueleafs", count);
    const int64_t *otherwise_is_leaf = integers(call, "nodes_falseleafs", count);

    nw_trees trees = {.targets = index_of(call, nw_onnx_required_int(call, "n_targets"))};
    for (int i = 0; i < count; i++) {
        double mode = number_at(codes, i);
        NW_ONNX_SUPPORTED(call, mode >= 0 && mode <= MODE_MEMBER, "the mode %g", mode);
        nw_tree_node node = mode == MODE_MEMBER
                                ? test(call, &tests, i, MODE_EQUAL, 0)
                                : test(call, &tests, i, (int)mode, number_at(splits, i));
        node.then = child(call, tests.then[i], then_is_leaf[i], count, leaves);
        node.otherwise = child(call, tests.otherwise[i], otherwise_is_leaf[i], count, leaves);
        NW_PUSH(job, trees.nodes, node);
    }
    for (int i = 0; i < leaves; i++)
        NW_PUSH(job, trees.nodes, vote(index_of(call, targets[i]), number_at(weights, i)));
    for (int i = 0; i < count; i++)
        if (number_at(codes, i) == MODE_MEMBER)
            test_members(call, &trees, i, members, &next_member);
    nw_integers roots = nw_onnx_ints(call, "tree_roots");
    NW_FOR_EACH (root, roots)
        NW_PUSH(job, trees.roots, child(call, *root, false, count, leaves));

    aggregate how = (aggregate)code_of(call, "aggregate_function", SUM, MAXIMUM);
    int transform = code_of(call, "post_transform", NW_POST_NONE, NW_POST_PROBIT);
    nw_value *y = evaluate(call, &trees, how, false);
    y = nw_ml_transform(call->graph, y, (nw_post_transform)transform);
    return nw_cast(call->graph, y, call->in[0]->type.dtype);
}

const nw_onnx_operator nw_onnx_trees[] = {
    {"ai.onnx.ml.TreeEnsemble", 1, 1, ensemble, 0},
    {"ai.onnx.ml.TreeEnsembleClassifier", 1, 1, classifier, 0},
    {"ai.onnx.ml.TreeEnsembleRegressor", 1, 1, regressor, 0},
    {0},
};
