/* Small constant powers become multiplies, a square root or a division. */
#include "pass/match.h"
#include "pass/passes.h"
#include "pass/survey.h"

#include <math.h>

static nw_value *positive_power(nw_graph *graph, nw_value *x, double exponent) {
    if (exponent == 0.5)
        return nw_unary(graph, NW_FN_SQRT, x);
    if (exponent != 1 && exponent != 2 && exponent != 3 && exponent != 4)
        return NULL;
    nw_value *power = x;
    for (int i = 1; i < (int)exponent; i++)
        power = nw_binary(graph, NW_FN_MULTIPLY, power, x);
    return power;
}

static nw_value *spell_out_power(nw_graph *graph, const nw_node *node, void *fragile) {
    double exponent;
    if (!nw_applies(node, NW_FN_POWER) || nw_is_marked(fragile, node) ||
        !nw_match_scalar(node->inputs[1], &exponent))
        return NULL;

    /* Below -1, the power could overflow where its inverse does not yet vanish. */
    nw_value *power =
        exponent >= -1 ? positive_power(graph, node->inputs[0], fabs(exponent)) : NULL;
    if (power && exponent < 0)
        return nw_binary(graph, NW_FN_DIVIDE, nw_scalar(graph, NW_F32, 1), power);
    return power;
}

const nw_pass nw_pass_small_powers = {"small_powers", spell_out_power, nw_survey_fragile};
