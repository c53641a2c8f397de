/* Operators that work along axes. */
#include "base/limits.h"
#include "import/formulas.h"
#include "import/onnx/operator.h"

#include <math.h>

/* Reduces x over a mask of axes, and keeps the rank. */
typedef nw_value *reducer(nw_graph *graph, nw_value *x, unsigned mask);

static nw_value *l1_norm(nw_graph *graph, nw_value *x, unsigned mask) {
    return nw_reduce(graph, nw_unary(graph, NW_FN_ABS, x), NW_SUM, mask);
}

static nw_value *sum_of_squares(nw_graph *graph, nw_value *x, unsigned mask) {
    return nw_reduce(graph, nw_square(graph, x), NW_SUM, mask);
}

static nw_value *l2_norm(nw_graph *graph, nw_value *x, unsigned mask) {
    return nw_unary(graph, NW_FN_SQRT, sum_of_squares(graph, x, mask));
}

static nw_value *log_sum(nw_graph *graph, nw_value *x, unsigned mask) {
    return nw_unary(graph, NW_FN_LOG, nw_reduce(graph, x, NW_SUM, mask));
}

/* Shifts by the largest element, so that exp() cannot overflow, unless that is infinite. */
static nw_value *log_sum_exp(nw_graph *graph, nw_value *x, unsigned mask) {
    nw_value *shift = nw_reduce(graph, x, NW_MAXIMUM, mask);
    nw_value *finite =
        nw_with_scalar(graph, NW_FN_LESS, nw_unary(graph, NW_FN_ABS, shift), INFINITY);
    shift = nw_select(graph, finite, shift, nw_scalar(graph, x->type.dtype, 0));
    x = nw_unary(graph, NW_FN_EXP, nw_binary(graph, NW_FN_SUBTRACT, x, shift));
    return nw_binary(graph, NW_FN_ADD, log_sum(graph, x, mask), shift);
}

enum { L1, L2, LOG_SUM, LOG_SUM_EXP, SUM_OF_SQUARES };

static reducer *const composites[] = {[L1] = l1_norm,
                                      [L2] = l2_norm,
                                      [LOG_SUM] = log_sum,
                                      [LOG_SUM_EXP] = log_sum_exp,
                                      [SUM_OF_SQUARES] = sum_of_squares};

static unsigned reduced_axes(nw_onnx_call *call, int input_since) {
    int rank = call->in[0]->type.shape.rank;
    nw_integers axes = nw_onnx_moved_ints(call, "axes", 1, input_since);
    int otherwise = nw_onnx_flag(call, "noop_with_empty_axes", false) ? 0 : rank;
    return nw_onnx_axis_mask(call, nw_onnx_axes(call, axes, rank, otherwise), rank);
}

static nw_value *apply_keepdims(nw_onnx_call *call, nw_value *y, unsigned mask) {
    return nw_onnx_flag(call, "keepdims", true) ? y : nw_squeeze(call->graph, y, mask);
}

static nw_value *reduce(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_reduction reduction = (nw_reduction)call->definition->variant;
    unsigned mask = reduced_axes(call, reduction == NW_SUM ? 13 : 18);
    return apply_keepdims(call, nw_reduce(call->graph, call->in[0], reduction, mask), mask);
}

static nw_value *composite(nw_onnx_call *call) {
    unsigned mask = reduced_axes(call, 18);
    int kind = call->definition->variant;
    nw_onnx_widen(call);
    nw_dtype dtype = call->in[0]->type.dtype;
    bool closed = nw_dtypes[dtype].kind == NW_REAL || kind == L1 || kind == SUM_OF_SQUARES;
    nw_value *x = nw_cast(call->graph, call->in[0], closed ? dtype : NW_F64);
    nw_value *y = nw_cast(call->graph, composites[kind](call->graph, x, mask), dtype);
    return apply_keepdims(call, y, mask);
}

static nw_value *lp_normalization(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_value *x = call->in[0];
    int axis = nw_onnx_axis_attribute(call, -1);
    int64_t p = nw_onnx_int(call, "p", 2);
    NW_ONNX_SUPPORTED(call, p == 1 || p == 2, "p=%lld", (long long)p);
    nw_value *norm = (p == 1 ? l1_norm : l2_norm)(call->graph, x, 1U << axis);
    nw_value *zero = nw_with_scalar(call->graph, NW_FN_EQUAL, norm, 0);
    norm = nw_select(call->graph, zero, nw_scalar(call->graph, x->type.dtype, 1), norm);
    return nw_binary(call->graph, NW_FN_DIVIDE, x, norm);
}

static nw_value *arg_extreme(nw_onnx_call *call) {
    int axis = nw_onnx_axis_attribute(call, 0);
    nw_value *y =
        nw_find_extreme(call->graph, call->in[0], axis, (nw_reduction)call->definition->variant,
                        nw_onnx_flag(call, "select_last_index", false));
    return apply_keepdims(call, nw_cast(call->graph, y, NW_I64), 1U << axis);
}

/* Before opset 13 these worked on all the axes from the given one on. */
static nw_axes softmax_axes(nw_onnx_call *call) {
    int rank = call->in[0]->type.shape.rank;
    bool single = call->opset >= 13;
    int axis = nw_onnx_axis(call, nw_onnx_int(call, "axis", single ? -1 : 1), rank);
    return (nw_axes){axis, single ? 1 : rank - axis};
}

static nw_value *softmax(nw_onnx_call *call) {
    nw_softmax_attrs attrs = {softmax_axes(call), .logarithm = call->definition->variant};
    return nw_softmax(call->graph, call->in[0], attrs);
}

static nw_value *hardmax(nw_onnx_call *call) {
    const nw_type *type = &call->in[0]->type;
    nw_axes axes = softmax_axes(call);
    if (nw_shape_count(&type->shape) == 0)
        return call->in[0];
    int end = axes.first + axes.count;
    nw_shape lanes = NW_SHAPE(nw_shape_span(&type->shape, 0, axes.first),
                              nw_shape_span(&type->shape, axes.first, end),
                              nw_shape_span(&type->shape, end, type->shape.rank));
    nw_value *y = nw_find_extreme(call->graph, nw_reshape(call->graph, call->in[0], lanes), 1,
                                  NW_MAXIMUM, false);
    y = nw_binary(call->graph, NW_FN_EQUAL, nw_cast(call->graph, y, NW_I64),
                  nw_positions(call->graph, &lanes, 1));
    return nw_reshape(call->graph, nw_cast(call->graph, y, type->dtype), type->shape);
}

static nw_value *accumulate_along(nw_onnx_call *call, int axis) {
    bool exclusive = nw_onnx_flag(call, "exclusive", false);
    return nw_cumulative(call->graph, call->in[0], (nw_function)call->definition->variant, axis,
                         exclusive, nw_onnx_flag(call, "reverse", false));
}

static nw_value *cumulative(nw_onnx_call *call) {
    nw_onnx_widen(call);
    return nw_onnx_along_given_axis(call, 1, call->in[0]->type.shape.rank, accumulate_along);
}

/* One step of Gaussian elimination on [batch, n, n], with the largest pivot. Returns the factor
 * that it takes out of the determinant, and leaves the matrices one smaller. */
static nw_value *eliminate(const nw_onnx_call *call, nw_value **matrices) {
    nw_graph *graph = call->graph;
    nw_value *a = *matrices;
    int rest = nw_channels(a) - 1;
    nw_slice_attrs first = {2, 0, 1, 1}, others = {2, 1, rest, 1};
    nw_value *best = nw_find_extreme(graph, nw_unary(graph, NW_FN_ABS, nw_slice(graph, a, first)),
                                     1, NW_MAXIMUM, false);
    nw_value *row = nw_gather_along(graph, a, best, 1), *pivot = nw_slice(graph, row, first);
    nw_value *chosen = nw_binary(graph, NW_FN_EQUAL, nw_positions(graph, &a->type.shape, 1),
                                 nw_cast(graph, best, NW_I64));
    a = nw_select(graph, chosen, nw_slice(graph, a, (nw_slice_attrs){1, 0, 1, 1}), a);
    a = nw_slice(graph, a, (nw_slice_attrs){1, 1, rest, 1});
    nw_value *divisor = nw_select(graph, nw_with_scalar(graph, NW_FN_EQUAL, pivot, 0),
                                  nw_scalar(graph, NW_F64, 1), pivot);
    nw_value *ratios = nw_binary(graph, NW_FN_DIVIDE, nw_slice(graph, a, first), divisor);
    *matrices = nw_binary(graph, NW_FN_SUBTRACT, nw_slice(graph, a, others),
                          nw_binary(graph, NW_FN_MULTIPLY, ratios, nw_slice(graph, row, others)));
    return nw_select(graph, nw_with_scalar(graph, NW_FN_EQUAL, best, 0), pivot,
                     nw_unary(graph, NW_FN_NEGATE, pivot));
}

static nw_value *determinant(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    const nw_type *type = &call->in[0]->type;
    int outer = nw_onnx_rank_from(call, 2) - 2, size = nw_channels(call->in[0]);
    NW_ONNX_VALID(call, type->shape.dims[outer] == size, "the matrices are not square");
    NW_ONNX_SUPPORTED(call, size <= NW_MAX_DETERMINANT_ROWS,
                      "a determinant of more than the limit of %d rows", NW_MAX_DETERMINANT_ROWS);
    nw_shape shape = {0};
    nw_append_axes(call->job, &shape, &type->shape, 0, outer);
    int count = nw_shape_count(&shape);
    nw_value *a =
        nw_reshape(graph, nw_cast(graph, call->in[0], NW_F64), NW_SHAPE(count, size, size));
    nw_value *y = nw_expand(graph, nw_scalar(graph, NW_F64, 1), NW_SHAPE(count, 1, 1));
    for (int i = 0; i < size; i++)
        y = nw_binary(graph, NW_FN_MULTIPLY, y, eliminate(call, &a));
    return nw_reshape(graph, nw_cast(graph, y, type->dtype), shape);
}

const nw_onnx_operator nw_onnx_reductions[] = {
    {"ArgMax", 1, 1, arg_extreme, NW_MAXIMUM},
    {"ArgMin", 1, 1, arg_extreme, NW_MINIMUM},
    {"CumProd", 2, 2, cumulative, NW_FN_MULTIPLY},
    {"CumSum", 2, 2, cumulative, NW_FN_ADD},
    {"Det", 1, 1, determinant, 0},
    {"Hardmax", 1, 1, hardmax, 0},
    {"LogSoftmax", 1, 1, softmax, true},
    {"LpNormalization", 1, 1, lp_normalization, 0},
    {"ReduceL1", 1, 2, composite, L1},
    {"ReduceL2", 1, 2, composite, L2},
    {"ReduceLogSum", 1, 2, composite, LOG_SUM},
    {"ReduceLogSumExp", 1, 2, composite, LOG_SUM_EXP},
    {"ReduceMax", 1, 2, reduce, NW_MAXIMUM},
    {"ReduceMean", 1, 2, reduce, NW_MEAN},
    {"ReduceMin", 1, 2, reduce, NW_MINIMUM},
    {"ReduceProd", 1, 2, reduce, NW_PRODUCT},
    {"ReduceSum", 1, 2, reduce, NW_SUM},
    {"ReduceSumSquare", 1, 2, composite, SUM_OF_SQUARES},
    {"Softmax", 1, 1, softmax, false},
    {0},
};
