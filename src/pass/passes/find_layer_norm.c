/* Layer norm, with deviation = sqrt(mean((x - mean(x))^2) + epsilon), in two spellings:
 *
 *     (x - mean(x)) / deviation                                   as PyTorch has it
 *     x * gain - mean(x) * gain, where gain = scale / deviation   as TensorFlow has it
 *
 * Other factors and terms stay behind the norm, and fold into it later. */
#include "pass/formula.h"
#include "pass/match.h"
#include "pass/passes.h"
#include "pass/survey.h"

#include <string.h>

typedef struct {
    nw_value *x, *mean, *centred;
    nw_norm_attrs attrs;
} moments;

/* The reduction, if the line is a mean and an offset. The mean may be a sum over the count. */
static const nw_node *match_mean(const nw_line *line, const nw_value *whole) {
    const nw_node *reduce = nw_producer(line->base, &nw_op_reduce);
    if (!reduce || (line->base != whole && line->base->readers != 1))
        return NULL;
    double count = (double)nw_element_count(reduce->inputs[0]) / nw_element_count(reduce->output);
    nw_reduction reduction = reduce->attrs.reduce.reduction;
    bool averages = (reduction == NW_MEAN && line->slope == 1) ||
                    (reduction == NW_SUM && nw_is_about(line->slope * count, 1));
    return averages ? reduce : NULL;
}

static bool match_deviation(const nw_value *deviation, moments *found) {
    const nw_node *root = nw_sole_producer(deviation, &nw_op_map);
    if (!nw_applies(root, NW_FN_SQRT) || root->inputs[0]->readers != 1)
        return false;
    nw_line padded = nw_line_of(root->inputs[0]);
    const nw_node *variance = match_mean(&padded, root->inputs[0]);
    if (!variance || padded.offset < 0)
        return false;
    const nw_node *square = nw_sole_producer(variance->inputs[0], &nw_op_map);
    if (!nw_applies(square, NW_FN_MULTIPLY) || square->inputs[0] != square->inputs[1])
        return false;

    const nw_node *centre = square->inputs[0]->producer;
    if (!nw_applies(centre, NW_FN_SUBTRACT))
        return false;
    *found = (moments){centre->inputs[0],
                       centre->inputs[1],
                       centre->output,
                       {variance->attrs.reduce.axes, (float)padded.offset}};
    nw_line line = nw_line_of_root(found->mean);
    const nw_node *mean = match_mean(&line, found->mean);
    return mean && line.offset == 0 && mean->inputs[0] == found->x &&
           memcmp(&mean->attrs.reduce.axes, &found->attrs.axes, sizeof(nw_axes)) == 0;
}

/* Takes the division by a deviation out of a product. */
static bool remove_deviation(nw_parts *factors, moments *found) {
    for (int i = 0; i < factors->count; i++)
        if (factors->parts[i].inverse && match_deviation(factors->parts[i].value, found))
            return nw_parts_remove(factors, factors->parts[i]);
    return false;
}

static nw_value *build_norm(nw_graph *graph, const moments *found, const nw_parts *factors) {
    return nw_apply_factors(graph, nw_norm(graph, found->x, NULL, NULL, found->attrs), factors);
}

/* The counts of readers show that nothing outside the pattern needs its values. */
static nw_value *replace_quotient(nw_graph *graph, nw_parts factors) {
    moments found;
    if (!remove_deviation(&factors, &found) || found.mean->readers != 1 ||
        found.centred->readers != 3 || !nw_parts_remove(&factors, (nw_part){found.centred, false}))
        return NULL;
    return build_norm(graph, &found, &factors);
}

/* Takes the term sign * a * b out of a sum. */
static bool remove_term(nw_parts *terms, int sign, nw_value *a, nw_value *b) {
    for (int i = 0; i < terms->count; i++) {
        nw_part term = terms->parts[i];
        nw_parts factors = nw_factors(term.value);
        if (term.value->readers == 1 && factors.count == 2 &&
            factors.coefficient == (term.inverse ? -sign : sign) &&
            nw_parts_remove(&factors, (nw_part){a, false}) &&
            nw_parts_remove(&factors, (nw_part){b, false}))
            return nw_parts_remove(terms, term);
    }
    return false;
}

static nw_value *replace_difference(nw_graph *graph, nw_parts terms, nw_value *gain) {
    nw_parts factors = nw_factors(gain);
    moments found;
    if (gain->readers != 2 || !remove_deviation(&factors, &found) || found.mean->readers != 2 ||
        found.centred->readers != 2 || !remove_term(&terms, 1, found.x, gain) ||
        !remove_term(&terms, -1, found.mean, gain))
        return NULL;
    return nw_apply_terms(graph, build_norm(graph, &found, &factors), &terms);
}

static nw_value *find_layer_norm(nw_graph *graph, const nw_node *node, void *fragile) {
    if (!nw_is_float_map(node) || nw_is_marked(fragile, node))
        return NULL;
    nw_parts terms = nw_terms(node->output);
    if (terms.count == 1)
        return replace_quotient(graph, nw_factors(node->output));

    nw_value *norm = NULL;
    for (int i = 0; i < terms.count; i++) {
        nw_parts factors = nw_factors(terms.parts[i].value);
        for (int j = 0; j < factors.count && !norm; j++)
            norm = replace_difference(graph, terms, factors.parts[j].value);
    }
    return norm;
}

const nw_pass nw_pass_find_layer_norm = {"find_layer_norm", find_layer_norm, nw_survey_fragile};
