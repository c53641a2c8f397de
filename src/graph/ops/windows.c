/* The ops that slide a window: conv, conv_transpose and pool. */
#include "base/limits.h"
#include "graph/ops/common.h"
#include "kernel/generic/conv.h"
#include "kernel/generic/pool.h"

#include <math.h>
#include <stdlib.h>

static int spatial_rank(const nw_value *x) { return x->type.shape.rank - 2; }

static void check_spatial_rank(nw_job *job, const nw_value *x) {
    if (spatial_rank(x) < 1 || spatial_rank(x) > NW_MAX_SPATIAL)
        nw_fail(job, "its input has %d axes, but windows need a batch, channels and 1 to %d more",
                x->type.shape.rank, NW_MAX_SPATIAL);
}

static int64_t reach_of(const nw_window_axis *axis) {
    return (int64_t)(axis->taps - 1) * axis->dilation + 1;
}

/* The places along an axis that a window passes over. */
static double padded_size(const nw_window_axis *axis, int size, int overhang, bool transposed) {
    double padding = fabs((double)axis->pad_begin) + fabs((double)axis->pad_end) + overhang;
    return padding + (transposed ? (size - 1.0) * axis->stride + (double)reach_of(axis) : size);
}

static int64_t output_size(nw_job *job, const nw_window_axis *axis, int size, int overhang,
                           bool transposed) {
    if (axis->taps < 1 || axis->stride < 1 || axis->dilation < 1)
        nw_fail(job, "the size, stride and dilation of a window must be at least 1");
    if (!transposed && (axis->pad_begin < 0 || axis->pad_end < 0 || overhang < 0))
        nw_fail(job, "its padding is negative");
    int64_t reach = nw_narrow(job, reach_of(axis));
    int64_t padding = (int64_t)axis->pad_begin + axis->pad_end + overhang;
    int64_t extent = transposed ? nw_narrow(job, (int64_t)size * axis->stride) : size;
    /* Kernels work out positions in int32_t, some way past either end. */
    nw_narrow(job, extent + reach + llabs(axis->pad_begin) + llabs(axis->pad_end) + overhang +
                       64 * (int64_t)axis->stride);
    if (transposed)
        return extent - axis->stride + reach - padding;
    if (size + padding < reach)
        nw_fail(job, "a window of %d does not fit an axis of %d; check the shapes of the inputs",
                (int)reach, (int)(size + padding));
    return (size + padding - reach) / axis->stride + 1;
}

static bool is_transposed(const nw_node *node) {
    return node->op == &nw_op_conv_transpose || node->op == &nw_op_integer_conv_transpose;
}

static nw_type windowed_type(nw_job *job, const nw_node *node, const int *overhang, int channels) {
    const nw_window *window = &node->attrs.window;
    const nw_type *x = &node->inputs[0]->type;
    nw_type type = {x->dtype, NW_SHAPE(x->shape.dims[0])};
    double padded = nw_max(nw_channels(node->inputs[0]), 1);
    for (int i = 0; i < spatial_rank(node->inputs[0]); i++) {
        const nw_window_axis *axis = &window->axis[i];
        int size = x->shape.dims[1 + i], beyond = overhang ? overhang[i] : 0;
        nw_shape_append(job, &type.shape,
                        output_size(job, axis, size, beyond, is_transposed(node)));
        padded *= padded_size(axis, size, beyond, is_transposed(node));
    }
    /* This bounds the taps of a window, and all that a kernel stages or pitches. */
    if (padded > NW_MAX_ELEMENTS)
        nw_fail(job, "with its padding, an image has more than the limit of %d elements",
                NW_MAX_ELEMENTS);
    nw_shape_append(job, &type.shape, channels);
    return type;
}

nw_slide nw_window_slide(const nw_node *node, int axis_from_last) {
    int i = spatial_rank(node->inputs[0]) - 1 - axis_from_last;
    if (i < 0)
        return nw_pointwise_slide(1);
    const nw_window_axis *axis = &node->attrs.window.axis[i];
    return (nw_slide){.in = node->inputs[0]->type.shape.dims[1 + i],
                      .out = node->output->type.shape.dims[1 + i],
                      .taps = axis->taps,
                      .stride = axis->stride,
                      .dilation = axis->taps > 1 ? axis->dilation : 1, /* Else it has no bound. */
                      .pad = axis->pad_begin};
}

nw_range nw_pool_counted(const nw_node *node, int axis_from_last) {
    int i = spatial_rank(node->inputs[0]) - 1 - axis_from_last;
    int size = nw_window_slide(node, axis_from_last).in;
    if (i < 0 || !node->attrs.pool.counts_padding)
        return (nw_range){0, size};
    const nw_window_axis *axis = &node->attrs.pool.window.axis[i];
    return (nw_range){-axis->pad_begin, size + axis->pad_end};
}

void nw_describe_window(nw_text *text, const nw_node *node) {
    int rank = spatial_rank(node->inputs[0]);
    int taps[NW_MAX_SPATIAL];
    int strides[NW_MAX_SPATIAL];
    int dilations[NW_MAX_SPATIAL];
    int pads[2 * NW_MAX_SPATIAL];
    for (int i = 0; i < rank; i++) {
        const nw_window_axis *axis = &node->attrs.window.axis[i];
        taps[i] = axis->taps;
        strides[i] = axis->stride;
        dilations[i] = axis->dilation;
        pads[i] = axis->pad_begin;
        pads[rank + i] = axis->pad_end;
    }
    nw_describe_numbers(text, "taps", taps, rank);
    nw_describe_numbers(text, "strides", strides, rank);
    nw_describe_numbers(text, "dilations", dilations, rank);
    nw_describe_numbers(text, "pads", pads, 2 * rank);
}

nw_launch nw_voxel_launch(nw_job *job, const nw_node *node, nw_kernel_id kernel,
                          const void *params) {
    const nw_shape *shape = &node->output->type.shape;
    nw_launch launch = nw_launch_new(job, kernel, params, nw_shape_span(shape, 0, shape->rank - 1));
    launch.scratch_bytes = (size_t)nw_channels(node->output) * sizeof(double);
    return launch;
}

nw_shape nw_conv_shape(nw_job *job, const nw_node *node, int groups) {
    const nw_value *x = node->inputs[NW_DATA];
    const nw_value *weights = node->inputs[NW_WEIGHTS];
    int filters = weights->type.shape.dims[0];
    if (groups < 1 || filters % groups != 0)
        nw_fail(job, "its %d filters do not divide into %d groups", filters, groups);
    if ((int64_t)nw_channels(weights) * groups != nw_channels(x))
        nw_fail(job,
                "its weights take %d channels in each of %d groups, but its input has %d; "
                "check the shapes of the inputs",
                nw_channels(weights), groups, nw_channels(x));
    return windowed_type(job, node, NULL, filters).shape;
}

static nw_type infer_conv(nw_job *job, const nw_node *node) {
    const nw_value *x = node->inputs[NW_DATA];
    nw_check_real(job, x);
    nw_check_same_dtype(job, x, node->inputs[NW_WEIGHTS]);
    nw_type type = {x->type.dtype, nw_conv_shape(job, node, node->attrs.conv.groups)};
    nw_check_epilogue(job, node, &type);
    return type;
}

static void describe_conv(nw_text *text, const nw_node *node) {
    nw_describe_window(text, node);
    if (node->attrs.conv.groups > 1)
        nw_text_print(text, " groups=%d", node->attrs.conv.groups);
    nw_describe_activation(text, &node->attrs.conv.activation);
}

static nw_launch reference_conv(nw_job *job, const nw_node *node) {
    nw_conv_params params = {.dtype = node->output->type.dtype,
                             .transposed = node->op == &nw_op_conv_transpose,
                             .channels = nw_channels(node->inputs[NW_DATA]),
                             .filters = nw_channels(node->output),
                             .groups = node->attrs.conv.groups,
                             .activation = node->attrs.conv.activation};
    for (int i = 0; i < 3; i++)
        params.slides[i] = nw_window_slide(node, 2 - i);
    return nw_voxel_launch(job, node, NW_KERNEL_CONV, &params);
}

int64_t nw_conv_macs(const nw_node *node) {
    const nw_value *swept = is_transposed(node) ? node->inputs[NW_DATA] : node->output;
    return (int64_t)nw_shape_span(&swept->type.shape, 0, swept->type.shape.rank - 1) *
           nw_shape_count(&node->inputs[NW_WEIGHTS]->type.shape);
}

double nw_window_terms(const nw_node *node) {
    double terms = node->op == &nw_op_pool ? 1 : nw_channels(node->inputs[NW_WEIGHTS]);
    for (int i = 0; i < spatial_rank(node->inputs[0]); i++)
        terms *= node->attrs.window.axis[i].taps;
    return terms;
}

const nw_op nw_op_conv = {
    .name = "conv",
    .attrs_size = sizeof(nw_conv_attrs),
    .infer = infer_conv,
    .describe = describe_conv,
    .reference = reference_conv,
    .macs = nw_conv_macs,
};

const nw_op nw_op_conv_transpose = {
    .name = "conv_transpose",
    .attrs_size = sizeof(nw_conv_attrs),
    .infer = infer_conv,
    .describe = describe_conv,
    .reference = reference_conv,
    .macs = nw_conv_macs,
    .terms = nw_window_terms,
};

void nw_fill_taps(nw_job *job, nw_window *window, const nw_value *x, const nw_value *weights) {
    check_spatial_rank(job, x);
    if (spatial_rank(weights) != spatial_rank(x))
        nw_fail(job, "its input has %d axes, but its weights have %d", x->type.shape.rank,
                weights->type.shape.rank);
    for (int i = 0; i < spatial_rank(x); i++)
        window->axis[i].taps = weights->type.shape.dims[1 + i];
}

static nw_value *add_conv(nw_graph *graph, const nw_op *op, nw_value *x, nw_value *weights,
                          nw_value *bias, nw_conv_attrs attrs) {
    nw_fill_taps(graph->job, &attrs.window, x, weights);
    nw_value *operands[NW_PRODUCT_OPERANDS] = {x, weights, bias};
    return nw_graph_add_node(graph, op, operands, NW_PRODUCT_OPERANDS, &attrs);
}

nw_value *nw_conv(nw_graph *graph, nw_value *x, nw_value *weights, nw_value *bias,
                  nw_conv_attrs attrs) {
    return add_conv(graph, &nw_op_conv, x, weights, bias, attrs);
}

nw_value *nw_conv_transpose(nw_graph *graph, nw_value *x, nw_value *weights, nw_value *bias,
                            nw_conv_attrs attrs) {
    return add_conv(graph, &nw_op_conv_transpose, x, weights, bias, attrs);
}

static nw_type infer_pool(nw_job *job, const nw_node *node) {
    const nw_pool_attrs *attrs = &node->attrs.pool;
    check_spatial_rank(job, node->inputs[0]);
    if (nw_dtypes[node->inputs[0]->type.dtype].size > 2 && attrs->reduction == NW_MEAN)
        nw_check_real(job, node->inputs[0]);
    /* The kernel of integers compares them as int64. */
    if (nw_dtypes[node->inputs[0]->type.dtype].size == 8)
        nw_check_real(job, node->inputs[0]);
    return windowed_type(job, node, attrs->overhang, nw_channels(node->inputs[0]));
}

static void describe_pool(nw_text *text, const nw_node *node) {
    const nw_pool_attrs *attrs = &node->attrs.pool;
    nw_text_print(text, " %s%s", attrs->reduction == NW_MEAN ? "mean" : "max",
                  attrs->counts_padding ? " counts_padding" : "");
    nw_describe_window(text, node);
}

static nw_launch reference_pool(nw_job *job, const nw_node *node) {
    nw_pool_params params = {.dtype = node->output->type.dtype,
                             .averages = node->attrs.pool.reduction == NW_MEAN,
                             .channels = nw_channels(node->output)};
    if (!nw_is_real(params.dtype) && params.dtype != NW_BOOL)
        params.lowest = nw_integer_limits(params.dtype).begin;
    for (int i = 0; i < 3; i++) {
        params.slides[i] = nw_window_slide(node, 2 - i);
        params.counted[i] = nw_pool_counted(node, 2 - i);
    }
    return nw_voxel_launch(
        job, node, nw_is_real(params.dtype) ? NW_KERNEL_POOL : NW_KERNEL_POOL_INTEGER, &params);
}

const nw_op nw_op_pool = {
    .name = "pool",
    .attrs_size = sizeof(nw_pool_attrs),
    .infer = infer_pool,
    .describe = describe_pool,
    .reference = reference_pool,
    .terms = nw_window_terms,
};

nw_value *nw_pool(nw_graph *graph, nw_value *x, nw_pool_attrs attrs) {
    return nw_graph_add_node(graph, &nw_op_pool, &x, 1, &attrs);
}
