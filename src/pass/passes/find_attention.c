/* softmax(queries @ keys * scale + mask) @ values, with the scale on the scores or the operands.
 *
 * The mask must come after the scale, as it does in the op. A huge mask then swallows the scores
 * of a wholly masked row just as it did. */
#include "pass/affine.h"
#include "pass/formula.h"
#include "pass/match.h"
#include "pass/passes.h"
#include "pass/product.h"

#include <math.h>

/* Takes scalar factors off a value, into the scale. */
static nw_value *unscaled(nw_value *value, double *scale) {
    nw_line line = nw_line_of(value);
    if (line.offset != 0 || fabs(*scale * line.slope) > NW_MAX_SCALE ||
        fabs(*scale * line.slope) < 1 / NW_MAX_SCALE)
        return value;
    *scale *= line.slope;
    return line.base;
}

/* Constant operands make it a dense layer, whose weights are better packed once. */
static bool is_bare_matmul(const nw_node *node) {
    nw_product_parts product;
    return nw_match_product(node, &product) && product.op == &nw_op_matmul &&
           !product.operands[NW_WEIGHTS]->data && !product.operands[NW_BIAS] &&
           !product.operands[NW_RESIDUAL] && product.activation.function == NW_FN_IDENTITY;
}

static const nw_node *sole_map(const nw_value *value, nw_function function) {
    const nw_node *map = nw_sole_producer(value, &nw_op_map);
    return map && map->attrs.map.operation.function == function ? map : NULL;
}

/* The x of where(x != x, 0, x), if nothing else reads it. PyTorch guards masked rows so. */
static nw_value *guarded_against_nan(const nw_value *value) {
    const nw_node *select = sole_map(value, NW_FN_SELECT);
    const nw_node *negation = select ? sole_map(select->inputs[2], NW_FN_NOT) : NULL;
    const nw_node *equal = negation ? sole_map(negation->inputs[0], NW_FN_EQUAL) : NULL;
    double fill;
    if (!equal || !nw_match_scalar(select->inputs[0], &fill) || fill != 0)
        return NULL;
    nw_value *x = select->inputs[1];
    bool only_guarded = equal->inputs[0] == x && equal->inputs[1] == x && x->readers == 3;
    return only_guarded && nw_same_shape(x, value) ? x : NULL;
}

static nw_value *build_attention(nw_graph *graph, nw_value *scores, nw_value *mask,
                                 nw_value *values, bool drops_nans) {
    double scale = 1;
    const nw_node *matmul = nw_sole_producer(unscaled(scores, &scale), &nw_op_matmul);
    if (!is_bare_matmul(matmul))
        return NULL;
    nw_value *queries = unscaled(matmul->inputs[NW_DATA], &scale);
    nw_value *keys = unscaled(matmul->inputs[NW_WEIGHTS], &scale);
    return nw_attention(graph, queries, keys, values, mask,
                        (nw_attention_attrs){(float)scale, drops_nans});
}

static nw_value *find_attention(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    if (!is_bare_matmul(node))
        return NULL;
    const nw_value *guarded = guarded_against_nan(node->inputs[NW_DATA]);
    const nw_node *softmax = guarded ? nw_producer(guarded, &nw_op_softmax)
                                     : nw_sole_producer(node->inputs[NW_DATA], &nw_op_softmax);
    if (!softmax || softmax->attrs.softmax.logarithm ||
        softmax->attrs.softmax.axes.first != softmax->output->type.shape.rank - 1)
        return NULL;

    nw_value *logits = softmax->inputs[0], *values = node->inputs[NW_WEIGHTS];
    const nw_node *add = nw_sole_producer(logits, &nw_op_map);
    if (!nw_applies(add, NW_FN_ADD))
        return build_attention(graph, logits, NULL, values, guarded);
    nw_value *attention = NULL;
    for (int side = 0; side < 2 && !attention; side++)
        if (nw_same_shape(add->inputs[side], logits))
            attention =
                build_attention(graph, add->inputs[side], add->inputs[1 - side], values, guarded);
    return attention;
}

const nw_pass nw_pass_find_attention = {"find_attention", find_attention, NULL};
