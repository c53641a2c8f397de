/* The activations and products that onnxruntime's optimizers write. */
#include "import/formulas.h"
#include "import/onnx/operator.h"

static nw_value *gelu(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_value *x = nw_onnx_plus(call, call->in[0], call->input_count > 1 ? call->in[1] : NULL);
    return nw_unary(call->graph, (nw_function)call->definition->variant, x);
}

static nw_value *quick_gelu(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_value *x = call->in[0];
    float alpha = nw_onnx_float(call, "alpha", 1.702F);
    nw_value *gate = nw_with_scalar(call->graph, NW_FN_MULTIPLY, x, alpha);
    return nw_binary(call->graph, NW_FN_MULTIPLY, x, nw_unary(call->graph, NW_FN_SIGMOID, gate));
}

/* Applies the function that the attribute "activation" names. */
static nw_value *activated(nw_onnx_call *call, nw_value *x, nw_floats parameters) {
    static const char *const names[] = {"Identity",  "Relu", "Tanh",        "Sigmoid", "Softplus",
                                        "LeakyRelu", "Elu",  "HardSigmoid", "Clip",    NULL};
    enum { FIRST_WITH_ONE = 5, FIRST_WITH_TWO = 7 };
    static const nw_function functions[] = {NW_FN_LEAKY_RELU, NW_FN_ELU, NW_FN_HARD_SIGMOID,
                                            NW_FN_CLAMP};
    int choice = nw_onnx_choice(call, "activation", names, 0);
    int needed = (choice >= FIRST_WITH_ONE) + (choice >= FIRST_WITH_TWO);
    NW_ONNX_VALID(call, parameters.count == needed, "%s takes %d parameters, not %d", names[choice],
                  needed, parameters.count);
    if (choice < FIRST_WITH_ONE || !parameters.items)
        return nw_onnx_apply(call, names[choice], &x, 1);
    nw_operation operation = {functions[choice - FIRST_WITH_ONE], parameters.items[0],
                              needed == 2 ? parameters.items[1] : 0};
    return nw_map(call->graph, operation, &x);
}

static nw_value *fused_conv(nw_onnx_call *call) {
    nw_onnx_widen(call);
    const nw_onnx_attribute *given =
        nw_onnx_attribute_of(call, "activation_params", NW_ONNX_FLOATS);
    nw_value *y = nw_onnx_plus(call, nw_onnx_apply(call, "Conv", call->in, 3), call->in[3]);
    return activated(call, y, given ? given->floats : (nw_floats){0});
}

static nw_value *fused_gemm(nw_onnx_call *call) {
    nw_onnx_widen(call);
    static const char *const names[] = {"activation_alpha", "activation_beta"};
    nw_floats parameters = {0};
    for (int i = 0; i < NW_COUNT_OF(names) && nw_onnx_attribute_of(call, names[i], NW_ONNX_FLOAT);
         i++)
        NW_PUSH(call->job, parameters, nw_onnx_float(call, names[i], 0));
    return activated(call, nw_onnx_apply(call, "Gemm", call->in, 3), parameters);
}

/* With the batch flag, the first axis is one of the matrix's, and moves behind the batch. */
static nw_value *factor(nw_onnx_call *call, int input, const char *flag, const char *batch_flag) {
    nw_value *x = call->in[input];
    bool transposes = nw_onnx_flag(call, flag, false),
         rotates = nw_onnx_flag(call, batch_flag, false);
    int rank = x->type.shape.rank, perm[NW_MAX_RANK];
    if (rank < 2)
        return x;
    for (int axis = 0; axis < rank - 2; axis++)
        perm[axis] = axis + rotates;
    perm[rank - 2 + transposes] = rotates ? 0 : rank - 2;
    perm[rank - 1 - transposes] = rank - 1;
    return nw_transpose(call->graph, x, perm);
}

static nw_value *fused_matmul(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_value *a = factor(call, 0, "transA", "transBatchA");
    nw_value *y = nw_matmul(call->graph, a, factor(call, 1, "transB", "transBatchB"));
    return nw_scaled(call->graph, y, nw_onnx_float(call, "alpha", 1));
}

/* Rows of bytes as [rows, count] numbers, the low bits first. Each row ends on a whole byte. */
static nw_value *unpacked(const nw_onnx_call *call, nw_value *bytes, int bits, int rows,
                          int count) {
    nw_graph *graph = call->graph;
    NW_ONNX_SUPPORTED(call, bytes->type.dtype == NW_U8, "packing into %s",
                      nw_dtypes[bytes->type.dtype].name);
    nw_shape packed = NW_SHAPE(rows, nw_divide_up(count, 8 / bits), 1), fields = NW_SHAPE(8 / bits);
    nw_value *shifts = nw_with_scalar(graph, NW_FN_MULTIPLY, nw_positions(graph, &fields, 0), bits);
    nw_value *x = nw_binary(graph, NW_FN_SHIFT_RIGHT, nw_reshape(graph, bytes, packed),
                            nw_cast(graph, shifts, NW_U8));
    x = nw_with_scalar(graph, NW_FN_AND, x, (1 << bits) - 1);
    x = nw_reshape(graph, x, NW_SHAPE(rows, nw_shape_span(&x->type.shape, 1, 3)));
    return nw_slice(graph, x, (nw_slice_attrs){1, 0, count, 1});
}

static int size_named(nw_onnx_call *call, const char *name) {
    int size = nw_narrow(call->job, nw_onnx_required_int(call, name));
    NW_ONNX_VALID(call, size > 0, "%s is %d", name, size);
    return size;
}

static nw_value *matmul_n_bits(nw_onnx_call *call) {
    enum { WEIGHTS = 1, SCALES, ZERO_POINTS, GROUPS, BIAS };
    nw_onnx_widen(call);
    nw_graph *graph = call->graph;
    nw_onnx_ignore(call, "accuracy_level"); /* The least that is allowed. */
    int depth = size_named(call, "K"), columns = size_named(call, "N");
    int block = size_named(call, "block_size"), blocks = nw_divide_up(depth, block);
    int bits = nw_narrow(call->job, nw_onnx_int(call, "bits", 4));
    NW_ONNX_SUPPORTED(call, bits == 2 || bits == 4 || bits == 8, "bits=%d", bits);
    NW_ONNX_SUPPORTED(call, block % 8 == 0, "block_size=%d", block);
    NW_ONNX_SUPPORTED(call, !call->in[GROUPS], "the input g_idx");
    int padded = nw_narrow(call->job, (int64_t)blocks * block);
    nw_dtype dtype = call->in[0]->type.dtype;
    nw_shape by_block = NW_SHAPE(columns, blocks, 1);

    nw_value *zero = call->in[ZERO_POINTS];
    if (zero && nw_dtypes[zero->type.dtype].kind != NW_REAL)
        zero = unpacked(call, zero, bits, columns, blocks);
    zero = zero ? nw_reshape(graph, nw_cast(graph, zero, dtype), by_block)
                : nw_scalar(graph, dtype, 1 << (bits - 1));
    nw_value *w = nw_cast(graph, unpacked(call, call->in[WEIGHTS], bits, columns, padded), dtype);
    w = nw_binary(graph, NW_FN_SUBTRACT, nw_reshape(graph, w, NW_SHAPE(columns, blocks, block)),
                  zero);
    w = nw_binary(graph, NW_FN_MULTIPLY, w, nw_reshape(graph, call->in[SCALES], by_block));
    w = nw_slice(graph, nw_reshape(graph, w, NW_SHAPE(columns, padded)),
                 (nw_slice_attrs){1, 0, depth, 1});
    return nw_onnx_plus(call, nw_times_transposed(graph, call->in[0], w), call->in[BIAS]);
}

const nw_onnx_operator nw_onnx_fused[] = {
    {"com.microsoft.BiasGelu", 2, 2, gelu, NW_FN_GELU},
    {"com.microsoft.FastGelu", 1, 2, gelu, NW_FN_GELU_TANH},
    {"com.microsoft.FusedConv", 2, 4, fused_conv, 0},
    {"com.microsoft.FusedGemm", 2, 3, fused_gemm, 0},
    {"com.microsoft.FusedMatMul", 2, 2, fused_matmul, 0},
    {"com.microsoft.Gelu", 1, 1, gelu, NW_FN_GELU},
    {"com.microsoft.MatMulNBits", 3, 6, matmul_n_bits, 0},
    {"com.microsoft.QuickGelu", 1, 1, quick_gelu, 0},
    {0},
};
