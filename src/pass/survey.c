#include "pass/survey.h"

#include "graph/integer.h"
#include "pass/match.h"

#include <math.h>

/* Says whether to mark the operands of a node, given whether its output is marked. */
typedef bool marks_operands(const nw_node *node, bool marked);

static bool *mark_backward(const nw_graph *graph, marks_operands *marks) {
    bool *marked = NW_NEW_ARRAY(graph->job, bool, graph->value_count);
    for (const nw_node *node = graph->last; node; node = node->previous) {
        if (!marks(node, marked[node->output->id]))
            continue;
        for (int i = 0; i < node->input_count; i++)
            if (node->inputs[i])
                marked[node->inputs[i]->id] = true;
    }
    return marked;
}

/* Adding a large number pushes the fraction out of a float: a known way to round. */
static bool has_large_scalar(const nw_node *node) {
    const double large = 0x1p15;
    for (int i = 0; i < node->input_count; i++) {
        double number;
        if (nw_match_scalar(node->inputs[i], &number) && fabs(number) >= large)
            return true;
    }
    return false;
}

static bool is_step_function(const nw_node *map) {
    switch (map->attrs.map.operation.function) {
    case NW_FN_SIGN:
    case NW_FN_FLOOR:
    case NW_FN_CEIL:
    case NW_FN_ROUND:
    case NW_FN_REMAINDER:
    case NW_FN_MODULO: return true;
    case NW_FN_ADD:
    case NW_FN_SUBTRACT: return has_large_scalar(map);
    default: return nw_dtypes[map->output->type.dtype].kind != NW_REAL;
    }
}

static bool has_fragile_operands(const nw_node *node, bool marked) {
    if (node->op == &nw_op_quantize)
        return true;
    if (node->op == &nw_op_map)
        return marked || is_step_function(node);
    bool only_moves_elements =
        nw_only_arranges(node) || node->op == &nw_op_pad || node->op == &nw_op_gather;
    return marked && only_moves_elements;
}

static bool leads_to_transpose(const nw_node *node, bool marked) {
    if (node->op == &nw_op_transpose)
        return true;
    return marked && (node->op->permute || node->op == &nw_op_reshape);
}

void *nw_survey_fragile(const nw_graph *graph) {
    return mark_backward(graph, has_fragile_operands);
}

void *nw_survey_transposed_later(const nw_graph *graph) {
    return mark_backward(graph, leads_to_transpose);
}

bool nw_is_marked(const void *survey, const nw_node *node) {
    return ((const bool *)survey)[node->output->id];
}
