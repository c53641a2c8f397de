/* Functions of several tensors that broadcast, and casts. */
#include "import/onnx/operator.h"

#include <string.h>

/* Before opset 7 the second operand broadcast only on request, and could start at any axis. */
static nw_value *second_operand(nw_onnx_call *call) {
    nw_value *b = call->in[1];
    if (call->opset >= 7)
        return b;
    const nw_shape *shape = &call->in[0]->type.shape;
    bool broadcasts = nw_onnx_flag(call, "broadcast", false);
    const nw_onnx_attribute *axis = nw_onnx_attribute_of(call, "axis", NW_ONNX_INT);
    if (broadcasts && axis && nw_shape_count(&b->type.shape) != 1) {
        int first = nw_onnx_axis(call, axis->integers.items[0], shape->rank);
        b = nw_align(call->graph, b, first, shape->rank);
    }
    return nw_onnx_fitting(call, b, shape);
}

static nw_value *binary(nw_onnx_call *call) {
    nw_function function = (nw_function)call->definition->variant;
    return nw_binary(call->graph, function, call->in[0], second_operand(call));
}

static nw_value *swapped(nw_onnx_call *call) {
    nw_function function = (nw_function)call->definition->variant;
    return nw_binary(call->graph, function, second_operand(call), call->in[0]);
}

static nw_value *mod(nw_onnx_call *call) {
    nw_function function = nw_onnx_flag(call, "fmod", false) ? NW_FN_REMAINDER : NW_FN_MODULO;
    return nw_binary(call->graph, function, call->in[0], call->in[1]);
}

/* Whether it is a constant that float32 holds exactly. */
static bool fits_float(nw_graph *graph, nw_value *x) {
    const nw_value *back = x->data ? nw_cast(graph, nw_cast(graph, x, NW_F32), x->type.dtype) : x;
    return back->data && memcmp(back->data, x->data, nw_type_bytes(&x->type)) == 0;
}

/* The exponent may have another type, which the base's need not be able to hold. */
static nw_value *power(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *base = call->in[0], *exponent = second_operand(call);
    nw_dtype dtype = base->type.dtype, other = exponent->type.dtype;
    bool holds = dtype == other || (dtype == NW_F32 && fits_float(graph, exponent)) ||
                 (dtype == NW_I64 && nw_dtypes[other].kind != NW_REAL);
    base = nw_cast(graph, base, holds ? dtype : NW_F64);
    exponent = nw_cast(graph, exponent, base->type.dtype);
    return nw_cast(graph, nw_binary(graph, NW_FN_POWER, base, exponent), dtype);
}

/* Integers wrap around, so a shift by the whole width makes the factor zero, and so the result. */
static nw_value *bit_shift(nw_onnx_call *call) {
    static const char *const directions[] = {"LEFT", "RIGHT", NULL};
    nw_value *x = call->in[0];
    nw_onnx_required(call, "direction", NW_ONNX_STRING);
    NW_ONNX_VALID(call, nw_dtypes[x->type.dtype].kind == NW_UNSIGNED, "it takes unsigned integers");
    nw_value *two = nw_scalar(call->graph, x->type.dtype, 2);
    return nw_binary(call->graph,
                     nw_onnx_choice(call, "direction", directions, 0) ? NW_FN_DIVIDE
                                                                      : NW_FN_MULTIPLY,
                     x, nw_binary(call->graph, NW_FN_POWER, two, call->in[1]));
}

static nw_value *variadic(nw_onnx_call *call) {
    nw_value *y = call->in[0];
    for (int i = 1; i < call->input_count; i++)
        y = nw_binary(call->graph, (nw_function)call->definition->variant, y, call->in[i]);
    return y;
}

static nw_value *mean(nw_onnx_call *call) {
    nw_onnx_widen(call);
    return nw_with_scalar(call->graph, NW_FN_DIVIDE, variadic(call), call->input_count);
}

static nw_value *where(nw_onnx_call *call) {
    return nw_select(call->graph, call->in[0], call->in[1], call->in[2]);
}

static nw_value *cast(nw_onnx_call *call) {
    static const char *const roundings[] = {[NW_EXPONENT_UP] = "up",
                                            [NW_EXPONENT_DOWN] = "down",
                                            [NW_EXPONENT_NEAREST] = "nearest",
                                            NULL};
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0], *like = call->input_count == 2 ? call->in[1] : NULL;
    bool saturates = nw_onnx_flag(call, "saturate", true); /* These two concern only float8. */
    int rounding = nw_onnx_choice(call, "round_mode", roundings, NW_EXPONENT_UP);
    int64_t code = like ? 0 : nw_onnx_required_int(call, "to");
    const nw_narrow_type *narrow =
        like ? nw_onnx_narrow_type(call, like) : nw_find_narrow_type(code);
    if (narrow) {
        saturates &= narrow->carrier == NW_BF16;
        return nw_onnx_mark(
            call, nw_round_to_narrow(graph, x, narrow, saturates, (nw_exponent_rounding)rounding),
            narrow);
    }
    nw_value *y = nw_cast(graph, x, like ? like->type.dtype : nw_onnx_dtype(call->job, code));
    if (y == x && nw_onnx_narrow_type(call, x)) /* A copy, which does not stand for that type. */
        y = nw_onnx_mark(call, nw_unary(graph, NW_FN_IDENTITY, x), NULL);
    return y;
}

static nw_value *bit_cast(nw_onnx_call *call) {
    return nw_bitcast(call->graph, call->in[0],
                      nw_onnx_dtype(call->job, nw_onnx_required_int(call, "to")));
}

const nw_onnx_operator nw_onnx_arithmetic[] = {
    {"Add", 2, 2, binary, NW_FN_ADD},
    {"And", 2, 2, binary, NW_FN_AND},
    {"BitCast", 1, 1, bit_cast, 0},
    {"BitShift", 2, 2, bit_shift, 0},
    {"BitwiseAnd", 2, 2, binary, NW_FN_AND},
    {"BitwiseOr", 2, 2, binary, NW_FN_OR},
    {"BitwiseXor", 2, 2, binary, NW_FN_XOR},
    {"Cast", 1, 1, cast, 0},
    {"CastLike", 2, 2, cast, 0},
    {"Div", 2, 2, binary, NW_FN_DIVIDE},
    {"Equal", 2, 2, binary, NW_FN_EQUAL},
    {"Greater", 2, 2, swapped, NW_FN_LESS},
    {"GreaterOrEqual", 2, 2, swapped, NW_FN_LESS_EQUAL},
    {"Less", 2, 2, binary, NW_FN_LESS},
    {"LessOrEqual", 2, 2, binary, NW_FN_LESS_EQUAL},
    {"Max", 1, NW_ONNX_VARIADIC, variadic, NW_FN_MAX},
    {"Mean", 1, NW_ONNX_VARIADIC, mean, NW_FN_ADD},
    {"Min", 1, NW_ONNX_VARIADIC, variadic, NW_FN_MIN},
    {"Mod", 2, 2, mod, 0},
    {"Mul", 2, 2, binary, NW_FN_MULTIPLY},
    {"Or", 2, 2, binary, NW_FN_OR},
    {"Pow", 2, 2, power, 0},
    {"Sub", 2, 2, binary, NW_FN_SUBTRACT},
    {"Sum", 1, NW_ONNX_VARIADIC, variadic, NW_FN_ADD},
    {"Where", 3, 3, where, 0},
    {"Xor", 2, 2, binary, NW_FN_XOR},
    {0},
};
