/* Transposes move toward the outputs, and merge or cancel with those that they meet.
 *
 * This ends, because a transpose only ever moves forward, and those that it leaves behind on other
 * operands are pinned. */
#include "graph/integer.h"
#include "pass/axes.h"
#include "pass/match.h"
#include "pass/passes.h"
#include "pass/survey.h"

#include <string.h>

static const nw_node *movable_transpose(const nw_value *value) {
    const nw_node *transpose = nw_producer(value, &nw_op_transpose);
    return transpose && !transpose->attrs.transpose.pinned ? transpose : NULL;
}

static bool is_laid_out(const nw_node *node, int operand) {
    return node->inputs[operand] && !(node->op->tables & 1U << nw_min(operand, NW_MAX_INPUTS));
}

/* The transpose to take past a node: that of the largest operand that the result is made from. */
static const nw_node *leading_transpose(const nw_node *node) {
    bool is_map = node->op == &nw_op_map || node->op == &nw_op_integer_binary;
    int candidates = is_map || node->op == &nw_op_concat ? node->input_count : 1;
    const nw_node *best = NULL;
    for (int i = 0; i < candidates; i++) {
        const nw_value *operand = node->inputs[i];
        if (movable_transpose(operand) && (!is_map || nw_same_shape(operand, node->output)) &&
            (!best || nw_element_count(operand) > nw_element_count(best->output)))
            best = operand->producer;
    }
    return best;
}

static double copied_elements(const nw_value *value, const nw_perm *perm) {
    return value->data || nw_perm_is_free(perm, &value->type.shape) ? 0 : nw_element_count(value);
}

/* How many more elements are copied once the node works on operands transposed by `undo`. A
 * transpose with several readers counts for each in part. */
static double added_copying(const nw_node *node, const nw_perm *perm, const nw_perm *undo) {
    double added = copied_elements(node->output, undo);
    for (int i = 0; i < node->input_count; i++) {
        const nw_value *operand = node->inputs[i];
        const nw_node *transpose = nw_producer(operand, &nw_op_transpose);
        if (transpose && memcmp(transpose->attrs.transpose.perm, perm->of, sizeof perm->of) == 0)
            added -= copied_elements(operand, undo) / operand->readers;
        else if (is_laid_out(node, i))
            added += copied_elements(operand, undo);
    }
    return added;
}

static nw_value *sink_through_op(nw_graph *graph, const nw_node *node, bool may_cancel) {
    const nw_node *transpose = leading_transpose(node);
    if (!transpose)
        return NULL;
    int rank = node->output->type.shape.rank;
    nw_perm perm = nw_perm_of(transpose), undo = nw_perm_inverse(&perm, rank);

    /* With nothing to cancel, these stay on the axes that the model chose: most often the last. */
    bool minds_its_axes = node->op == &nw_op_softmax || node->op == &nw_op_norm;
    nw_attrs attrs = node->attrs;
    if ((!may_cancel && (minds_its_axes || added_copying(node, &perm, &undo) > 0.5)) ||
        !node->op->permute(&attrs, rank, perm.of))
        return NULL;

    nw_value **operands = nw_copy_operands(graph->job, node);
    for (int i = 0; i < node->input_count; i++)
        if (is_laid_out(node, i))
            operands[i] = nw_transpose_merged(graph, operands[i], &undo, true);
    nw_value *result = nw_graph_add_node(graph, node->op, operands, node->input_count, &attrs);
    return nw_transpose_merged(graph, result, &perm, false);
}

/* Orders the axes of a reshape by where the innermost piece of each lies in the source. An axis of
 * size one follows the axis before it. */
static nw_perm source_order(const nw_pieces *pieces, int rank) {
    int places[NW_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        places[axis] = axis > 0 ? places[axis - 1] : -1;
        for (int i = 0; i < pieces->sizes.rank; i++)
            if (pieces->axis[pieces->order.of[i]] == axis)
                places[axis] = pieces->order.of[i];
    }
    return nw_perm_sorting(places, rank);
}

/* Whether some axis of the reshape joins pieces that are not neighbours in the source. */
static bool shuffles(const nw_pieces *pieces) {
    const int *order = pieces->order.of;
    for (int i = 1; i < pieces->sizes.rank; i++)
        if (pieces->axis[order[i]] == pieces->axis[order[i - 1]] && order[i] != order[i - 1] + 1)
            return true;
    return false;
}

/* Where the reshape shuffles, that part of the transpose stays behind, and the rest goes on. */
static nw_value *sink_through_reshape(nw_graph *graph, const nw_node *node, bool may_cancel) {
    const nw_node *transpose = movable_transpose(node->inputs[0]);
    const nw_shape *shape = &node->output->type.shape;
    nw_pieces pieces;
    if (!transpose || !nw_match_pieces(transpose, shape, &pieces))
        return NULL;
    nw_perm undo = source_order(&pieces, shape->rank), perm = nw_perm_inverse(&undo, shape->rank);
    bool gains = shuffles(&pieces) ? may_cancel && !nw_perm_is_free(&undo, shape)
                                   : may_cancel || transpose->output->readers == 1;
    if (!gains)
        return NULL;
    return nw_transpose_merged(graph, nw_arrange_pieces(graph, &pieces, shape, &undo), &perm,
                               false);
}

static nw_value *sink_transpose(nw_graph *graph, const nw_node *node, void *transposed_later) {
    bool may_cancel = nw_is_marked(transposed_later, node);
    if (node->op == &nw_op_transpose) {
        if (!nw_producer(node->inputs[0], &nw_op_transpose))
            return NULL;
        nw_perm perm = nw_perm_of(node);
        return nw_transpose_merged(graph, node->inputs[0], &perm, node->attrs.transpose.pinned);
    }
    if (node->op == &nw_op_reshape)
        return sink_through_reshape(graph, node, may_cancel);
    return node->op->permute ? sink_through_op(graph, node, may_cancel) : NULL;
}

const nw_pass nw_pass_sink_transposes = {"sink_transposes", sink_transpose,
                                         nw_survey_transposed_later};
