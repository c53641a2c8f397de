/* Functions of one tensor, or of several that broadcast. */
#include "import/arrange.h"
#include "import/formulas.h"
#include "import/tflite/operator.h"

static nw_function function_of(const nw_tflite_call *call) {
    return (nw_function)call->definition->variant;
}

static nw_value *unary(nw_tflite_call *call) {
    return nw_unary(call->graph, function_of(call), call->in[0]);
}

static nw_value *activation(nw_tflite_call *call) {
    return nw_map(call->graph, nw_tflite_activations[call->definition->variant], call->in);
}

static nw_value *leaky_relu(nw_tflite_call *call) {
    nw_operation operation = {NW_FN_LEAKY_RELU, .alpha = nw_tflite_float(call, "alpha", 0)};
    return nw_map(call->graph, operation, call->in);
}

static nw_value *gelu(nw_tflite_call *call) {
    bool approximate = nw_tflite_flag(call, "approximate", false);
    return nw_unary(call->graph, approximate ? NW_FN_GELU_TANH : NW_FN_GELU, call->in[0]);
}

static nw_value *square(nw_tflite_call *call) { return nw_square(call->graph, call->in[0]); }

static nw_value *reciprocal_root(nw_tflite_call *call) {
    nw_value *root = nw_unary(call->graph, NW_FN_SQRT, call->in[0]);
    return nw_reciprocal(call->graph, root);
}

static nw_value *cast(nw_tflite_call *call) {
    nw_tflite_ignore(call, "in_data_type"); /* The tensors tell both. */
    nw_tflite_ignore(call, "out_data_type");
    return nw_cast(call->graph, call->in[0], call->outputs[0]->type.dtype);
}

static nw_value *widen(nw_tflite_call *call) {
    NW_VALID(call->job, nw_dtypes[call->in[0]->type.dtype].kind == NW_REAL,
             "its input is an integer with no scale");
    return nw_cast(call->graph, call->in[0], NW_F32);
}

static nw_value *binary(nw_tflite_call *call) {
    return nw_binary(call->graph, function_of(call), call->in[0], call->in[1]);
}

static nw_value *swapped(nw_tflite_call *call) {
    return nw_binary(call->graph, function_of(call), call->in[1], call->in[0]);
}

static nw_value *arithmetic(nw_tflite_call *call) {
    nw_tflite_ignore(call, "pot_scale_int16"); /* It concerns only the quantized. */
    return nw_tflite_activate(call, binary(call));
}

static nw_value *not_equal(nw_tflite_call *call) {
    return nw_unary(call->graph, NW_FN_NOT, binary(call));
}

static nw_value *squared_difference(nw_tflite_call *call) {
    nw_value *difference = binary(call);
    return nw_square(call->graph, difference);
}

/* Reals divide in double, or a quotient just under an integer would round up to it. */
static nw_value *floor_divide(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_value *a = call->in[0], *b = call->in[1];
    nw_dtype dtype = a->type.dtype;
    if (nw_dtypes[dtype].kind == NW_REAL) {
        a = nw_cast(graph, a, NW_F64);
        a = nw_binary(graph, NW_FN_DIVIDE, a, nw_cast(graph, b, NW_F64));
        return nw_cast(graph, nw_unary(graph, NW_FN_FLOOR, a), dtype);
    }
    nw_value *remainder = nw_binary(graph, NW_FN_REMAINDER, a, b);
    nw_value *floored =
        nw_binary(graph, NW_FN_EQUAL, remainder, nw_binary(graph, NW_FN_MODULO, a, b));
    nw_value *quotient = nw_binary(graph, NW_FN_DIVIDE, a, b);
    return nw_select(graph, floored, quotient, nw_with_scalar(graph, NW_FN_SUBTRACT, quotient, 1));
}

static nw_value *add_n(nw_tflite_call *call) {
    nw_value *sum = call->in[0];
    for (int i = 1; i < call->input_count; i++)
        sum = nw_binary(call->graph, NW_FN_ADD, sum, call->in[i]);
    return sum;
}

/* In the older form, a condition of one axis picks whole rows. */
static nw_value *select_elements(nw_tflite_call *call) {
    nw_value *condition = call->in[0];
    bool picks_rows = call->definition->variant;
    if (picks_rows && condition->type.shape.rank == 1 && call->in[1]->type.shape.rank > 1)
        condition = nw_align(call->graph, condition, 0, call->in[1]->type.shape.rank);
    return nw_select(call->graph, condition, call->in[1], call->in[2]);
}

const nw_tflite_operator nw_tflite_elementwise[] = {
    {"ABS", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_ABS},
    {"ADD", NW_TFLITE_PLAIN, 2, 2, arithmetic, NW_FN_ADD},
    {"ADD_N", NW_TFLITE_PLAIN, 1, NW_TFLITE_VARIADIC, add_n, 0},
    {"BITWISE_XOR", NW_TFLITE_PLAIN, 2, 2, binary, NW_FN_XOR},
    {"CAST", NW_TFLITE_ANY, 1, 1, cast, 0},
    {"CEIL", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_CEIL},
    {"COS", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_COS},
    {"DEQUANTIZE", NW_TFLITE_PLAIN, 1, 1, widen, 0},
    {"DIV", NW_TFLITE_PLAIN, 2, 2, arithmetic, NW_FN_DIVIDE},
    {"ELU", NW_TFLITE_PLAIN, 1, 1, activation, NW_TFLITE_ELU},
    {"EQUAL", NW_TFLITE_PLAIN, 2, 2, binary, NW_FN_EQUAL},
    {"EXP", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_EXP},
    {"FLOOR", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_FLOOR},
    {"FLOOR_DIV", NW_TFLITE_PLAIN, 2, 2, floor_divide, 0},
    {"FLOOR_MOD", NW_TFLITE_PLAIN, 2, 2, binary, NW_FN_MODULO},
    {"GELU", NW_TFLITE_PLAIN, 1, 1, gelu, 0},
    {"GREATER", NW_TFLITE_PLAIN, 2, 2, swapped, NW_FN_LESS},
    {"GREATER_EQUAL", NW_TFLITE_PLAIN, 2, 2, swapped, NW_FN_LESS_EQUAL},
    {"HARD_SWISH", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_HARD_SWISH},
    {"LEAKY_RELU", NW_TFLITE_PLAIN, 1, 1, leaky_relu, 0},
    {"LESS", NW_TFLITE_PLAIN, 2, 2, binary, NW_FN_LESS},
    {"LESS_EQUAL", NW_TFLITE_PLAIN, 2, 2, binary, NW_FN_LESS_EQUAL},
    {"LOG", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_LOG},
    {"LOGICAL_AND", NW_TFLITE_PLAIN, 2, 2, binary, NW_FN_AND},
    {"LOGICAL_NOT", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_NOT},
    {"LOGICAL_OR", NW_TFLITE_PLAIN, 2, 2, binary, NW_FN_OR},
    {"LOGISTIC", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_SIGMOID},
    {"MAXIMUM", NW_TFLITE_ANY, 2, 2, binary, NW_FN_MAX},
    {"MINIMUM", NW_TFLITE_ANY, 2, 2, binary, NW_FN_MIN},
    {"MUL", NW_TFLITE_PLAIN, 2, 2, arithmetic, NW_FN_MULTIPLY},
    {"NEG", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_NEGATE},
    {"NOT_EQUAL", NW_TFLITE_PLAIN, 2, 2, not_equal, NW_FN_EQUAL},
    {"POW", NW_TFLITE_PLAIN, 2, 2, binary, NW_FN_POWER},
    {"PRELU", NW_TFLITE_PLAIN, 2, 2, binary, NW_FN_PRELU},
    {"RELU", NW_TFLITE_PLAIN, 1, 1, activation, NW_TFLITE_RELU},
    {"RELU6", NW_TFLITE_PLAIN, 1, 1, activation, NW_TFLITE_RELU6},
    {"RELU_0_TO_1", NW_TFLITE_PLAIN, 1, 1, activation, NW_TFLITE_RELU_0_TO_1},
    {"RELU_N1_TO_1", NW_TFLITE_PLAIN, 1, 1, activation, NW_TFLITE_RELU_N1_TO_1},
    {"ROUND", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_ROUND},
    {"RSQRT", NW_TFLITE_PLAIN, 1, 1, reciprocal_root, 0},
    {"SELECT", NW_TFLITE_ANY, 3, 3, select_elements, true},
    {"SELECT_V2", NW_TFLITE_ANY, 3, 3, select_elements, false},
    {"SIGN", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_SIGN},
    {"SIN", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_SIN},
    {"SQRT", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_SQRT},
    {"SQUARE", NW_TFLITE_PLAIN, 1, 1, square, 0},
    {"SQUARED_DIFFERENCE", NW_TFLITE_PLAIN, 2, 2, squared_difference, NW_FN_SUBTRACT},
    {"SUB", NW_TFLITE_PLAIN, 2, 2, arithmetic, NW_FN_SUBTRACT},
    {"TANH", NW_TFLITE_PLAIN, 1, 1, unary, NW_FN_TANH},
    {0},
};
