/* Checks decision trees, and packs them into the table that their kernel walks. */
#include "graph/forest.h"
#include "graph/ops.h"
#include "kernel/generic/forest.h"

enum { ALL_OUTCOMES = (1 << NW_OUTCOME_BITS) - 1 };

static nw_type infer(nw_job *job, const nw_node *node) {
    const nw_type *x = &node->inputs[0]->type;
    if (x->shape.rank != 2 || (x->dtype != NW_F32 && x->dtype != NW_F64))
        nw_fail(job, "trees take rows of float32 or float64, not %s; check the model's inputs",
                nw_type_text(job, x));
    nw_type type = {x->dtype, NW_SHAPE(x->shape.dims[0])};
    nw_shape_append(job, &type.shape, node->attrs.forest.targets);
    return type;
}

static void describe(nw_text *text, const nw_node *node) {
    const nw_forest_attrs *attrs = &node->attrs.forest;
    nw_text_print(text, " trees=%d %s", attrs->trees, nw_functions[attrs->combine].name);
}

static nw_launch reference(nw_job *job, const nw_node *node) {
    const nw_forest_attrs *attrs = &node->attrs.forest;
    const nw_type *x = &node->inputs[0]->type;
    nw_forest_params params = {x->dtype == NW_F64, attrs->combine, x->shape.dims[1], attrs->targets,
                               attrs->trees};
    return nw_launch_new(job, NW_KERNEL_FOREST, &params, x->shape.dims[0]);
}

/* No row meets a word of the table twice, unless trees share it. */
static double terms(const nw_node *node) { return nw_shape_count(&node->inputs[1]->type.shape); }

const nw_op nw_op_forest = {
    .name = "forest",
    .attrs_size = sizeof(nw_forest_attrs),
    .infer = infer,
    .describe = describe,
    .reference = reference,
    .terms = terms,
};

static void check_index(nw_job *job, const char *what, int index, int count) {
    if (index < 0 || index >= count)
        nw_fail(job, "a tree names %s %d, but there are %d; check the model and its inputs", what,
                index, count);
}

/* Returns how many nodes lead to each. */
static int *check_nodes(nw_job *job, const nw_trees *trees, int features) {
    int count = trees->nodes.count, *parents = NW_NEW_ARRAY(job, int, count);
    NW_FOR_EACH (root, trees->roots)
        check_index(job, "node", *root, count);
    NW_FOR_EACH (node, trees->nodes) {
        if (!node->votes) {
            check_index(job, "feature", node->column,
                        nw_min(features, INT32_MAX >> NW_OUTCOME_BITS));
            check_index(job, "node", node->otherwise, count);
            parents[node->otherwise]++;
            if (isnan(node->number))
                nw_fail(job, "a tree has a threshold of NaN; export the model again");
        } else if (node->column != NW_ABSTAINS) {
            check_index(job, "target", node->column, trees->targets);
        }
        if (!node->votes || node->then != NW_NO_NODE) {
            check_index(job, "node", node->then, count);
            parents[node->then]++;
        }
    }
    return parents;
}

/* Depth first, with each node after all that lead to it. */
static int *traversal_order(nw_job *job, const nw_trees *trees, int *parents) {
    int count = trees->nodes.count, placed = 0, *order = NW_NEW_ARRAY(job, int, count);
    int waiting = 0, *ready = NW_NEW_ARRAY(job, int, count);
    for (int i = count - 1; i >= 0; i--)
        if (parents[i] == 0)
            ready[waiting++] = i;
    while (waiting > 0) {
        order[placed] = ready[--waiting];
        const nw_tree_node *node = &trees->nodes.items[order[placed++]];
        if (node->then != NW_NO_NODE && --parents[node->then] == 0)
            ready[waiting++] = node->then;
        if (!node->votes && --parents[node->otherwise] == 0)
            ready[waiting++] = node->otherwise;
    }
    if (placed < count)
        nw_fail(job, "a tree has a cycle; export the model again");
    return order;
}

static void write_entry(int32_t *entry, int code, int link, double number, bool wide) {
    entry[0] = code;
    entry[1] = link;
    if (wide)
        memcpy(entry + 2, &number, sizeof number);
    else
        memcpy(entry + 2, &(float){(float)number}, sizeof(float));
}

static nw_value *pack(nw_graph *graph, const nw_trees *trees, const int *order, bool wide) {
    nw_job *job = graph->job;
    int count = trees->nodes.count, stride = 3 + wide, words = trees->roots.count;
    int *places = NW_NEW_ARRAY(job, int, count);
    for (int i = 0; i < count; i++) {
        const nw_tree_node *node = &trees->nodes.items[order[i]];
        /* A shared node cannot follow all its tests, so the others get an entry that leads there.
         */
        bool detours = !node->votes && order[i + 1] != node->otherwise;
        places[order[i]] = words;
        words = nw_narrow(job, (int64_t)words + (detours ? 2 * stride : stride));
    }
    int32_t *table = NW_NEW_ARRAY(job, int32_t, words);
    for (int i = 0; i < trees->roots.count; i++)
        table[i] = places[trees->roots.items[i]];
    for (int i = 0; i < count; i++) {
        const nw_tree_node *node = &trees->nodes.items[i];
        int link = node->then == NW_NO_NODE ? 0 : places[node->then] - places[i];
        int code = node->votes ? -1 - (node->column == NW_ABSTAINS ? trees->targets : node->column)
                               : node->column << NW_OUTCOME_BITS | node->outcomes;
        int next = places[i] + stride;
        write_entry(table + places[i], code, link, node->number, wide);
        if (!node->votes && places[node->otherwise] != next)
            write_entry(table + next, ALL_OUTCOMES, places[node->otherwise] - next, 0, wide);
    }
    return nw_constant(graph, (nw_type){NW_I32, NW_SHAPE(words)}, table);
}

nw_value *nw_forest(nw_graph *graph, nw_value *x, const nw_trees *trees) {
    if (trees->roots.count == 0 || trees->targets <= 0)
        nw_fail(graph->job, "it has no trees, or no targets; export the model again");
    int *parents = check_nodes(graph->job, trees, x->type.shape.dims[1]);
    int *order = traversal_order(graph->job, trees, parents);
    nw_value *operands[] = {x, pack(graph, trees, order, x->type.dtype == NW_F64)};
    nw_forest_attrs attrs = {trees->roots.count, trees->targets, trees->combine};
    return nw_graph_add_node(graph, &nw_op_forest, operands, 2, &attrs);
}
