/* A concat takes in the concats that only it reads, and a slice within one operand of a concat
 * reads that operand. */
#include "graph/ops.h"
#include "pass/passes.h"

/* Without a bound, a long chain of concats would copy its growing list of parts at every link. */
enum { MAX_MERGED_PARTS = 64 };

/* Each slice of a concat searches its parts. */
enum { MAX_SEARCHED_PARTS = 1024 };

static nw_value *flatten_concat(nw_graph *graph, const nw_node *node) {
    nw_value *parts[MAX_MERGED_PARTS];
    int count = 0;
    if (node->input_count > MAX_MERGED_PARTS)
        return NULL;
    for (int i = 0; i < node->input_count; i++) {
        const nw_node *inner = nw_sole_producer(node->inputs[i], &nw_op_concat);
        int room = MAX_MERGED_PARTS - count - (node->input_count - 1 - i);
        if (!inner || inner->attrs.axis != node->attrs.axis || inner->input_count > room) {
            parts[count++] = node->inputs[i];
            continue;
        }
        for (int j = 0; j < inner->input_count; j++)
            parts[count++] = inner->inputs[j];
    }
    return count > node->input_count ? nw_concat(graph, parts, count, node->attrs.axis) : NULL;
}

static nw_value *slice_operand(nw_graph *graph, const nw_node *node) {
    const nw_node *concat = nw_producer(node->inputs[0], &nw_op_concat);
    nw_slice_attrs slice = node->attrs.slice;
    if (!concat || concat->attrs.axis != slice.axis || concat->input_count > MAX_SEARCHED_PARTS)
        return NULL;
    nw_value *const *part = concat->inputs;
    for (; slice.start >= (*part)->type.shape.dims[slice.axis]; part++)
        slice.start -= (*part)->type.shape.dims[slice.axis];
    int last = slice.start + (slice.count - 1) * slice.step;
    bool is_within = last >= 0 && last < (*part)->type.shape.dims[slice.axis];
    return is_within ? nw_slice(graph, *part, slice) : NULL;
}

static nw_value *merge_concats(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    if (node->op == &nw_op_concat)
        return flatten_concat(graph, node);
    return node->op == &nw_op_slice ? slice_operand(graph, node) : NULL;
}

const nw_pass nw_pass_merge_concats = {"merge_concats", merge_concats, NULL};
