/* Convolutions and pools. ONNX puts channels first, and the core ops put them last. */
#include "import/onnx/window.h"
#include "import/planar.h"

typedef enum { EXPLICIT, VALID, SAME_UPPER, SAME_LOWER } padding;

/* A window as the attributes give it, before any automatic padding. */
typedef struct {
    int rank;
    const int *sizes; /* Of the input's spatial axes. */
    padding padding;
    nw_window window;
} sliding;

/* Entry `index` of an attribute that has `count` of them, or none. */
static int entry(nw_onnx_call *call, const char *name, int index, int count, int least) {
    nw_integers list = nw_onnx_ints(call, name);
    if (list.count == 0)
        return least;
    NW_ONNX_VALID(call, list.count == count, "'%s' has %d entries, where %d belong", name,
                  list.count, count);
    NW_ONNX_VALID(call, list.items[index] >= least, "'%s' has an entry below %d", name, least);
    return nw_narrow(call->job, list.items[index]);
}

nw_window nw_onnx_window_steps(nw_onnx_call *call, int rank) {
    NW_ONNX_SUPPORTED(call, rank <= NW_MAX_SPATIAL, "a window over %d axes", rank);
    nw_window window = {0};
    for (int i = 0; i < rank; i++) {
        nw_window_axis *axis = &window.axis[i];
        axis->stride = entry(call, "strides", i, rank, 1);
        axis->dilation = entry(call, "dilations", i, rank, 1);
        axis->pad_begin = entry(call, "pads", i, 2 * rank, 0);
        axis->pad_end = entry(call, "pads", rank + i, 2 * rank, 0);
    }
    return window;
}

/* `weights` is NULL for a pool. */
static sliding read_window(nw_onnx_call *call, const nw_value *weights) {
    static const char *const paddings[] = {[EXPLICIT] = "NOTSET",
                                           [VALID] = "VALID",
                                           [SAME_UPPER] = "SAME_UPPER",
                                           [SAME_LOWER] = "SAME_LOWER",
                                           NULL};
    int rank = nw_onnx_rank_from(call, 3) - 2;
    bool has_kernel = nw_onnx_ints(call, "kernel_shape").count > 0;
    NW_ONNX_VALID(call, weights || has_kernel, "'kernel_shape' is missing");
    NW_ONNX_VALID(call, !weights || weights->type.shape.rank == rank + 2,
                  "the data and the weights differ in rank");
    sliding s = {rank, call->in[0]->type.shape.dims + 2,
                 .padding = (padding)nw_onnx_choice(call, "auto_pad", paddings, EXPLICIT),
                 .window = nw_onnx_window_steps(call, rank)};
    for (int i = 0; i < rank; i++) {
        nw_window_axis *axis = &s.window.axis[i];
        int declared = entry(call, "kernel_shape", i, rank, 1);
        axis->taps = weights ? weights->type.shape.dims[2 + i] : declared;
        NW_ONNX_VALID(call, axis->taps > 0 && (!has_kernel || declared == axis->taps),
                      "'kernel_shape' is not that of the weights");
    }
    return s;
}

static int64_t reach(const nw_window_axis *axis) {
    return (int64_t)(axis->taps - 1) * axis->dilation + 1;
}

/* Shares out a computed padding. Only the end takes a negative one. */
static void share_padding(const nw_onnx_call *call, nw_window_axis *axis, padding how,
                          int64_t total) {
    int shared = nw_max(nw_narrow(call->job, total), 0);
    int begin = how == SAME_UPPER ? shared / 2 : shared - shared / 2, end = (int)total - begin;
    bool given = axis->pad_begin != 0 || axis->pad_end != 0;
    NW_ONNX_VALID(call,
                  how == EXPLICIT || !given || (axis->pad_begin == begin && axis->pad_end == end),
                  "'pads' contradicts 'auto_pad'");
    axis->pad_begin = begin;
    axis->pad_end = end;
}

static sliding padded_window(nw_onnx_call *call, const nw_value *weights) {
    sliding s = read_window(call, weights);
    for (int i = 0; s.padding != EXPLICIT && i < s.rank; i++) {
        nw_window_axis *axis = &s.window.axis[i];
        int64_t last_start = (int64_t)(nw_divide_up(s.sizes[i], axis->stride) - 1) * axis->stride;
        int64_t total = last_start + reach(axis) - s.sizes[i];
        share_padding(call, axis, s.padding, s.padding == VALID || total < 0 ? 0 : total);
    }
    return s;
}

nw_window nw_onnx_window(nw_onnx_call *call, const nw_value *weights) {
    return padded_window(call, weights).window;
}

static int groups_of(nw_onnx_call *call) {
    int groups = nw_narrow(call->job, nw_onnx_int(call, "group", 1));
    const nw_shape *weights = &call->in[1]->type.shape;
    NW_ONNX_VALID(call, groups > 0 && weights->dims[0] % groups == 0,
                  "weights of %s do not form %d groups", nw_shape_text(call->job, weights), groups);
    return groups;
}

nw_conv_attrs nw_onnx_conv_attrs(nw_onnx_call *call) {
    nw_conv_attrs attrs = {.window = nw_onnx_window(call, call->in[1])};
    attrs.groups = groups_of(call);
    return attrs;
}

static nw_value *conv(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_conv_attrs attrs = nw_onnx_conv_attrs(call);
    return nw_planar_conv(call->graph, call->in[0], call->in[1], call->in[2], attrs);
}

static nw_value *conv_transpose(nw_onnx_call *call) {
    nw_onnx_widen(call);
    sliding s = read_window(call, call->in[1]);
    /* Some exporters start the output's shape with the batch and the channels. */
    int given = nw_onnx_ints(call, "output_shape").count, skipped = given == s.rank + 2 ? 2 : 0;
    for (int i = 0; i < s.rank; i++) {
        nw_window_axis *axis = &s.window.axis[i];
        int extra = entry(call, "output_padding", i, s.rank, 0);
        int64_t whole = (int64_t)(s.sizes[i] - 1) * axis->stride + reach(axis) + extra;
        int64_t wanted = (int64_t)s.sizes[i] * axis->stride;
        if (given > 0)
            wanted = entry(call, "output_shape", skipped + i, skipped + s.rank, 0);
        else if (s.padding == VALID || whole < wanted) /* Automatic padding only ever crops. */
            wanted = whole;
        NW_ONNX_VALID(call, given == 0 || wanted - whole < axis->stride,
                      "'output_shape' reaches a whole stride too far");
        if (given > 0 || s.padding != EXPLICIT)
            share_padding(call, axis, s.padding, whole - wanted);
        axis->pad_end = nw_narrow(call->job, (int64_t)axis->pad_end - extra);
    }
    nw_conv_attrs attrs = {.window = s.window, .groups = groups_of(call)};
    return nw_planar_conv_transpose(call->graph, call->in[0], call->in[1], call->in[2], attrs);
}

/* Rounding up adds a window, unless that would start past the input. */
static int overhang(const nw_window_axis *axis, int size) {
    int64_t slack = (int64_t)size + axis->pad_begin + axis->pad_end - reach(axis);
    int64_t missing = (axis->stride - slack % axis->stride) % axis->stride;
    return slack + missing < (int64_t)size + axis->pad_begin ? (int)missing : 0;
}

static nw_pool_attrs pool_attrs(nw_onnx_call *call, nw_reduction reduction) {
    sliding s = padded_window(call, NULL);
    nw_pool_attrs attrs = {.window = s.window, .reduction = reduction};
    bool rounds_up = nw_onnx_flag(call, "ceil_mode", false);
    for (int i = 0; i < s.rank; i++) {
        const nw_window_axis *axis = &s.window.axis[i];
        NW_ONNX_SUPPORTED(call, nw_max(axis->pad_begin, axis->pad_end) < reach(axis),
                          "padding as wide as the window");
        attrs.overhang[i] = rounds_up ? overhang(axis, s.sizes[i]) : 0;
    }
    return attrs;
}

static nw_value *max_pool(nw_onnx_call *call) {
    nw_pool_attrs attrs = pool_attrs(call, NW_MAXIMUM);
    nw_value *y = nw_planar_pool(call->graph, call->in[0], attrs);
    nw_onnx_ignore(call, "storage_order"); /* It concerns only the indices. */
    if (call->output_count > 1 && !call->in[0]->lengths)
        call->out[1] = nw_onnx_pooled_indices(call, &attrs.window, y);
    return y;
}

static nw_value *average_pool(nw_onnx_call *call) {
    nw_pool_attrs attrs = pool_attrs(call, NW_MEAN);
    attrs.counts_padding = nw_onnx_flag(call, "count_include_pad", false);
    return nw_planar_pool(call->graph, call->in[0], attrs);
}

static unsigned spatial_axes(const nw_onnx_call *call) {
    return (1U << nw_onnx_rank_from(call, 2)) - (1U << 2);
}

static nw_value *global_pool(nw_onnx_call *call) {
    nw_reduction reduction = (nw_reduction)call->definition->variant;
    return nw_reduce(call->graph, call->in[0], reduction, spatial_axes(call));
}

/* The mean of each window times its taps. The overhang becomes padding, so that it counts too. */
static nw_value *window_sums(nw_onnx_call *call, nw_value *x) {
    nw_pool_attrs attrs = pool_attrs(call, NW_MEAN);
    attrs.counts_padding = true;
    double taps = 1;
    for (int i = 0; i < x->type.shape.rank - 2; i++) {
        nw_window_axis *axis = &attrs.window.axis[i];
        axis->pad_end = nw_narrow(call->job, (int64_t)axis->pad_end + attrs.overhang[i]);
        attrs.overhang[i] = 0;
        taps *= axis->taps;
    }
    return nw_with_scalar(call->graph, NW_FN_MULTIPLY, nw_planar_pool(call->graph, x, attrs), taps);
}

static nw_value *lp_pool(nw_onnx_call *call) {
    nw_onnx_widen(call);
    nw_graph *graph = call->graph;
    bool global = call->definition->variant;
    double p = (double)nw_onnx_int(call, "p", 2);
    NW_ONNX_VALID(call, p > 0, "p is %g", p);
    nw_value *x = nw_with_scalar(graph, NW_FN_POWER, nw_unary(graph, NW_FN_ABS, call->in[0]), p);
    x = global ? nw_reduce(graph, x, NW_SUM, spatial_axes(call)) : window_sums(call, x);
    return nw_with_scalar(graph, NW_FN_POWER, x, 1 / p);
}

const nw_onnx_operator nw_onnx_windows[] = {
    {"AveragePool", 1, 1, average_pool, 0},
    {"Conv", 2, 3, conv, 0},
    {"ConvTranspose", 2, 3, conv_transpose, 0},
    {"GlobalAveragePool", 1, 1, global_pool, NW_MEAN},
    {"GlobalLpPool", 1, 1, lp_pool, true},
    {"GlobalMaxPool", 1, 1, global_pool, NW_MAXIMUM},
    {"LpPool", 1, 1, lp_pool, false},
    {"MaxPool", 1, 1, max_pool, 0},
    {0},
};
