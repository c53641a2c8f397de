/* Operators that work along axes: reductions, softmax and norms. */
#include "import/arrange.h"
#include "import/formulas.h"
#include "import/indexing.h"
#include "import/tflite/geometry.h"

static nw_value *reduce(nw_tflite_call *call) {
    nw_tflite_check_not_rescaled(call, 0);
    unsigned mask = nw_tflite_reduced_axes(call);
    nw_reduction reduction = (nw_reduction)call->definition->variant;
    return nw_tflite_apply_keep_dims(call, nw_reduce(call->graph, call->in[0], reduction, mask),
                                     mask);
}

/* Integers are summed whole, and divided once. */
static nw_value *mean(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0];
    if (nw_dtypes[x->type.dtype].kind == NW_REAL)
        return reduce(call);
    unsigned mask = nw_tflite_reduced_axes(call);
    nw_value *sum = nw_reduce(graph, nw_cast(graph, x, NW_I64), NW_SUM, mask);
    int terms = nw_shape_count(&x->type.shape) / nw_max(nw_shape_count(&sum->type.shape), 1);
    nw_value *y = nw_cast(graph, nw_with_scalar(graph, NW_FN_DIVIDE, sum, terms), x->type.dtype);
    return nw_tflite_apply_keep_dims(call, y, mask);
}

static int known_axis(const nw_tflite_call *call) {
    return nw_axis(call->job, nw_tflite_known_int(call, 1), call->in[0]->type.shape.rank);
}

static nw_value *arg_extreme(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    int axis = known_axis(call);
    nw_tflite_ignore(call, "output_type"); /* The output tells it. */
    nw_value *y =
        nw_find_extreme(graph, call->in[0], axis, (nw_reduction)call->definition->variant, false);
    return nw_cast(graph, nw_squeeze(graph, y, 1U << axis), call->outputs[0]->type.dtype);
}

static nw_value *cumulative_sum(nw_tflite_call *call) {
    bool exclusive = nw_tflite_flag(call, "exclusive", false);
    bool backward = nw_tflite_flag(call, "reverse", false);
    return nw_cumulative(call->graph, call->in[0], NW_FN_ADD, known_axis(call), exclusive,
                         backward);
}

static int last_axis(const nw_tflite_call *call) {
    return nw_rank_from(call->job, call->in[0], 1) - 1;
}

static nw_value *softmax(nw_tflite_call *call) {
    nw_softmax_attrs attrs = {{last_axis(call), 1}, .logarithm = call->definition->variant};
    float beta = attrs.logarithm ? 1 : nw_tflite_float(call, "beta", 0);
    return nw_softmax(call->graph, nw_scaled(call->graph, call->in[0], beta), attrs);
}

static nw_value *l2_normalization(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_value *power =
        nw_reduce(graph, nw_square(graph, call->in[0]), NW_SUM, 1U << last_axis(call));
    nw_value *norm = nw_unary(graph, NW_FN_SQRT, power);
    norm = nw_with_scalar(graph, NW_FN_MAX, norm, 1e-6);
    return nw_tflite_activate(call, nw_binary(graph, NW_FN_DIVIDE, call->in[0], norm));
}

static nw_value *local_response_norm(nw_tflite_call *call) {
    int size = nw_narrow(call->job, 2 * (int64_t)nw_tflite_int(call, "radius", 0) + 1);
    nw_response_norm_attrs attrs = {.axis = last_axis(call),
                                    .size = size,
                                    .alpha = nw_tflite_float(call, "alpha", 0) * (float)size,
                                    .beta = nw_tflite_float(call, "beta", 0),
                                    .bias = nw_tflite_float(call, "bias", 0)};
    return nw_response_norm(call->graph, call->in[0], attrs);
}

/* x * input 1 + input 2, where each has one number, or one for each place on the axis. */
static nw_value *scale_and_shift(const nw_tflite_call *call, nw_value *x, int axis) {
    const nw_shape *shape = &call->in[0]->type.shape;
    for (int i = 1; i <= 2 && call->in[i]; i++) {
        int count = nw_shape_count(&call->in[i]->type.shape);
        NW_VALID(call->job, count == 1 || count == shape->dims[axis],
                 "input %d has %d numbers for %d channels", i, count, shape->dims[axis]);
        nw_value *term = nw_reshape(call->graph, call->in[i], NW_SHAPE(count));
        x = nw_binary(call->graph, i == 1 ? NW_FN_MULTIPLY : NW_FN_ADD, x,
                      nw_align(call->graph, term, axis, shape->rank));
    }
    return x;
}

/* Circle's, like the next two. An image is NHWC, but a sequence has its channels in the middle. */
static nw_value *instance_norm(nw_tflite_call *call) {
    bool is_image = call->in[0]->type.shape.rank != 3;
    nw_value *x = nw_tflite_ranked(call, 0, is_image ? 4 : 3);
    nw_norm_attrs attrs = {is_image ? (nw_axes){1, 2} : (nw_axes){2, 1},
                           nw_tflite_float(call, "epsilon", 0)};
    x = nw_norm(call->graph, x, NULL, NULL, attrs);
    return nw_tflite_activate(call, scale_and_shift(call, x, is_image ? 3 : 1));
}

static nw_value *rms_norm(nw_tflite_call *call) {
    int axis = last_axis(call);
    float epsilon = nw_tflite_float(call, "epsilon", 0);
    return scale_and_shift(call, nw_over_rms(call->graph, call->in[0], 1U << axis, epsilon), axis);
}

/* The rotary embedding of GPT-NeoX, which pairs the halves of the last axis. */
static nw_value *rope(nw_tflite_call *call) {
    enum { SINES = 1, COSINES };
    nw_graph *graph = call->graph;
    nw_value *x = nw_tflite_ranked(call, 0, 4);
    int size = nw_channels(x);
    NW_SUPPORTED(call->job, nw_tflite_int(call, "mode", 0) == 0, "a mode other than GPT_NEOX");
    NW_VALID(call->job, size % 2 == 0, "its last axis has the odd size %d", size);
    nw_value *halves[] = {
        nw_unary(graph, NW_FN_NEGATE, nw_slice_range(graph, x, 3, size / 2, size, 1)), NULL};
    halves[1] = nw_slice_range(graph, x, 3, 0, size / 2, 1);
    nw_value *terms[] = {[SINES] = nw_concat(graph, halves, 2, 3), [COSINES] = x};
    for (int i = SINES; i <= COSINES; i++) {
        NW_SUPPORTED(call->job, nw_shape_count(&call->in[i]->type.shape) == size,
                     "a table that is not one row of %d", size);
        terms[i] = nw_binary(graph, NW_FN_MULTIPLY, terms[i],
                             nw_reshape(graph, call->in[i], NW_SHAPE(size)));
    }
    return nw_binary(graph, NW_FN_ADD, terms[SINES], terms[COSINES]);
}

const nw_tflite_operator nw_tflite_reductions[] = {
    {"ARG_MAX", NW_TFLITE_ANY, 2, 2, arg_extreme, NW_MAXIMUM},
    {"ARG_MIN", NW_TFLITE_ANY, 2, 2, arg_extreme, NW_MINIMUM},
    {"CUMSUM", NW_TFLITE_PLAIN, 2, 2, cumulative_sum, 0},
    {"INSTANCE_NORM", NW_TFLITE_PLAIN, 3, 3, instance_norm, 0},
    {"L2_NORMALIZATION", NW_TFLITE_PLAIN, 1, 1, l2_normalization, 0},
    {"LOCAL_RESPONSE_NORMALIZATION", NW_TFLITE_PLAIN, 1, 1, local_response_norm, 0},
    {"LOG_SOFTMAX", NW_TFLITE_PLAIN, 1, 1, softmax, true},
    {"MEAN", NW_TFLITE_PLAIN, 2, 2, mean, NW_MEAN},
    {"REDUCE_ALL", NW_TFLITE_PLAIN, 2, 2, reduce, NW_MINIMUM},
    {"REDUCE_ANY", NW_TFLITE_PLAIN, 2, 2, reduce, NW_MAXIMUM},
    {"REDUCE_MAX", NW_TFLITE_ANY, 2, 2, reduce, NW_MAXIMUM},
    {"REDUCE_MIN", NW_TFLITE_ANY, 2, 2, reduce, NW_MINIMUM},
    {"REDUCE_PROD", NW_TFLITE_PLAIN, 2, 2, reduce, NW_PRODUCT},
    {"RMS_NORM", NW_TFLITE_PLAIN, 2, 3, rms_norm, 0},
    {"ROPE", NW_TFLITE_PLAIN, 3, 3, rope, 0},
    {"SOFTMAX", NW_TFLITE_PLAIN, 1, 1, softmax, false},
    {"SUM", NW_TFLITE_PLAIN, 2, 2, reduce, NW_SUM},
    {0},
};
