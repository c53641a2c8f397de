/* Where concat(a, b) exists, concat(a, b, c) becomes concat(concat(a, b), c). Each tensor then
 * feeds one concat, and can be computed in place inside it. */
#include "base/table.h"
#include "pass/match.h"
#include "pass/passes.h"

/* A node of a trie over the operands of the concats seen so far. */
typedef struct prefix {
    struct prefix_key {
        const struct prefix *shorter;
        int last_id, axis;
    } key;
    nw_value *concat; /* Of just these operands, if there is one. */
} prefix;

static prefix *extend(nw_job *job, nw_table *trie, const prefix *shorter, const nw_value *last,
                      int axis) {
    prefix *longer = NW_NEW(job, prefix);
    longer->key = (struct prefix_key){shorter, last->id, axis};
    void **slot = nw_table_slot(job, trie, &longer->key, sizeof longer->key);
    if (!*slot)
        *slot = longer;
    return *slot;
}

static nw_value *nest_concat(nw_graph *graph, const nw_node *node, void *trie) {
    if (node->op != &nw_op_concat)
        return NULL;
    prefix *walked = extend(graph->job, trie, NULL, node->inputs[0], node->attrs.axis);
    nw_value *longest = NULL;
    int last_covered = 0;
    for (int i = 1; i < node->input_count; i++) {
        walked = extend(graph->job, trie, walked, node->inputs[i], node->attrs.axis);
        if (walked->concat && walked->concat->producer->region == node->region) {
            longest = walked->concat;
            last_covered = i;
        }
    }
    if (!longest) {
        walked->concat = node->output;
        return NULL;
    }
    nw_value **parts = nw_copy_operands(graph->job, node) + last_covered;
    parts[0] = longest;
    walked->concat = nw_concat(graph, parts, node->input_count - last_covered, node->attrs.axis);
    return walked->concat;
}

static void *new_trie(const nw_graph *graph) { return NW_NEW(graph->job, nw_table); }

const nw_pass nw_pass_nest_concats = {"nest_concats", nest_concat, new_trie};
