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
    nw_product product;
    return nw_match_product(node, &product) && product.op == &nw_op_matmul &&
           !product.operands[NW_WEIGHTS]->data && !product.operands[NW_BIAS] &&
           !product.operands[NW_RESIDUAL] && product.activation.function == NW_FN_IDENTITY;
}

static nw_value *build_attention(nw_graph *graph, nw_value *scores, nw_value *mask,
                                 nw_value *values) {
    double scale = 1;
    const nw_node *matmul = nw_sole_producer(unscaled(scores, &scale), &nw_op_matmul);
    if (!is_bare_matmul(matmul))
        return NULL;
    nw_value *queries = unscaled(matmul->inputs[NW_DATA], &scale);
    nw_value *keys = unscaled(matmul->inputs[NW_WEIGHTS], &scale);
    return nw_attention(graph, queries, keys, values, mask, (float)scale);
}

static nw_value *find_attention(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    const nw_node *softmax =
        is_bare_matmul(node) ? nw_sole_producer(node->inputs[NW_DATA], &nw_op_softmax) : NULL;
    if (!softmax || softmax->attrs.softmax.logarithm ||
        softmax->attrs.softmax.axes.first != softmax->output->type.shape.rank - 1)
        return NULL;

    nw_value *logits = softmax->inputs[0], *values = node->inputs[NW_WEIGHTS];
    const nw_node *add = nw_sole_producer(logits, &nw_op_map);
    if (!nw_applies(add, NW_FN_ADD))
        return build_attention(graph, logits, NULL, values);
    nw_value *attention = NULL;
    for (int side = 0; side < 2 && !attention; side++)
        if (nw_same_shape(add->inputs[side], logits))
            attention = build_attention(graph, add->inputs[side], add->inputs[1 - side], values);
    return attention;
}

const nw_pass nw_pass_find_attention = {"find_attention", find_attention, NULL};
