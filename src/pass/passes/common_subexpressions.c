/* A node that repeats an earlier one takes its value. */
#include "base/table.h"
#include "graph/control.h"
#include "pass/passes.h"

/* Larger constants are not worth reading at every sweep. Lowering stores equal ones once. */
enum { MAX_COMPARED_BYTES = 4096 };

static void describe_operand(nw_text *key, const nw_value *value) {
    enum { ABSENT = -1, BY_CONTENT = -2 };
    int id = value ? value->id : ABSENT;
    if (value && value->data && nw_type_bytes(&value->type) <= MAX_COMPARED_BYTES)
        id = BY_CONTENT;
    nw_text_append(key, &id, sizeof id);
    if (value && id == BY_CONTENT) {
        nw_text_append(key, &value->type, sizeof value->type);
        nw_text_append(key, value->data, nw_type_bytes(&value->type));
    }
}

typedef struct {
    nw_table values; /* By the key of their node. */
    nw_text key;
} seen_nodes;

static nw_value *reuse_earlier(nw_graph *graph, const nw_node *node, void *state) {
    seen_nodes *seen = state;
    nw_text *key = &seen->key;
    key->size = 0;
    if (nw_is_control(node))
        return NULL; /* Two regions that open alike are still two. */
    nw_text_append(key, &node->region, sizeof(const nw_node *));
    nw_text_append(key, &node->op, sizeof(const nw_op *));
    nw_text_append(key, &node->attrs, node->op->attrs_size);
    for (int i = 0; i < node->input_count; i++)
        describe_operand(key, node->inputs[i]);

    nw_value *earlier = nw_table_get(&seen->values, key->chars, key->size);
    if (!earlier) {
        void *kept = nw_duplicate(graph->job, key->chars, key->size);
        *nw_table_slot(graph->job, &seen->values, kept, key->size) = node->output;
    }
    return earlier;
}

static void *prepare(const nw_graph *graph) {
    seen_nodes *seen = NW_NEW(graph->job, seen_nodes);
    seen->key = nw_text_new(graph->job);
    return seen;
}

const nw_pass nw_pass_common_subexpressions = {"common_subexpressions", reuse_earlier, prepare};
