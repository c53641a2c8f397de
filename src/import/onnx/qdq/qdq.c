/* Works back from each quantize op, and asks how its integers could be had without the floats. */
#include "import/onnx/qdq/qdq.h"

#include "graph/control.h"
#include "graph/rewrite.h"
#include "import/onnx/qdq/match.h"
#include "import/quantized.h"

#include <math.h>

/* How many nodes a search goes back. */
enum { DEEPEST_SEARCH = 16, DEEPEST_FORMULA = 6 };

static nw_value *quantize_constant(nw_graph *graph, nw_value *x, nw_integer_goal goal) {
    const nw_requantization *to = &goal.output;
    x = nw_linear(graph, &nw_op_quantize, x, nw_scalar(graph, NW_F32, goal.scale),
                  nw_scalar(graph, to->dtype, to->zero_point));
    return nw_with_scalar(graph, NW_FN_MIN, nw_with_scalar(graph, NW_FN_MAX, x, to->low), to->high);
}

static nw_value *unchanged(nw_graph *graph, const nw_value *x, nw_integer_goal goal) {
    const nw_requantization *to = &goal.output;
    nw_range limits = nw_integer_limits(to->dtype);
    nw_dequantized found;
    if (!nw_match_dequantized(graph, x, &found) || found.integers->type.dtype != to->dtype ||
        to->low != limits.begin || to->high != limits.end)
        return NULL;
    nw_quantization from = nw_shared_quantization(found.scales, found.zero_points);
    return from.scale == goal.scale && from.zero_point == to->zero_point ? found.integers : NULL;
}

/* x for each of the 256 bytes, if it is an elementwise function of the one tensor `*bytes`. */
static nw_value *tabulate(nw_graph *graph, nw_value *x, nw_value **bytes, int depth) {
    bool single = nw_shape_count(&x->type.shape) == 1;
    if (x->data)
        return single ? nw_reshape(graph, x, NW_SHAPE(1)) : NULL;
    nw_quantization from;
    nw_value *source = nw_match_bytes(graph, x, &from);
    if (source) {
        nw_dtype dtype = source->type.dtype;
        bool fixed = single && source->data;
        if (!fixed && *bytes && *bytes != source)
            return NULL;
        *bytes = fixed ? *bytes : source;
        source = fixed ? nw_reshape(graph, source, NW_SHAPE(1)) : nw_every_byte(graph, dtype);
        return nw_linear(graph, &nw_op_dequantize, source, nw_scalar(graph, NW_F32, from.scale),
                         nw_scalar(graph, dtype, from.zero_point));
    }
    const nw_node *map = nw_producer(x, &nw_op_map);
    nw_value *tables[NW_MAX_INPUTS];
    if (!map || depth == 0)
        return NULL;
    for (int i = 0; i < map->input_count; i++) {
        tables[i] = tabulate(graph, map->inputs[i], bytes, depth - 1);
        if (!tables[i])
            return NULL;
    }
    return nw_graph_add_node(graph, map->op, tables, map->input_count, &map->attrs);
}

static nw_value *by_lookup(nw_graph *graph, nw_value *x, nw_integer_goal goal) {
    nw_value *bytes = NULL, *table = tabulate(graph, x, &bytes, DEEPEST_FORMULA);
    if (!table)
        return NULL;
    table = quantize_constant(graph, table, goal);
    return nw_reshape(graph, bytes ? nw_lookup(graph, bytes, table) : table, x->type.shape);
}

static nw_value *by_arithmetic(nw_graph *graph, const nw_node *node, nw_integer_goal goal) {
    enum { HEADROOM = 20 };
    nw_function function = node->attrs.map.operation.function;
    if (node->op != &nw_op_map ||
        (function != NW_FN_ADD && function != NW_FN_SUBTRACT && function != NW_FN_MULTIPLY))
        return NULL;
    nw_quantization from[2];
    nw_value *a = nw_match_bytes(graph, node->inputs[0], &from[0]);
    nw_value *b = nw_match_bytes(graph, node->inputs[1], &from[1]);
    if (!a || !b || a->type.dtype != b->type.dtype)
        return NULL;
    nw_integer_arithmetic arithmetic = {{from[0].zero_point, from[1].zero_point},
                                        .output = goal.output};
    float multiplier = from[0].scale * from[1].scale / goal.scale;
    if (function != NW_FN_MULTIPLY) {
        double common = 2.0 * fmaxf(from[0].scale, from[1].scale);
        arithmetic.headroom = HEADROOM;
        for (int i = 0; i < 2; i++)
            arithmetic.operand_multipliers[i] =
                nw_multiplier_of(graph->job, from[i].scale / common);
        multiplier = (float)ldexp(common / goal.scale, -HEADROOM);
    }
    if (!nw_is_multiplier(multiplier))
        return NULL;
    arithmetic.multiplier = nw_multiplier_of(graph->job, multiplier);
    return nw_integer_binary(graph, a, b, (nw_integer_binary_attrs){function, arithmetic});
}

static nw_value *by_sum(nw_graph *graph, const nw_node *node, nw_integer_goal goal) {
    const nw_reduce_attrs *reduce = &node->attrs.reduce;
    if (node->op != &nw_op_reduce || (reduce->reduction != NW_SUM && reduce->reduction != NW_MEAN))
        return NULL;
    nw_quantization from;
    nw_value *x = nw_match_bytes(graph, node->inputs[0], &from);
    if (!x)
        return NULL;
    int terms = nw_lanes_of(&x->type.shape, reduce->axes).length;
    float multiplier =
        from.scale / (goal.scale * (float)(reduce->reduction == NW_MEAN ? terms : 1));
    if (terms > INT32_MAX / 255 || !nw_is_multiplier(multiplier))
        return NULL;
    return nw_integer_sum(graph, x,
                          (nw_integer_sum_attrs){reduce->axes, from.zero_point,
                                                 nw_multiplier_of(graph->job, multiplier),
                                                 goal.output});
}

/* Whether each element of the result is one of an operand. Quantizing keeps the order of numbers,
 * so it may as well come first. */
static bool only_picks(const nw_node *node) {
    const nw_op *op = node->op;
    const nw_attrs *attrs = &node->attrs;
    nw_function function = attrs->map.operation.function;
    return op->view || op == &nw_op_concat || op == &nw_op_pad || op == &nw_op_gather ||
           (op == &nw_op_pool && attrs->pool.reduction == NW_MAXIMUM) ||
           (op == &nw_op_resize && attrs->resize.mode == NW_RESIZE_NEAREST) ||
           (op == &nw_op_reduce &&
            (attrs->reduce.reduction == NW_MAXIMUM || attrs->reduce.reduction == NW_MINIMUM)) ||
           (op == &nw_op_map &&
            (function == NW_FN_MAX || function == NW_FN_MIN || function == NW_FN_SELECT));
}

static int32_t quantized_bound(nw_graph *graph, float bound, nw_integer_goal goal) {
    nw_tensor result =
        nw_constant_tensor(quantize_constant(graph, nw_scalar(graph, NW_F32, bound), goal));
    return (int32_t)nw_tensor_integer(&result, 0);
}

static nw_value *integers_of(nw_graph *graph, nw_value *x, nw_integer_goal goal, int depth);

static nw_value *by_picking(nw_graph *graph, const nw_node *node, nw_integer_goal goal, int depth) {
    nw_attrs attrs = node->attrs;
    if (node->op == &nw_op_map)
        attrs.map.dtype = goal.output.dtype;
    nw_value **operands = NW_NEW_ARRAY(graph->job, nw_value *, node->input_count);
    for (int i = 0; i < node->input_count; i++) {
        nw_value *operand = node->inputs[i];
        bool is_data = operand->type.dtype == NW_F32; /* Else indices or a condition. */
        operands[i] = is_data ? integers_of(graph, operand, goal, depth - 1) : operand;
        if (!operands[i])
            return NULL;
    }
    return nw_graph_add_node(graph, node->op, operands, node->input_count, &attrs);
}

static nw_value *integers_of(nw_graph *graph, nw_value *x, nw_integer_goal goal, int depth) {
    if (x->data)
        return quantize_constant(graph, x, goal);
    nw_value *y = unchanged(graph, x, goal);
    y = y ? y : by_lookup(graph, x, goal);
    const nw_node *node = x->producer;
    if (y || !node || x->readers > 1 || depth == 0) /* Other readers need the floats anyway. */
        return y;
    if (only_picks(node))
        return by_picking(graph, node, goal, depth);
    const nw_operation *clamp = &node->attrs.map.operation;
    if (node->op == &nw_op_map && clamp->function == NW_FN_CLAMP) {
        nw_integer_goal narrower = goal;
        narrower.output.low = quantized_bound(graph, clamp->alpha, goal);
        narrower.output.high = quantized_bound(graph, clamp->beta, goal);
        return integers_of(graph, node->inputs[0], narrower, depth - 1);
    }
    if (nw_dtypes[goal.output.dtype].size != 1)
        return NULL;
    y = nw_quantized_product_of(graph, node, goal);
    y = y ? y : by_arithmetic(graph, node, goal);
    return y ? y : by_sum(graph, node, goal);
}

static nw_quantization quantization_of(const nw_node *linear) {
    return nw_shared_quantization(linear->inputs[NW_SCALES], linear->inputs[NW_ZERO_POINTS]);
}

static nw_value *replace_quantize(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    if (node->op != &nw_op_quantize || quantization_of(node).scale == 0)
        return NULL;
    nw_dtype dtype = node->output->type.dtype;
    nw_quantization to = quantization_of(node);
    nw_range limits = nw_integer_limits(dtype);
    nw_integer_goal goal = {to.scale,
                            {dtype, NW_ROUND_AS_FLOAT, to.zero_point, limits.begin, limits.end}};
    return integers_of(graph, node->inputs[0], goal, DEEPEST_SEARCH);
}

static nw_value *replace_product(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    return nw_scaled_product_of(graph, node);
}

/* Lets the constants go that found no integer op, and folds what follows them. */
static nw_value *release(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    if (node->op == &nw_op_withhold)
        return node->inputs[0];
    bool constant = !nw_is_control(node);
    for (int i = 0; i < node->input_count; i++)
        constant &= !node->inputs[i] || node->inputs[i]->data;
    if (!constant)
        return NULL;
    nw_value *folded =
        nw_graph_add_node(graph, node->op, node->inputs, node->input_count, &node->attrs);
    return folded->data ? folded : NULL;
}

/* The value whose integers these are. */
static const nw_value *before_moves(const nw_value *value) {
    while (value->producer && (value->producer->op->view || value->producer->op == &nw_op_pool))
        value = value->producer->inputs[0];
    return value;
}

/* An input has a quantization if all that dequantize it agree. */
static nw_quantization input_quantization(const nw_graph *graph, const nw_value *input) {
    nw_quantization agreed = {0};
    if (nw_dtypes[input->type.dtype].kind == NW_REAL)
        return agreed;
    NW_FOR_EACH_NODE (node, graph) {
        if (node->op != &nw_op_dequantize || before_moves(node->inputs[0]) != input)
            continue;
        nw_quantization own = quantization_of(node);
        if (own.scale == 0 || (agreed.scale > 0 &&
                               (agreed.scale != own.scale || agreed.zero_point != own.zero_point)))
            return (nw_quantization){0};
        agreed = own;
    }
    return agreed;
}

void nw_onnx_find_integer_ops(nw_graph *graph) {
    nw_remove_dead_nodes(graph);
    NW_FOR_EACH (input, graph->inputs)
        input->quantization = input_quantization(graph, input->value);
    NW_FOR_EACH (output, graph->outputs) {
        const nw_node *quantize = nw_producer(before_moves(output->value), &nw_op_quantize);
        if (quantize && quantization_of(quantize).scale > 0)
            output->quantization = quantization_of(quantize);
    }
    nw_rewrite(graph, replace_quantize, NULL);
    nw_rewrite(graph, replace_product, NULL);
    nw_rewrite(graph, release, NULL);
}
