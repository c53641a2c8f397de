/* GELU, SiLU and hard-swish: x times a gate, which is a function of a polynomial in x. */
#include "pass/formula.h"
#include "pass/match.h"
#include "pass/passes.h"
#include "pass/survey.h"

#include <math.h>

#define ROOT_OF_HALF 0.7071067811865476
#define ROOT_OF_TWO_OVER_PI 0.7978845608028654
#define GELU_CUBIC (0.044715 * ROOT_OF_TWO_OVER_PI)

/* gain * (function(argument) + offset), or gain over the same sum. */
typedef struct {
    nw_function function;
    nw_polynomial argument;
    double offset, gain;
    bool divides;
} gate;

static const struct {
    nw_function unit;
    gate gate;
} units[] = {
    {NW_FN_GELU, {NW_FN_ERF, {{0, ROOT_OF_HALF}}, 1, 0.5, false}},
    {NW_FN_GELU_TANH, {NW_FN_TANH, {{0, ROOT_OF_TWO_OVER_PI, 0, GELU_CUBIC}}, 1, 0.5, false}},
    {NW_FN_SILU, {NW_FN_SIGMOID, {{0, 1}}, 0, 1, false}},
    {NW_FN_SILU, {NW_FN_EXP, {{0, -1}}, 1, 1, true}},
    {NW_FN_HARD_SWISH, {NW_FN_CLAMP, {{0.5, 1.0 / 6}}, 0, 1, false}}, /* To [0, 1]. */
};

static void scale_and_shift(nw_polynomial *polynomial, double scale, double shift) {
    for (int i = 0; i <= NW_MAX_DEGREE; i++)
        polynomial->of[i] *= scale;
    polynomial->of[0] += shift;
}

static bool match_gate(nw_part factor, const nw_value *x, gate *found) {
    nw_line line = nw_line_of(factor.value);
    const nw_node *node = nw_sole_producer(line.base, &nw_op_map);
    if (factor.value->readers != 1 || !nw_is_activation(node) ||
        !nw_match_polynomial(node->inputs[0], x, &found->argument))
        return false;

    /* Any clamp, and a hard sigmoid, can be written with the clamp to [0, 1]. */
    nw_operation operation = node->attrs.map.operation;
    found->function = operation.function;
    if (operation.function == NW_FN_HARD_SIGMOID) {
        found->function = NW_FN_CLAMP;
        scale_and_shift(&found->argument, operation.alpha, operation.beta);
    } else if (operation.function == NW_FN_CLAMP) {
        double width = (double)operation.beta - operation.alpha;
        if (!isfinite(width) || width <= 0)
            return false;
        scale_and_shift(&found->argument, 1 / width, -operation.alpha / width);
        line.offset += line.slope * operation.alpha;
        line.slope *= width;
    }
    found->offset = line.offset / line.slope;
    found->gain = factor.inverse ? 1 / line.slope : line.slope;
    found->divides = factor.inverse;
    return true;
}

static bool same_gate(const gate *found, const gate *known) {
    for (int i = 0; i <= NW_MAX_DEGREE; i++)
        if (!nw_is_about(found->argument.of[i], known->argument.of[i]))
            return false;
    return found->function == known->function && found->divides == known->divides &&
           nw_is_about(found->offset, known->offset) && nw_is_about(found->gain, known->gain);
}

static nw_value *replace_pair(nw_graph *graph, nw_parts factors, nw_part x, nw_part gating) {
    gate found;
    if (x.inverse || !match_gate(gating, x.value, &found))
        return NULL;
    found.gain *= factors.coefficient;
    for (int i = 0; i < NW_COUNT_OF(units); i++) {
        if (same_gate(&found, &units[i].gate)) {
            nw_parts_remove(&factors, x);
            nw_parts_remove(&factors, gating);
            factors.coefficient = 1;
            return nw_apply_factors(graph, nw_unary(graph, units[i].unit, x.value), &factors);
        }
    }
    return NULL;
}

static nw_value *find_gated_unit(nw_graph *graph, const nw_node *node, void *fragile) {
    if (nw_is_marked(fragile, node))
        return NULL;
    nw_parts factors = nw_factors(node->output);
    nw_value *unit = NULL;
    for (int i = 0; i < factors.count; i++)
        for (int j = 0; j < factors.count && !unit; j++)
            if (i != j)
                unit = replace_pair(graph, factors, factors.parts[i], factors.parts[j]);
    return unit;
}

const nw_pass nw_pass_find_gated_units = {"find_gated_units", find_gated_unit, nw_survey_fragile};
