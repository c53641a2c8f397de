/* Layers that normalize or reduce along axes. */
#include "import/caffe/layer.h"
#include "import/formulas.h"
#include "import/operands.h"
#include "import/planar.h"

/* The weights are running sums of the mean and the variance, and what they are to be divided by. */
static nw_value *batch_norm(nw_caffe_call *call) {
    nw_graph *graph = call->graph;
    nw_caffe_check_rank(call, 1, NW_MAX_RANK);
    nw_prototxt_float(call->param, "moving_average_fraction", 0);
    float epsilon = nw_prototxt_float(call->param, "eps", 1e-5F);
    nw_value *x = call->in[0];
    if (!nw_prototxt_flag(call->param, "use_global_stats", true)) {
        unsigned mask = nw_caffe_axes_from(call, 2) | 1;
        x = nw_binary(graph, NW_FN_SUBTRACT, x, nw_reduce(graph, x, NW_MEAN, mask));
        return nw_over_rms(graph, x, mask, epsilon);
    }
    nw_shape channels = call->shape->rank > 1 ? NW_SHAPE(call->shape->dims[1]) : (nw_shape){0};
    nw_value *mean = nw_caffe_align(call, nw_caffe_weights(call, channels), 1);
    nw_value *variance = nw_caffe_align(call, nw_caffe_weights(call, channels), 1);
    float divisor = *(const float *)nw_caffe_weights(call, NW_SHAPE(1))->data;
    float factor = divisor == 0 ? 0 : 1 / divisor;
    x = nw_binary(graph, NW_FN_SUBTRACT, x, nw_with_scalar(graph, NW_FN_MULTIPLY, mean, factor));
    return nw_over_root(graph, x, nw_with_scalar(graph, NW_FN_MULTIPLY, variance, factor), epsilon);
}

static nw_value *mean_variance_norm(nw_caffe_call *call) {
    nw_graph *graph = call->graph;
    bool across_channels = nw_prototxt_flag(call->param, "across_channels", false);
    float epsilon = nw_prototxt_float(call->param, "eps", 1e-9F);
    unsigned mask = nw_caffe_axes_from(call, across_channels ? 1 : 2);
    nw_value *x = call->in[0];
    x = nw_binary(graph, NW_FN_SUBTRACT, x, nw_reduce(graph, x, NW_MEAN, mask));
    if (!nw_prototxt_flag(call->param, "normalize_variance", true))
        return x;
    nw_value *root =
        nw_unary(graph, NW_FN_SQRT, nw_reduce(graph, nw_square(graph, x), NW_MEAN, mask));
    return nw_binary(graph, NW_FN_DIVIDE, x, nw_with_scalar(graph, NW_FN_ADD, root, epsilon));
}

/* Within a channel, Caffe adds 1 whatever k is. */
static nw_value *local_response_norm(nw_caffe_call *call) {
    static const char *const regions[] = {"ACROSS_CHANNELS", "WITHIN_CHANNEL", NULL};
    nw_graph *graph = call->graph;
    nw_caffe_check_rank(call, 4, 4);
    int size = nw_caffe_size(call, "local_size", 5);
    NW_CAFFE_VALID(call, size % 2 == 1, "'local_size' is %d, but must be odd", size);
    bool within = nw_prototxt_enum(call->param, "norm_region", regions, 0);
    float alpha = nw_prototxt_float(call->param, "alpha", 1);
    float beta = nw_prototxt_float(call->param, "beta", 0.75F);
    float k = nw_prototxt_float(call->param, "k", 1);
    if (!within)
        return nw_response_norm(graph, call->in[0],
                                (nw_response_norm_attrs){1, size, alpha, beta, k});
    nw_window_axis window = {size, 1, 1, size / 2, size / 2};
    nw_pool_attrs pool = {
        .window.axis = {window, window}, .reduction = NW_MEAN, .counts_padding = true};
    nw_value *y = nw_planar_pool(graph, nw_square(graph, call->in[0]), pool);
    y = nw_with_scalar(graph, NW_FN_MULTIPLY, y, alpha);
    y = nw_with_scalar(graph, NW_FN_ADD, y, 1);
    return nw_binary(graph, NW_FN_DIVIDE, call->in[0], nw_with_scalar(graph, NW_FN_POWER, y, beta));
}

static nw_value *normalize(nw_caffe_call *call) {
    nw_graph *graph = call->graph;
    nw_caffe_check_rank(call, 2, NW_MAX_RANK);
    bool whole = nw_prototxt_flag(call->param, "across_spatial", true);
    bool shared = nw_prototxt_flag(call->param, "channel_shared", true);
    nw_value *scales = nw_caffe_weights(call, NW_SHAPE(shared ? 1 : call->shape->dims[1]));
    nw_value *sums = nw_reduce(graph, nw_square(graph, call->in[0]), NW_SUM,
                               whole ? nw_caffe_axes_from(call, 1) : 1U << 1);
    nw_value *y =
        nw_over_root(graph, call->in[0], sums, nw_prototxt_float(call->param, "eps", 1e-10F));
    return nw_binary(graph, NW_FN_MULTIPLY, y, nw_caffe_align(call, scales, 1));
}

static nw_value *softmax(nw_caffe_call *call) {
    nw_softmax_attrs attrs = {.axes = {nw_caffe_axis(call, "axis", 1), 1}};
    return nw_softmax(call->graph, call->in[0], attrs);
}

static nw_value *reduction(nw_caffe_call *call) {
    enum { SUM = 1, ASUM, SUMSQ, MEAN };
    static const char *const names[] = {"", "SUM", "ASUM", "SUMSQ", "MEAN", NULL};
    nw_graph *graph = call->graph;
    int operation = nw_prototxt_enum(call->param, "operation", names, SUM);
    int axis = nw_caffe_axis(call, "axis", 0);
    nw_value *x = call->in[0];
    if (operation == ASUM || operation == SUMSQ)
        x = operation == ASUM ? nw_unary(graph, NW_FN_ABS, x) : nw_square(graph, x);
    x = nw_reduce(graph, x, operation == MEAN ? NW_MEAN : NW_SUM, nw_caffe_axes_from(call, axis));
    x = nw_with_scalar(graph, NW_FN_MULTIPLY, x, nw_prototxt_float(call->param, "coeff", 1));
    nw_shape shape = {0};
    nw_append_axes(call->job, &shape, call->shape, 0, axis);
    return nw_reshape(graph, x, shape);
}

const nw_caffe_kind nw_caffe_norms[] = {
    {"BatchNorm", "batch_norm_param", 1, 1, batch_norm, 0},
    {"LRN", "lrn_param", 1, 1, local_response_norm, 0},
    {"MVN", "mvn_param", 1, 1, mean_variance_norm, 0},
    {"Normalize", "norm_param", 1, 1, normalize, 0},
    {"Reduction", "reduction_param", 1, 1, reduction, 0},
    {"Softmax", "softmax_param", 1, 1, softmax, 0},
    {0},
};
