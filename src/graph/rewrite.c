#include "graph/rewrite.h"

#include "graph/op.h"

typedef NW_LIST(nw_node *) node_list;

static void follow_replacements(nw_value **value) {
    while (*value && (*value)->replacement)
        *value = (*value)->replacement;
}

/* Removes a node, and in turn those that only it has read. */
static node_list remove_with_sources(nw_graph *graph, nw_node *node) {
    node_list removed = {0};
    nw_graph_remove_node(graph, node);
    NW_PUSH(graph->job, removed, node);
    for (int next = 0; next < removed.count; next++) {
        const nw_node *reader = removed.items[next];
        for (int i = 0; i < reader->input_count; i++) {
            nw_node *source = reader->inputs[i] ? reader->inputs[i]->producer : NULL;
            if (source && !source->removed && source->output->readers == 0) {
                nw_graph_remove_node(graph, source);
                NW_PUSH(graph->job, removed, source);
            }
        }
    }
    return removed;
}

/* The nodes that a rule has built before `node`, less those that nothing reads, which go. */
static node_list keep_new_nodes(nw_graph *graph, const nw_node *node, int first_new_id) {
    node_list kept = {0};
    for (nw_node *built = node->previous; built && built->output->id >= first_new_id;
         built = built->previous) {
        if (built->output->readers == 0)
            nw_graph_remove_node(graph, built);
        else
            NW_PUSH(graph->job, kept, built);
    }
    return kept;
}

/* The same op is the likeliest to do an old node's work now, then any that computes. */
static int kinship(const nw_node *heir, const nw_node *old) {
    return heir->op == old->op ? 2 : heir->op->reference != NULL;
}

/* The heirs are listed last first. A long origin goes to the earliest alone, or a rewrite that
 * moves along a chain would leave at each link the names of all the links before. */
static void hand_down_origin(nw_job *job, const nw_node *old, node_list heirs) {
    int closest = 0;
    NW_FOR_EACH (heir, heirs)
        closest = nw_max(closest, kinship(*heir, old));
    for (int i = heirs.count - 1; i >= 0; i--) {
        nw_node *heir = heirs.items[i];
        if (kinship(heir, old) < closest)
            continue;
        heir->origin = nw_origin_join(job, heir->origin, old->origin);
        if (nw_origin_is_long(old->origin))
            return;
    }
}

static bool offer(nw_graph *graph, nw_node *node, nw_rule *rule, void *state) {
    int first_new_id = graph->value_count;
    graph->cursor = node;
    graph->region = node->region;
    nw_value *old = node->output;
    nw_value *value = rule(graph, node, state);
    if (!value || value == old) {
        keep_new_nodes(graph, node, first_new_id);
        return false;
    }
    if (!nw_type_equal(&value->type, &old->type))
        nw_fail(graph->job, "internal error: a rewrite turns %s into %s; please report it",
                nw_type_text(graph->job, &old->type), nw_type_text(graph->job, &value->type));
    value->readers += old->readers;
    old->readers = 0;
    old->replacement = value;

    node_list heirs = keep_new_nodes(graph, node, first_new_id);
    if (heirs.count == 0 && value->producer)
        NW_PUSH(graph->job, heirs, value->producer);
    node_list removed = remove_with_sources(graph, node);
    NW_FOR_EACH (gone, removed)
        hand_down_origin(graph->job, *gone, heirs);
    return true;
}

bool nw_rewrite(nw_graph *graph, nw_rule *rule, void *state) {
    bool changed = false;
    graph->origin = NULL;
    for (nw_node *node = graph->first, *next; node; node = next) {
        next = node->next;
        for (int i = 0; i < node->input_count; i++)
            follow_replacements(&node->inputs[i]);
        changed |= offer(graph, node, rule, state);
    }
    graph->cursor = graph->region = NULL;
    NW_FOR_EACH (output, graph->outputs)
        follow_replacements(&output->value);
    return changed;
}

bool nw_remove_dead_nodes(nw_graph *graph) {
    bool changed = false;
    for (nw_node *node = graph->last; node; node = node->previous) {
        if (node->output->readers == 0) {
            nw_graph_remove_node(graph, node);
            changed = true;
        }
    }
    return changed;
}
