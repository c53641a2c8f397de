/* Normalizations. */
#include "import/formulas.h"
#include "import/onnx/operator.h"

static float epsilon_of(nw_onnx_call *call) { return nw_onnx_float(call, "epsilon", 1e-5F); }

/* The type in which statistics are kept. */
static nw_dtype stash_type(nw_onnx_call *call) {
    nw_dtype dtype = nw_onnx_dtype(call->job, nw_onnx_int(call, "stash_type", 1));
    NW_ONNX_SUPPORTED(call, nw_dtypes[dtype].kind == NW_REAL, "a stash_type of %s",
                      nw_dtypes[dtype].name);
    return dtype;
}

/* The first input in that type, but float64 is not narrowed. */
static nw_value *stashed(nw_onnx_call *call) {
    nw_dtype dtype = stash_type(call);
    return call->in[0]->type.dtype == NW_F64 ? call->in[0]
                                             : nw_cast(call->graph, call->in[0], dtype);
}

/* x * scale + bias, where the two start at the channel axis. */
static nw_value *scale_channels(const nw_onnx_call *call, nw_value *x, nw_value *scale,
                                nw_value *bias) {
    nw_value *terms[] = {scale, bias};
    for (int i = 0; i < 2; i++) {
        nw_value *term = nw_cast(call->graph, terms[i], x->type.dtype);
        term = nw_onnx_fitting(call, nw_align(call->graph, term, 1, x->type.shape.rank),
                               &x->type.shape);
        x = nw_binary(call->graph, i == 0 ? NW_FN_MULTIPLY : NW_FN_ADD, x, term);
    }
    return x;
}

static nw_value *mean_square(nw_graph *graph, nw_value *x, unsigned mask) {
    return nw_reduce(graph, nw_square(graph, x), NW_MEAN, mask);
}

static nw_value *batch_norm(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_graph *graph = call->graph;
    nw_onnx_ignore(call, "momentum");
    nw_onnx_ignore(call, "is_test"); /* More outputs tell training, */
    nw_onnx_ignore(call, "spatial"); /* and the operands' shapes tell this. */
    bool trains = nw_onnx_flag(call, "training_mode", false);
    for (int i = 1; i < call->output_count; i++)
        trains |= *call->node->outputs.items[i] != '\0';
    NW_ONNX_SUPPORTED(call, !trains, "training mode");
    enum { SCALE = 1, BIAS, MEAN, VARIANCE, COUNT };
    nw_value *in[COUNT];
    for (int i = SCALE; i < COUNT; i++)
        in[i] = nw_cast(graph, call->in[i], call->in[0]->type.dtype == NW_F64 ? NW_F64 : NW_F32);
    nw_value *scale = nw_over_root(graph, in[SCALE], in[VARIANCE], epsilon_of(call));
    nw_value *shift = nw_binary(graph, NW_FN_MULTIPLY, in[MEAN], scale);
    return scale_channels(call, call->in[0], scale,
                          nw_binary(graph, NW_FN_SUBTRACT, in[BIAS], shift));
}

static nw_value *instance_norm(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_norm_attrs attrs = {{2, nw_onnx_rank_from(call, 3) - 2}, epsilon_of(call)};
    nw_value *y = nw_norm(call->graph, call->in[0], NULL, NULL, attrs);
    return scale_channels(call, y, call->in[1], call->in[2]);
}

static nw_value *group_norm(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    int rank = nw_onnx_rank_from(call, 2);
    const nw_type *type = &call->in[0]->type;
    const int *dims = type->shape.dims;
    int groups = nw_narrow(call->job, nw_onnx_required_int(call, "num_groups"));
    NW_ONNX_VALID(call, groups > 0 && dims[1] % groups == 0, "%d channels do not form %d groups",
                  dims[1], groups);
    nw_shape grouped = NW_SHAPE(dims[0], groups, nw_shape_span(&type->shape, 1, rank) / groups);
    nw_value *y = nw_reshape(graph, stashed(call), grouped);
    y = nw_norm(graph, y, NULL, NULL, (nw_norm_attrs){{2, 1}, epsilon_of(call)});
    y = nw_cast(graph, y, type->dtype);
    if (call->opset >= 21) /* Until then, scale and bias were by group and not by channel. */
        y = nw_reshape(graph, y, type->shape);
    return nw_reshape(graph, scale_channels(call, y, call->in[1], call->in[2]), type->shape);
}

static nw_axes trailing_axes(nw_onnx_call *call) {
    int rank = call->in[0]->type.shape.rank;
    int axis = nw_onnx_axis(call, nw_onnx_int(call, "axis", -1), rank);
    return (nw_axes){axis, rank - axis};
}

static unsigned mask_of(nw_axes axes) { return ((1U << axes.count) - 1) << axes.first; }

/* A scale or a bias in the form that the norm op takes, or NULL if it varies along other axes. */
static nw_value *along(const nw_onnx_call *call, nw_value *term, nw_axes axes) {
    nw_shape shape = call->in[0]->type.shape;
    nw_shape own = nw_shape_raise(&nw_onnx_fitting(call, term, &shape)->type.shape, shape.rank);
    if (nw_shape_span(&own, 0, axes.first) != 1)
        return NULL;
    for (int axis = 0; axis < axes.first; axis++)
        shape.dims[axis] = 1;
    return nw_expand(call->graph, term, shape);
}

static void add_layer_statistics(nw_onnx_call *call, nw_value *x, nw_norm_attrs attrs) {
    nw_graph *graph = call->graph;
    unsigned mask = mask_of(attrs.axes);
    if (call->output_count == 1)
        return;
    nw_value *mean = nw_reduce(graph, x, NW_MEAN, mask);
    nw_value *variance = mean_square(graph, nw_binary(graph, NW_FN_SUBTRACT, x, mean), mask);
    nw_value *inverse =
        nw_over_root(graph, nw_scalar(graph, x->type.dtype, 1), variance, attrs.epsilon);
    call->out[1] = nw_cast(graph, mean, stash_type(call));
    call->out[2] = nw_cast(graph, inverse, stash_type(call));
}

static nw_value *layer_norm(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_norm_attrs attrs = {trailing_axes(call), epsilon_of(call)};
    nw_dtype dtype = call->in[0]->type.dtype;
    nw_value *x = stashed(call);
    add_layer_statistics(call, x, attrs);
    nw_value *scale = along(call, call->in[1], attrs.axes);
    nw_value *bias = call->in[2] ? along(call, call->in[2], attrs.axes) : NULL;
    if (x->type.dtype == dtype && scale && (bias || !call->in[2]))
        return nw_norm(graph, x, scale, bias, attrs);
    nw_value *y = nw_cast(graph, nw_norm(graph, x, NULL, NULL, attrs), dtype);
    y = nw_binary(graph, NW_FN_MULTIPLY, y, call->in[1]);
    return call->in[2] ? nw_binary(graph, NW_FN_ADD, y, call->in[2]) : y;
}

static nw_value *rms_norm(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = stashed(call), *scale = call->in[1];
    x = nw_over_rms(graph, x, mask_of(trailing_axes(call)), epsilon_of(call));
    x = nw_cast(graph, x, scale->type.dtype);
    return nw_binary(graph, NW_FN_MULTIPLY, x, nw_onnx_fitting(call, scale, &x->type.shape));
}

static nw_value *mean_variance_norm(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0];
    nw_integers axes = nw_onnx_ints(call, "axes"), all_but_channels = {(int64_t[]){0, 2, 3}, 3};
    unsigned mask =
        nw_onnx_axis_mask(call, axes.count > 0 ? axes : all_but_channels, x->type.shape.rank);
    x = nw_binary(graph, NW_FN_SUBTRACT, x, nw_reduce(graph, x, NW_MEAN, mask));
    nw_value *deviation = nw_unary(graph, NW_FN_SQRT, mean_square(graph, x, mask));
    return nw_binary(graph, NW_FN_DIVIDE, x, nw_with_scalar(graph, NW_FN_ADD, deviation, 1e-9));
}

static nw_value *local_response_norm(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_onnx_rank_from(call, 2);
    nw_response_norm_attrs attrs = {.axis = 1,
                                    .size =
                                        nw_narrow(call->job, nw_onnx_required_int(call, "size")),
                                    .alpha = nw_onnx_float(call, "alpha", 1e-4F),
                                    .beta = nw_onnx_float(call, "beta", 0.75F),
                                    .bias = nw_onnx_float(call, "bias", 1)};
    return nw_response_norm(call->graph, call->in[0], attrs);
}

const nw_onnx_operator nw_onnx_norms[] = {
    {"BatchNormalization", 5, 5, batch_norm, 0},
    {"GroupNormalization", 3, 3, group_norm, 0},
    {"InstanceNormalization", 3, 3, instance_norm, 0},
    {"LRN", 1, 1, local_response_norm, 0},
    {"LayerNormalization", 2, 3, layer_norm, 0},
    {"MeanVarianceNormalization", 1, 1, mean_variance_norm, 0},
    {"RMSNormalization", 2, 2, rms_norm, 0},
    {0},
};
