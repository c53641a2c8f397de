/* A clamp between scalar arithmetic, such as clamp(x + 3, 0, 6) / 6, whose results span [0, 1]. */
#include "pass/affine.h"
#include "pass/formula.h"
#include "pass/match.h"
#include "pass/passes.h"
#include "pass/survey.h"

#include <math.h>

static nw_value *find_hard_sigmoid(nw_graph *graph, const nw_node *node, void *fragile) {
    if (!nw_is_float_map(node) || nw_is_marked(fragile, node))
        return NULL;
    nw_line after = nw_line_of_root(node->output);
    const nw_node *clamp =
        after.base == node->output ? node : nw_sole_producer(after.base, &nw_op_map);
    if (!nw_applies(clamp, NW_FN_CLAMP))
        return NULL;

    const nw_operation *bounds = &clamp->attrs.map.operation;
    if (after.slope <= 0 || !nw_is_about(-after.slope * bounds->alpha, after.offset) ||
        !nw_is_about(after.slope * bounds->beta + after.offset, 1) || fabs(after.offset) > 1)
        return NULL;

    nw_line before = nw_line_of(clamp->inputs[0]);
    double offset = after.slope * before.offset + after.offset;
    bool is_plain_clamp = clamp == node && before.base == clamp->inputs[0];
    if (is_plain_clamp || fabs(offset) > NW_MAX_SHIFT)
        return NULL;
    nw_operation operation = {NW_FN_HARD_SIGMOID, (float)(after.slope * before.slope),
                              (float)offset};
    return nw_map(graph, operation, &before.base);
}

const nw_pass nw_pass_find_hard_sigmoid = {"find_hard_sigmoid", find_hard_sigmoid,
                                           nw_survey_fragile};
