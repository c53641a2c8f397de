/* Quantized sums and products along axes. */
#include "base/limits.h"
#include "import/indexing.h"
#include "import/tflite/geometry.h"
#include "import/tflite/quantized/operands.h"

#include <math.h>

/* x as [kept elements, reduced elements], and the shape that the result has with its axes kept. */
typedef struct {
    nw_value *rows;
    nw_shape shape;
} reduction_rows;

static reduction_rows rows_of(nw_graph *graph, nw_value *x, unsigned axis_mask) {
    nw_shape shape = x->type.shape;
    int perm[NW_MAX_RANK] = {0};
    int placed = 0;
    int length = 1;
    for (unsigned reduced = 0; reduced < 2; reduced++)
        for (int axis = 0; axis < shape.rank; axis++)
            if ((axis_mask >> axis & 1) == reduced) {
                perm[placed++] = axis;
                length *= reduced ? shape.dims[axis] : 1;
                shape.dims[axis] = reduced ? 1 : shape.dims[axis];
            }
    NW_SUPPORTED(graph->job, length > 0, "a quantized reduction of no elements");
    x = nw_reshape(graph, nw_transpose(graph, x, perm), NW_SHAPE(nw_shape_count(&shape), length));
    return (reduction_rows){x, shape};
}

/* False unless the mask is one run of neighbours. */
static bool axes_of_mask(unsigned axis_mask, nw_axes *axes) {
    int end = nw_bit_length(axis_mask);
    int first = nw_bit_length(axis_mask & -axis_mask) - 1;
    *axes = (nw_axes){first, end - first};
    return axis_mask != 0 && axis_mask == (1U << end) - (1U << first);
}

/* The fraction is cut, not rounded. */
static nw_multiplier divided(nw_multiplier by, int count) {
    int bits = nw_min(nw_bit_length((uint64_t)count) - 1, 31 + by.shift);
    return (nw_multiplier){(int32_t)(nw_shift_left(by.fraction, bits) / count), by.shift - bits};
}

static nw_value *sum(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_quantized x = nw_tflite_per_tensor(call, 0);
    nw_quantized_type to = nw_tflite_result(call);
    unsigned axis_mask = nw_tflite_reduced_axes(call);
    nw_integer_sum_attrs attrs = {
        .zero_point = x.quantization.zero_point,
        .multiplier =
            nw_multiplier_of(call->job, (double)x.quantization.scale / to.quantization.scale),
        .output = nw_requantization_to(call->job, to, NW_ROUND_TWICE)};
    reduction_rows all = rows_of(graph, x.value, axis_mask);
    if (call->definition->variant == NW_MEAN)
        attrs.multiplier = divided(attrs.multiplier, nw_channels(all.rows));
    if (!axes_of_mask(axis_mask, &attrs.axes)) {
        x.value = all.rows;
        attrs.axes = (nw_axes){1, 1};
    }
    nw_value *result = nw_reshape(graph, nw_integer_sum(graph, x.value, attrs), all.shape);
    return nw_tflite_apply_keep_dims(call, result, axis_mask);
}

/* Each factor is followed by a rescaling, so each is a few nodes. */
static nw_value *product(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_quantized x = nw_tflite_per_tensor(call, 0);
    nw_quantized_type to = nw_tflite_result(call);
    unsigned axis_mask = nw_tflite_reduced_axes(call);
    reduction_rows all = rows_of(graph, nw_cast(graph, nw_centered(graph, x), NW_I64), axis_mask);
    int count = nw_channels(all.rows);
    NW_SUPPORTED(call->job, count <= NW_MAX_QUANTIZED_FACTORS,
                 "a quantized product of more than the limit of %d factors",
                 NW_MAX_QUANTIZED_FACTORS);
    double each = x.quantization.scale / pow(to.quantization.scale, 1.0 / count);
    nw_value *result = nw_slice(graph, all.rows, (nw_slice_attrs){1, 0, 1, 1});
    for (int i = 1; i < count; i++) {
        nw_value *factor = nw_slice(graph, all.rows, (nw_slice_attrs){1, i, 1, 1});
        result = nw_tflite_scaled(graph, nw_binary(graph, NW_FN_MULTIPLY, result, factor), each);
    }
    result = nw_uncentered(graph, nw_tflite_scaled(graph, result, each), to);
    return nw_tflite_apply_keep_dims(call, nw_reshape(graph, result, all.shape), axis_mask);
}

/* As TensorFlow Lite Micro does it, whose sum has 19 more bits. In int64 that cannot overflow. */
static nw_value *requantize_total(nw_tflite_call *call, nw_value *total) {
    enum { MORE_BITS = 19 };
    nw_graph *graph = call->graph;
    nw_quantized_type to = nw_tflite_result(call);
    double ratio = (double)call->inputs[0]->quantization.scale / to.quantization.scale;
    nw_multiplier by = nw_multiplier_of(call->job, ldexp(ratio, -MORE_BITS));
    NW_VALID(call->job, by.shift <= 0, "its output's scale is too fine for its input's");
    total = nw_with_scalar(graph, NW_FN_MULTIPLY, nw_cast(graph, total, NW_I64), by.fraction);
    total = nw_with_scalar(graph, NW_FN_ADD, total, 1 << (30 - MORE_BITS));
    total = nw_with_scalar(graph, NW_FN_SHIFT_RIGHT, total, 31 - MORE_BITS);
    return nw_uncentered(graph, nw_with_scalar(graph, NW_FN_ROUNDING_SHIFT, total, -by.shift), to);
}

static nw_value *add_n(nw_tflite_call *call) {
    nw_value *total = NULL;
    for (int i = 0; i < call->input_count; i++) {
        nw_quantized x = nw_tflite_per_tensor(call, i);
        NW_SUPPORTED(call->job, x.quantization.scale == call->inputs[0]->quantization.scale,
                     "adding inputs of different scales");
        nw_value *term = nw_centered(call->graph, x);
        total = total ? nw_binary(call->graph, NW_FN_ADD, total, term) : term;
    }
    return requantize_total(call, total);
}

static nw_value *cumulative_sum(nw_tflite_call *call) {
    nw_value *x = nw_centered(call->graph, nw_tflite_per_tensor(call, 0));
    int axis = nw_axis(call->job, nw_tflite_known_int(call, 1), x->type.shape.rank);
    bool exclusive = nw_tflite_flag(call, "exclusive", false);
    bool backward = nw_tflite_flag(call, "reverse", false);
    return requantize_total(call,
                            nw_cumulative(call->graph, x, NW_FN_ADD, axis, exclusive, backward));
}

const nw_tflite_operator nw_tflite_quantized_reductions[] = {
    {"ADD_N", NW_TFLITE_QUANTIZED, 1, NW_TFLITE_VARIADIC, add_n, 0},
    {"CUMSUM", NW_TFLITE_QUANTIZED, 2, 2, cumulative_sum, 0},
    {"MEAN", NW_TFLITE_QUANTIZED, 2, 2, sum, NW_MEAN},
    {"REDUCE_PROD", NW_TFLITE_QUANTIZED, 2, 2, product, 0},
    {"SUM", NW_TFLITE_QUANTIZED, 2, 2, sum, NW_SUM},
    {0},
};
