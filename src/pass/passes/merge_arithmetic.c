/* Any run of constant scales and shifts becomes a multiply and then an add, less whichever of the
 * two does nothing. Each rewrite removes a node, or moves a shift behind a scale. */
#include "pass/affine.h"
#include "pass/passes.h"
#include "pass/survey.h"

static bool scales(const nw_affine *affine) {
    return affine->scale && !nw_is_all(affine->scale, 1);
}

static bool shifts(const nw_affine *affine) {
    return affine->shift && !nw_is_all(affine->shift, 0);
}

static nw_value *build(nw_graph *graph, const nw_affine *affine) {
    nw_value *x = affine->x;
    if (scales(affine) && shifts(affine) && nw_is_all(affine->scale, -1))
        return nw_binary(graph, NW_FN_SUBTRACT, affine->shift, x);
    if (scales(affine))
        x = nw_binary(graph, NW_FN_MULTIPLY, x, affine->scale);
    return shifts(affine) ? nw_binary(graph, NW_FN_ADD, x, affine->shift) : x;
}

static nw_value *merge_arithmetic(nw_graph *graph, const nw_node *node, void *fragile) {
    nw_affine first, second, both;
    if (!nw_match_affine(graph, node, &second))
        return NULL;
    if (!scales(&second) && !shifts(&second))
        return second.x;
    if (nw_is_marked(fragile, node) ||
        !nw_match_affine(graph, nw_sole_producer(second.x, &nw_op_map), &first))
        return NULL;
    bool is_in_order = !first.shift && !second.scale;
    if (is_in_order || !nw_affine_compose(graph, &first, &second, &both))
        return NULL;

    /* Joining the scale before the pair now spares a round for each link of a long run. */
    nw_affine earlier, all;
    if (both.scale && nw_match_affine(graph, nw_sole_producer(first.x, &nw_op_map), &earlier) &&
        nw_affine_compose(graph, &earlier, &both, &all))
        return build(graph, &all);
    return build(graph, &both);
}

const nw_pass nw_pass_merge_arithmetic = {"merge_arithmetic", merge_arithmetic, nw_survey_fragile};
