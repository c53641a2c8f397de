/* The elementwise ops: map, which is one function, and chain, which is several. */
#include "kernel/generic/map.h"
#include "graph/ops/common.h"

enum {
    REALS = 1 << NW_REAL,
    NUMBERS = REALS | 1 << NW_SIGNED | 1 << NW_UNSIGNED,
    INTEGERS = 1 << NW_SIGNED | 1 << NW_UNSIGNED,
    BITS = 1 << NW_SIGNED | 1 << NW_UNSIGNED | 1 << NW_LOGICAL,
    ANYTHING = NUMBERS | BITS
};

const nw_function_info nw_functions[] = {
    [NW_FN_IDENTITY] = {"cast", 1, ANYTHING, .vectorized = true},
    [NW_FN_NEGATE] = {"negate", 1, NUMBERS, .vectorized = true},
    [NW_FN_ABS] = {"abs", 1, NUMBERS, .vectorized = true},
    [NW_FN_SIGN] = {"sign", 1, NUMBERS, .vectorized = false},
    [NW_FN_FLOOR] = {"floor", 1, NUMBERS, .vectorized = false},
    [NW_FN_CEIL] = {"ceil", 1, NUMBERS, .vectorized = false},
    [NW_FN_ROUND] = {"round", 1, NUMBERS, .vectorized = false},
    [NW_FN_SQRT] = {"sqrt", 1, REALS, .vectorized = true},
    [NW_FN_EXP] = {"exp", 1, REALS, .vectorized = true},
    [NW_FN_LOG] = {"log", 1, REALS, .vectorized = false},
    [NW_FN_SIN] = {"sin", 1, REALS, .vectorized = false},
    [NW_FN_COS] = {"cos", 1, REALS, .vectorized = false},
    [NW_FN_TAN] = {"tan", 1, REALS, .vectorized = false},
    [NW_FN_ASIN] = {"asin", 1, REALS, .vectorized = false},
    [NW_FN_ACOS] = {"acos", 1, REALS, .vectorized = false},
    [NW_FN_ATAN] = {"atan", 1, REALS, .vectorized = false},
    [NW_FN_SINH] = {"sinh", 1, REALS, .vectorized = false},
    [NW_FN_COSH] = {"cosh", 1, REALS, .vectorized = false},
    [NW_FN_ASINH] = {"asinh", 1, REALS, .vectorized = false},
    [NW_FN_ACOSH] = {"acosh", 1, REALS, .vectorized = false},
    [NW_FN_ATANH] = {"atanh", 1, REALS, .vectorized = false},
    [NW_FN_TANH] = {"tanh", 1, REALS, .vectorized = true},
    [NW_FN_ERF] = {"erf", 1, REALS, .vectorized = true},
    [NW_FN_SIGMOID] = {"sigmoid", 1, REALS, .vectorized = true},
    [NW_FN_SOFTPLUS] = {"softplus", 1, REALS, .vectorized = true},
    [NW_FN_CLAMP] = {"clamp", 1, NUMBERS, .vectorized = true},
    [NW_FN_LEAKY_RELU] = {"leaky_relu", 1, REALS, .vectorized = true},
    [NW_FN_ELU] = {"elu", 1, REALS, .vectorized = true},
    [NW_FN_HARD_SIGMOID] = {"hard_sigmoid", 1, REALS, .vectorized = true},
    [NW_FN_HARD_SWISH] = {"hard_swish", 1, REALS, .vectorized = true},
    [NW_FN_SILU] = {"silu", 1, REALS, .vectorized = true},
    [NW_FN_GELU] = {"gelu", 1, REALS, .vectorized = true},
    [NW_FN_GELU_TANH] = {"gelu_tanh", 1, REALS, .vectorized = true},
    [NW_FN_NOT] = {"not", 1, BITS, .vectorized = false},
    [NW_FN_BIT_LENGTH] = {"bit_length", 1, INTEGERS, .vectorized = false},
    [NW_FN_ADD] = {"add", 2, NUMBERS, .vectorized = true},
    [NW_FN_SUBTRACT] = {"subtract", 2, NUMBERS, .vectorized = true},
    [NW_FN_MULTIPLY] = {"multiply", 2, NUMBERS, .vectorized = true},
    [NW_FN_DIVIDE] = {"divide", 2, NUMBERS, .vectorized = true},
    [NW_FN_REMAINDER] = {"remainder", 2, NUMBERS, .vectorized = false},
    [NW_FN_MODULO] = {"modulo", 2, NUMBERS, .vectorized = false},
    [NW_FN_POWER] = {"power", 2, NUMBERS, .vectorized = false},
    [NW_FN_MAX] = {"max", 2, ANYTHING, .vectorized = true},
    [NW_FN_MIN] = {"min", 2, ANYTHING, .vectorized = true},
    [NW_FN_PRELU] = {"prelu", 2, NUMBERS, .vectorized = true},
    [NW_FN_AND] = {"and", 2, BITS, .vectorized = false},
    [NW_FN_OR] = {"or", 2, BITS, .vectorized = false},
    [NW_FN_XOR] = {"xor", 2, BITS, .vectorized = false},
    [NW_FN_EQUAL] = {"equal", 2, ANYTHING, .compares = true},
    [NW_FN_LESS] = {"less", 2, NUMBERS, .compares = true},
    [NW_FN_LESS_EQUAL] = {"less_equal", 2, NUMBERS, .compares = true},
    [NW_FN_SHIFT_LEFT] = {"shift_left", 2, INTEGERS, .vectorized = false},
    [NW_FN_SHIFT_RIGHT] = {"shift_right", 2, INTEGERS, .vectorized = false},
    [NW_FN_ROUNDING_SHIFT] = {"rounding_shift", 2, 1 << NW_SIGNED, .vectorized = false},
    [NW_FN_HIGH_MULTIPLY] = {"high_multiply", 2, 1 << NW_SIGNED, .vectorized = false},
    [NW_FN_RESCALE] = {"rescale", 3, 1 << NW_SIGNED, .vectorized = false},
    [NW_FN_MULTIPLY_ADD] = {"multiply_add", 3, NUMBERS, .vectorized = true},
    [NW_FN_SELECT] = {"select", 3, ANYTHING, .vectorized = false},
};

static nw_shape broadcast_shape(nw_job *job, nw_value *const *operands, int count) {
    nw_shape shape = {0};
    for (int i = 0; i < count; i++)
        shape = nw_shape_broadcast(job, &shape, &operands[i]->type.shape);
    return shape;
}

nw_value *nw_add_elementwise(nw_graph *graph, const nw_op *op, nw_value *const *operands, int count,
                             const void *attrs) {
    int rank = 0;
    for (int i = 0; i < count; i++)
        rank = nw_max(rank, operands[i]->type.shape.rank);
    nw_value *raised[NW_MAX_INPUTS];
    for (int i = 0; i < count; i++)
        raised[i] = nw_raise(graph, operands[i], rank);
    return nw_graph_add_node(graph, op, raised, count, attrs);
}

static nw_type infer_map(nw_job *job, const nw_node *node) {
    nw_function function = node->attrs.map.operation.function;
    const nw_dtype_info *dtype = &nw_dtypes[node->inputs[0]->type.dtype];
    if (!(nw_functions[function].kinds & 1 << dtype->kind))
        nw_fail(job, "%s is not defined on %s", nw_functions[function].name, dtype->name);
    for (int i = 1; i < node->input_count; i++) {
        if (function != NW_FN_SELECT || i == 1)
            nw_check_same_dtype(job, node->inputs[0], node->inputs[i]);
        else if (node->inputs[i]->type.dtype != NW_BOOL)
            nw_fail(job, "its condition is not bool; cast it");
    }
    return (nw_type){node->attrs.map.dtype, broadcast_shape(job, node->inputs, node->input_count)};
}

static void describe_map(nw_text *text, const nw_node *node) {
    nw_describe_operation(text, &node->attrs.map.operation);
}

static nw_launch reference_map(nw_job *job, const nw_node *node) {
    nw_map_params params = {.operation = node->attrs.map.operation, .dtype = node->attrs.map.dtype};
    for (int i = 0; i < node->input_count; i++)
        params.operand_dtypes[i] = node->inputs[i]->type.dtype;
    params.loops = nw_operand_loops(node, &node->output->type.shape, params.strides);
    bool is_real = nw_is_real(params.operand_dtypes[0]) || nw_is_real(params.dtype);
    return nw_launch_new(job, is_real ? NW_KERNEL_MAP : NW_KERNEL_MAP_INTEGER, &params,
                         nw_loops_turns(&params.loops, params.loops.rank - 1));
}

const nw_op nw_op_map = {
    .name = "map",
    .attrs_size = sizeof(nw_map_attrs),
    .infer = infer_map,
    .describe = describe_map,
    .permute = nw_permute_nothing,
    .reference = reference_map,
    .in_place = ~0U,
};

nw_value *nw_map(nw_graph *graph, nw_operation operation, nw_value *const *operands) {
    const nw_function_info *function = &nw_functions[operation.function];
    nw_map_attrs attrs = {operation, function->compares ? NW_BOOL : operands[0]->type.dtype};
    return nw_add_elementwise(graph, &nw_op_map, operands, function->arity, &attrs);
}

nw_value *nw_unary(nw_graph *graph, nw_function function, nw_value *x) {
    return nw_map(graph, (nw_operation){.function = function}, &x);
}

nw_value *nw_binary(nw_graph *graph, nw_function function, nw_value *a, nw_value *b) {
    return nw_map(graph, (nw_operation){.function = function}, (nw_value *[]){a, b});
}

nw_value *nw_with_scalar(nw_graph *graph, nw_function function, nw_value *a, double b) {
    return nw_binary(graph, function, a, nw_scalar(graph, a->type.dtype, b));
}

nw_value *nw_select(nw_graph *graph, nw_value *condition, nw_value *then, nw_value *otherwise) {
    return nw_map(graph, (nw_operation){.function = NW_FN_SELECT},
                  (nw_value *[]){then, otherwise, condition});
}

nw_value *nw_cast(nw_graph *graph, nw_value *x, nw_dtype dtype) {
    nw_map_attrs attrs = {.dtype = dtype};
    return x->type.dtype == dtype ? x : nw_graph_add_node(graph, &nw_op_map, &x, 1, &attrs);
}

static nw_type infer_chain(nw_job *job, const nw_node *node) {
    return (nw_type){NW_F32, broadcast_shape(job, node->inputs, node->input_count)};
}

/* Inputs print as x0, x1... and results as t0, t1... */
static void describe_chain(nw_text *text, const nw_node *node) {
    const nw_expression *expression = &node->attrs.chain;
    for (const nw_instruction *at = expression->code; at < expression->code + expression->count;
         at++) {
        nw_describe_operation(text, &at->operation);
        for (int i = 0; i < nw_functions[at->operation.function].arity; i++) {
            bool is_input = at->operands[i] < NW_MAX_INPUTS;
            nw_text_print(text, "%c%c%d", i > 0 ? ',' : '[', is_input ? 'x' : 't',
                          at->operands[i] - (is_input ? 0 : NW_MAX_INPUTS));
        }
        nw_text_print(text, "]");
    }
}

static nw_launch reference_chain(nw_job *job, const nw_node *node) {
    const nw_shape *shape = &node->output->type.shape;
    nw_chain_params params = {.expression = node->attrs.chain};
    params.loops = nw_operand_loops(node, shape, params.strides);
    return nw_launch_new(job, NW_KERNEL_CHAIN, &params, nw_shape_count(shape));
}

const nw_op nw_op_chain = {
    .name = "chain",
    .attrs_size = sizeof(nw_expression),
    .infer = infer_chain,
    .describe = describe_chain,
    .permute = nw_permute_nothing,
    .reference = reference_chain,
    .in_place = ~0U,
};

nw_value *nw_chain(nw_graph *graph, const nw_expression *expression, nw_value *const *operands,
                   int count) {
    return nw_add_elementwise(graph, &nw_op_chain, operands, count, expression);
}
