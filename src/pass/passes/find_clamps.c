/* Max, min and PReLU with a scalar become functions of one operand, which a product can apply. A
 * clamp of a clamp is one. */
#include "pass/match.h"
#include "pass/passes.h"

#include <math.h>

static bool match_clamp(const nw_node *node, nw_value **x, nw_operation *clamp) {
    if (nw_applies(node, NW_FN_CLAMP)) {
        *x = node->inputs[0];
        *clamp = node->attrs.map.operation;
        return clamp->alpha <= clamp->beta;
    }
    bool is_max = nw_applies(node, NW_FN_MAX);
    if (!is_max && !nw_applies(node, NW_FN_MIN))
        return false;
    int side = node->inputs[0]->data ? 0 : 1;
    double bound;
    if (!nw_match_scalar(node->inputs[side], &bound) || isnan(bound))
        return false;
    *x = node->inputs[1 - side];
    *clamp = is_max ? (nw_operation){NW_FN_CLAMP, (float)bound, INFINITY}
                    : (nw_operation){NW_FN_CLAMP, -INFINITY, (float)bound};
    return true;
}

static float clamped(float number, const nw_operation *clamp) {
    return fminf(fmaxf(number, clamp->alpha), clamp->beta);
}

static nw_value *find_clamp(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    double slope;
    if (nw_applies(node, NW_FN_PRELU) && nw_match_scalar(node->inputs[1], &slope))
        return nw_map(graph, (nw_operation){NW_FN_LEAKY_RELU, (float)slope, 0}, node->inputs);

    nw_value *x, *source;
    nw_operation outer, inner;
    if (!match_clamp(node, &x, &outer))
        return NULL;
    if (match_clamp(nw_sole_producer(x, &nw_op_map), &source, &inner)) {
        nw_operation both = {NW_FN_CLAMP, clamped(inner.alpha, &outer),
                             clamped(inner.beta, &outer)};
        return nw_map(graph, both, &source);
    }
    return nw_applies(node, NW_FN_CLAMP) ? NULL : nw_map(graph, outer, &x);
}

const nw_pass nw_pass_find_clamps = {"find_clamps", find_clamp, NULL};
