/* Every mode of resizing comes down to a table of taps, worked out here. */
#include "kernel/generic/resize.h"
#include "graph/ops/common.h"

#include <math.h>

typedef struct {
    const nw_resize_attrs *attrs;
    int in, out;
    float scale;
} resized_axis;

/* In float, as the runtimes that models were tried on have it: nearest rounds at the very edge. */
static float source_position(const resized_axis *axis, int output) {
    float x = (float)output;
    float in = (float)axis->in;
    float out = (float)axis->out;
    float centred = (x + 0.5F) / axis->scale - 0.5F;
    switch (axis->attrs->coordinates) {
    case NW_HALF_PIXEL_SYMMETRIC:
        return (float)(in / 2 * (1 - out / (axis->scale * in)) + (output + 0.5) / axis->scale -
                       0.5);
    case NW_PYTORCH_HALF_PIXEL: return axis->out > 1 ? centred : 0;
    case NW_TF_HALF_PIXEL_FOR_NN: return (x + 0.5F) / axis->scale;
    case NW_ALIGN_CORNERS: return axis->out > 1 ? x * (in - 1) / (out - 1) : 0;
    case NW_ASYMMETRIC: return x / axis->scale;
    default: return centred;
    }
}

static double nearest_position(nw_resize_rounding rounding, double position) {
    switch (rounding) {
    case NW_ROUND_PREFER_CEIL: return floor(position + 0.5);
    case NW_ROUND_FLOOR: return floor(position);
    case NW_ROUND_CEIL: return ceil(position);
    default: return ceil(position - 0.5);
    }
}

static double filter_weight(const nw_resize_attrs *attrs, double distance) {
    double a = attrs->cubic_coefficient;
    if (attrs->mode == NW_RESIZE_LINEAR)
        return fmax(1 - distance, 0);
    if (distance <= 1)
        return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return distance < 2 ? a * (((distance - 5) * distance + 8) * distance - 4) : 0;
}

/* Antialiasing widens the filter by as much as the axis shrinks. */
static double filter_stretch(const resized_axis *axis) {
    return axis->attrs->antialiases ? 1 / fmin(axis->scale, 1) : 1;
}

static int64_t tap_count(const resized_axis *axis) {
    if (axis->attrs->mode == NW_RESIZE_NEAREST)
        return 1;
    double radius = (axis->attrs->mode == NW_RESIZE_CUBIC ? 2 : 1) * filter_stretch(axis);
    return 2 * (int64_t)ceil(fmin(radius, INT32_MAX));
}

static int inside(const resized_axis *axis, double position) {
    return (int)fmin(fmax(position, 0), axis->in - 1);
}

static void fill_taps(const resized_axis *axis, int output, nw_resize_tap *taps, int count) {
    const nw_resize_attrs *attrs = axis->attrs;
    double position = source_position(axis, output);
    if (attrs->mode == NW_RESIZE_NEAREST) {
        taps[0] = (nw_resize_tap){inside(axis, nearest_position(attrs->rounding, position)), 1};
        return;
    }
    double total = 0;
    for (int i = 0, first = 1 - count / 2; i < count; i++) {
        double source = floor(position) + first + i;
        taps[i].index = inside(axis, source);
        if (!attrs->excludes_outside || taps[i].index == source)
            taps[i].weight =
                (float)filter_weight(attrs, fabs(source - position) / filter_stretch(axis));
        total += taps[i].weight;
    }
    for (int i = 0; i < count && total != 0; i++)
        taps[i].weight = (float)(taps[i].weight / total);
}

nw_resampling nw_resize_table(nw_job *job, const nw_node *node, nw_tensor *table) {
    static const nw_resize_attrs untouched = {.mode = NW_RESIZE_NEAREST};
    const nw_resize_attrs *attrs = &node->attrs.resize;
    const nw_shape *shape = &node->inputs[0]->type.shape;
    resized_axis axes[2] = {{&untouched, 1, 1, 1}, {&untouched, 1, 1, 1}};
    for (int i = 0; i < attrs->axes.count; i++)
        axes[2 - attrs->axes.count + i] = (resized_axis){attrs, shape->dims[attrs->axes.first + i],
                                                         attrs->sizes[i], attrs->scales[i]};
    int counts[2] = {nw_narrow(job, tap_count(&axes[0])), nw_narrow(job, tap_count(&axes[1]))};
    int64_t total = (int64_t)counts[0] * axes[0].out + (int64_t)counts[1] * axes[1].out;

    nw_type type = {NW_I32, NW_SHAPE(nw_narrow(job, total), 2)};
    nw_shape_check(job, &type.shape);
    nw_spend(job, NW_COST_FOLDING, (uint64_t)total);
    nw_resize_tap *taps = NW_NEW_ARRAY(job, nw_resize_tap, (size_t)total);
    *table = (nw_tensor){type, taps};
    for (int i = 0; i < 2; i++)
        for (int output = 0; output < axes[i].out; output++, taps += counts[i])
            fill_taps(&axes[i], output, taps, counts[i]);
    return (nw_resampling){.height = axes[0].in,
                           .width = axes[1].in,
                           .out_height = axes[0].out,
                           .out_width = axes[1].out,
                           .inner = nw_lanes_of(shape, attrs->axes).inner,
                           .row_taps = counts[0],
                           .column_taps = counts[1]};
}

static nw_type infer(nw_job *job, const nw_node *node) {
    const nw_resize_attrs *attrs = &node->attrs.resize;
    nw_type type = node->inputs[0]->type;
    nw_check_axes(job, &type.shape, attrs->axes);
    if (attrs->mode != NW_RESIZE_NEAREST)
        nw_check_real(job, node->inputs[0]);
    for (int i = 0; i < attrs->axes.count; i++) {
        int *size = &type.shape.dims[attrs->axes.first + i];
        if (attrs->sizes[i] > 0 && (*size == 0 || !(attrs->scales[i] > 0)))
            nw_fail(job, "an axis of size %d cannot be resized by %g", *size, attrs->scales[i]);
        *size = attrs->sizes[i];
    }
    return type;
}

static void describe(nw_text *text, const nw_node *node) {
    static const char *const modes[] = {"nearest", "linear", "cubic"};
    nw_text_print(text, " %s", modes[node->attrs.resize.mode]);
    nw_describe_axes(text, node->attrs.resize.axes);
}

static bool permute(nw_attrs *attrs, int rank, const int *perm) {
    nw_axes axes = attrs->resize.axes;
    return perm[axes.first] <= perm[axes.first + axes.count - 1] &&
           nw_permute_axes(attrs, rank, perm);
}

static nw_launch reference(nw_job *job, const nw_node *node) {
    const nw_type *type = &node->output->type;
    nw_tensor table;
    nw_resize_params params = {type->dtype, nw_dtypes[type->dtype].size,
                               nw_resize_table(job, node, &table)};
    bool nearest = node->attrs.resize.mode == NW_RESIZE_NEAREST;
    int outer = nw_lanes_of(&type->shape, node->attrs.resize.axes).outer;
    nw_launch launch = nw_launch_new(job, nearest ? NW_KERNEL_RESIZE_NEAREST : NW_KERNEL_RESIZE,
                                     &params, outer * params.shape.out_height);
    launch.table = table;
    return launch;
}

static double terms(const nw_node *node) {
    const nw_resize_attrs *attrs = &node->attrs.resize;
    double taps = 1;
    for (int i = 0; i < attrs->axes.count; i++)
        taps *= (double)tap_count(&(resized_axis){attrs, .scale = attrs->scales[i]});
    return taps;
}

const nw_op nw_op_resize = {
    .name = "resize",
    .attrs_size = sizeof(nw_resize_attrs),
    .infer = infer,
    .describe = describe,
    .permute = permute,
    .reference = reference,
    .terms = terms,
};

nw_value *nw_resize(nw_graph *graph, nw_value *x, nw_resize_attrs attrs) {
    return nw_graph_add_node(graph, &nw_op_resize, &x, 1, &attrs);
}
