/* Products of matrices. */
#include "import/formulas.h"
#include "import/onnx/operator.h"

#include <math.h>

static nw_value *matmul(nw_onnx_call *call) {
    nw_onnx_widen(call);
    return nw_matmul(call->graph, call->in[0], call->in[1]);
}

static nw_value *matrix(nw_onnx_call *call, int input, const char *transposed) {
    nw_value *x = call->in[input];
    NW_ONNX_VALID(call, x->type.shape.rank == 2, "%s is not a matrix",
                  nw_type_text(call->job, &x->type));
    return nw_onnx_flag(call, transposed, false) ? nw_transpose_matrices(call->graph, x) : x;
}

static nw_value *scaled(const nw_onnx_call *call, nw_value *x, float factor) {
    NW_ONNX_SUPPORTED(call, nw_dtypes[x->type.dtype].kind == NW_REAL || factor == truncf(factor),
                      "scaling integers by a fraction");
    return nw_scaled(call->graph, x, factor);
}

static nw_value *gemm(nw_onnx_call *call) {
    nw_onnx_widen(call);
    if (call->opset < 7)
        nw_onnx_ignore(call, "broadcast"); /* The shape of the addend tells. */
    nw_value *a = matrix(call, 0, "transA"), *b = matrix(call, 1, "transB"), *c = call->in[2];
    nw_value *y = scaled(call, nw_matmul(call->graph, a, b), nw_onnx_float(call, "alpha", 1));
    float beta = nw_onnx_float(call, "beta", 1);
    return c && beta != 0 ? nw_onnx_plus(call, y, scaled(call, c, beta)) : y;
}

const nw_onnx_operator nw_onnx_products[] = {
    {"Gemm", 2, 3, gemm, 0},
    {"MatMul", 2, 2, matmul, 0},
    {0},
};
