/* Elementwise operators, and products of matrices. */
#include "import/caffe2/operator.h"
#include "import/formulas.h"

/* With `broadcast` the second operand may start at any axis. Without, NumPy's rule holds. */
static nw_value *binary(nw_onnx_call *call) {
    nw_value *a = call->in[0], *b = call->in[1];
    if (nw_onnx_flag(call, "broadcast", false)) {
        int rank = a->type.shape.rank;
        int64_t axis = nw_onnx_int(call, "axis", -1);
        if (nw_shape_count(&b->type.shape) == 1)
            b = nw_reshape(call->graph, b, (nw_shape){0});
        else if (axis != -1)
            b = nw_align(call->graph, b, nw_onnx_axis(call, axis, rank), rank);
        nw_onnx_fitting(call, b, &a->type.shape);
    }
    return nw_binary(call->graph, (nw_function)call->definition->variant, a, b);
}

static nw_value *power(nw_onnx_call *call) {
    if (call->in[1])
        return binary(call);
    float exponent = nw_onnx_required(call, "exponent", NW_ONNX_FLOAT)->floats.items[0];
    return nw_with_scalar(call->graph, NW_FN_POWER, call->in[0], exponent);
}

static nw_value *scale(nw_onnx_call *call) {
    NW_ONNX_SUPPORTED(call, call->in[0]->type.dtype == NW_F32, "scaling other than floats");
    return nw_with_scalar(call->graph, NW_FN_MULTIPLY, call->in[0],
                          nw_onnx_float(call, "scale", 1));
}

static nw_value *square(nw_onnx_call *call) { return nw_square(call->graph, call->in[0]); }

static nw_value *reciprocal_root(nw_onnx_call *call) {
    nw_value *root = nw_unary(call->graph, NW_FN_SQRT, call->in[0]);
    return nw_reciprocal(call->graph, root);
}

static nw_value *bounded_relu(nw_onnx_call *call) {
    float bound = nw_onnx_float(call, "n", 6);
    NW_ONNX_VALID(call, bound > 0, "n is %g", bound);
    return nw_map(call->graph, (nw_operation){NW_FN_CLAMP, 0, bound}, call->in);
}

static nw_value *gelu(nw_onnx_call *call) {
    bool fast = nw_onnx_flag(call, "fast_gelu", false);
    return nw_unary(call->graph, fast ? NW_FN_GELU_TANH : NW_FN_GELU, call->in[0]);
}

static nw_value *dropout(nw_onnx_call *call) {
    bool drops = nw_onnx_float(call, "ratio", 0.5F) != 0;
    NW_ONNX_SUPPORTED(call, nw_onnx_flag(call, "is_test", false) || !drops,
                      "training mode (is_test=0)");
    return call->in[0];
}

static nw_value *normalize(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0];
    int axis = nw_onnx_axis_attribute(call, -1);
    nw_value *norm =
        nw_unary(graph, NW_FN_SQRT, nw_reduce(graph, square(call), NW_SUM, 1U << axis));
    return nw_binary(graph, NW_FN_DIVIDE, x, nw_with_scalar(graph, NW_FN_MAX, norm, 1e-12));
}

static nw_value *cast(nw_onnx_call *call) {
    nw_dtype dtype = nw_caffe2_dtype(call, nw_onnx_required_int(call, "to"));
    return nw_cast(call->graph, call->in[0], dtype);
}

static nw_value *arg_extreme(nw_onnx_call *call) {
    nw_caffe2_set_int(call, "axis", nw_onnx_int(call, "axis", -1));
    return nw_onnx_apply(call, call->definition->name, call->in, 1);
}

static int columns_start(nw_onnx_call *call, int input, const char *name) {
    return nw_onnx_axis(call, nw_onnx_int(call, name, 1), call->in[input]->type.shape.rank);
}

/* An input as a matrix, whose columns start at the axis that an argument names. */
static nw_value *matrix(nw_onnx_call *call, int input, const char *axis_name, bool transposed) {
    const nw_shape *shape = &call->in[input]->type.shape;
    int axis = columns_start(call, input, axis_name);
    nw_value *x = nw_reshape(
        call->graph, call->in[input],
        NW_SHAPE(nw_shape_span(shape, 0, axis), nw_shape_span(shape, axis, shape->rank)));
    return transposed ? nw_transpose_matrices(call->graph, x) : x;
}

static nw_value *fully_connected(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = matrix(call, 0, "axis", false);
    nw_value *y = nw_matmul(graph, x, matrix(call, 1, "axis_w", call->definition->variant));
    y = nw_binary(graph, NW_FN_ADD, y, nw_reshape(graph, call->in[2], NW_SHAPE(nw_channels(y))));
    nw_shape shape = {0};
    nw_append_axes(call->job, &shape, &call->in[0]->type.shape, 0, columns_start(call, 0, "axis"));
    nw_shape_append(call->job, &shape, nw_channels(y));
    return nw_reshape(graph, y, shape);
}

static nw_value *matmul(nw_onnx_call *call) {
    nw_value *a = matrix(call, 0, "axis_a", nw_onnx_flag(call, "trans_a", false));
    return nw_matmul(call->graph, a,
                     matrix(call, 1, "axis_b", nw_onnx_flag(call, "trans_b", false)));
}

static nw_value *batch_matmul(nw_onnx_call *call) {
    static const char *const transposed[] = {"trans_a", "trans_b"};
    nw_onnx_ignore(call, "broadcast"); /* The shapes tell. */
    for (int i = 0; i < 2; i++)
        if (nw_onnx_flag(call, transposed[i], false) && call->in[i]->type.shape.rank > 1)
            call->in[i] = nw_transpose_matrices(call->graph, call->in[i]);
    nw_value *y = nw_matmul(call->graph, call->in[0], call->in[1]);
    return nw_raise(call->graph, y, nw_max(y->type.shape.rank, 1));
}

const nw_onnx_operator nw_caffe2_arithmetic[] = {
    {"Add", 2, 2, binary, NW_FN_ADD},
    {"ArgMax", 1, 1, arg_extreme, 0},
    {"ArgMin", 1, 1, arg_extreme, 0},
    {"BatchMatMul", 2, 2, batch_matmul, 0},
    {"Cast", 1, 1, cast, 0},
    {"Div", 2, 2, binary, NW_FN_DIVIDE},
    {"Dropout", 1, 1, dropout, 0},
    {"FC", 3, 3, fully_connected, true},
    {"FCTransposed", 3, 3, fully_connected, false},
    {"Gelu", 1, 1, gelu, 0},
    {"MatMul", 2, 2, matmul, 0},
    {"Mul", 2, 2, binary, NW_FN_MULTIPLY},
    {"Normalize", 1, 1, normalize, 0},
    {"Pow", 1, 2, power, NW_FN_POWER},
    {"ReluN", 1, 1, bounded_relu, 0},
    {"Rsqrt", 1, 1, reciprocal_root, 0},
    {"Scale", 1, 1, scale, 0},
    {"Sqr", 1, 1, square, 0},
    {"Sub", 2, 2, binary, NW_FN_SUBTRACT},
    {0},
};
