/* Convolutions and pools. Caffe puts channels first, and the core ops put them last. */
#include "base/limits.h"
#include "import/caffe/layer.h"
#include "import/formulas.h"
#include "import/operands.h"
#include "import/planar.h"

#include <float.h>

/* A field is given once, or for each axis, or under the stem with _h and _w. */
static int entry(const nw_caffe_call *call, const char *name, const char *stem, int axis, int rank,
                 int otherwise) {
    nw_prototxt_list all = nw_caffe_numbers(call, name);
    NW_CAFFE_VALID(call, all.count <= 1 || all.count == rank, "'%s' is given %d times for %d axes",
                   name, all.count, rank);
    if (all.count > 0)
        return nw_prototxt_as_int(all.items[axis % all.count]);
    if (!stem || rank != 2)
        return otherwise;
    return nw_prototxt_int(call->param, nw_format(call->job, "%s_%c", stem, "hw"[axis]), otherwise);
}

static nw_window read_window(const nw_caffe_call *call, int rank, bool dilates) {
    NW_CAFFE_VALID(call, rank >= 1 && rank <= NW_MAX_SPATIAL,
                   "its window has %d axes, where 1 to %d are supported", rank, NW_MAX_SPATIAL);
    nw_window window = {0};
    for (int i = 0; i < rank; i++) {
        nw_window_axis *axis = &window.axis[i];
        axis->taps = entry(call, "kernel_size", "kernel", i, rank, 0);
        axis->stride = entry(call, "stride", "stride", i, rank, 1);
        axis->dilation = dilates ? entry(call, "dilation", NULL, i, rank, 1) : 1;
        axis->pad_begin = axis->pad_end = entry(call, "pad", "pad", i, rank, 0);
        NW_CAFFE_VALID(call, axis->taps > 0, "it needs a 'kernel_size' of at least 1");
        NW_CAFFE_VALID(call, axis->stride > 0 && axis->dilation > 0 && axis->pad_begin >= 0,
                       "a stride or a dilation is below 1, or a pad below 0");
    }
    return window;
}

/* All the axes before the channels count as the batch. */
static nw_value *with_one_batch_axis(const nw_caffe_call *call, nw_value *x, int channel_axis) {
    nw_shape shape = NW_SHAPE(nw_shape_span(call->shape, 0, channel_axis));
    nw_append_axes(call->job, &shape, call->shape, channel_axis, call->shape->rank);
    return nw_reshape(call->graph, x, shape);
}

static nw_value *with_own_batch_axes(const nw_caffe_call *call, nw_value *y, int channel_axis) {
    nw_shape shape = {0};
    nw_append_axes(call->job, &shape, call->shape, 0, channel_axis);
    nw_append_axes(call->job, &shape, &y->type.shape, 1, y->type.shape.rank);
    return nw_reshape(call->graph, y, shape);
}

/* Each bottom gives a top, through the same weights. */
static nw_value *convolution(nw_caffe_call *call) {
    nw_graph *graph = call->graph;
    bool transposed = call->variant;
    int axis = nw_caffe_axis(call, "axis", 1), rank = call->shape->rank - axis - 1;
    nw_conv_attrs attrs = {read_window(call, rank, true),
                           .groups = nw_caffe_size(call, "group", 1)};
    int inputs = call->shape->dims[axis], outputs = nw_caffe_size(call, "num_output", 0);
    nw_prototxt_flag(call->param, "force_nd_im2col", false);
    NW_CAFFE_VALID(call, inputs % attrs.groups == 0 && outputs % attrs.groups == 0,
                   "%d channels and %d outputs do not form %d groups", inputs, outputs,
                   attrs.groups);
    NW_CAFFE_VALID(call, call->out_count == call->in_count, "it needs a 'top' for each 'bottom'");

    nw_shape shape = transposed ? NW_SHAPE(inputs, outputs / attrs.groups)
                                : NW_SHAPE(outputs, inputs / attrs.groups);
    for (int i = 0; i < rank; i++)
        nw_shape_append(call->job, &shape, attrs.window.axis[i].taps);
    nw_value *weights = nw_caffe_weights(call, shape), *bias = NULL;
    if (nw_prototxt_flag(call->param, "bias_term", true))
        bias = nw_caffe_weights(call, NW_SHAPE(outputs));
    for (int i = 0; i < call->in_count; i++) {
        NW_CAFFE_VALID(call, nw_shape_equal(&call->in[i]->type.shape, call->shape),
                       "its bottoms differ in shape");
        nw_value *x = with_one_batch_axis(call, call->in[i], axis);
        x = (transposed ? nw_planar_conv_transpose : nw_planar_conv)(graph, x, weights, bias,
                                                                     attrs);
        call->out[i] = with_own_batch_axes(call, x, axis);
    }
    return call->out[0];
}

/* Splits an axis in two: the taps, and the places of the window. */
static nw_value *unfold(const nw_caffe_call *call, nw_value *x, int axis, nw_window_axis window) {
    nw_pad_attrs pad = {.mode = NW_PAD_CONSTANT};
    pad.begin[axis] = pad.end[axis] = window.pad_begin;
    x = nw_pad(call->graph, x, NULL, pad);
    int64_t slack = x->type.shape.dims[axis] - 1 - (int64_t)(window.taps - 1) * window.dilation;
    NW_CAFFE_VALID(call, slack >= 0, "its window is larger than its bottom");
    nw_type type = {NW_I32, NW_SHAPE(window.taps, (int)slack / window.stride + 1)};
    nw_shape_check(call->job, &type.shape);
    int places = type.shape.dims[1], count = nw_shape_count(&type.shape);
    int32_t *sources = NW_NEW_ARRAY(call->job, int32_t, count);
    for (int i = 0; i < count; i++)
        sources[i] = i / places * window.dilation + i % places * window.stride;
    return nw_gather(call->graph, x, nw_constant(call->graph, type, sources), axis);
}

static nw_value *im2col(nw_caffe_call *call) {
    int axis = nw_caffe_axis(call, "axis", 1), rank = call->shape->rank - axis - 1;
    nw_window window = read_window(call, rank, true);
    nw_prototxt_flag(call->param, "force_nd_im2col", false);
    nw_value *x = with_one_batch_axis(call, call->in[0], axis);
    int taps_first[NW_MAX_RANK] = {0, 1};
    for (int i = 0; i < rank; i++) {
        x = unfold(call, x, 2 + 2 * i, window.axis[i]);
        taps_first[2 + i] = 2 + 2 * i;
        taps_first[2 + rank + i] = 3 + 2 * i;
    }
    x = nw_transpose(call->graph, x, taps_first);
    const nw_shape *from = &x->type.shape;
    nw_shape shape = NW_SHAPE(from->dims[0], nw_shape_span(from, 1, 2 + rank));
    nw_append_axes(call->job, &shape, from, 2 + rank, from->rank);
    return with_own_batch_axes(call, nw_reshape(call->graph, x, shape), axis);
}

typedef enum { MAX, AVE, STOCHASTIC } pool_method;

static pool_method method_of(const nw_caffe_call *call) {
    static const char *const names[] = {"MAX", "AVE", "STOCHASTIC", NULL};
    return (pool_method)nw_prototxt_enum(call->param, "pool", names, MAX);
}

/* Rounding up can add a window that starts past the input. Caffe drops it only if there is padding,
 * and else leaves the lowest float there. */
static nw_value *slide(const nw_caffe_call *call, nw_value *x, nw_window window,
                       nw_reduction reduction, bool rounds_up) {
    nw_pool_attrs attrs = {window, reduction, .counts_padding = reduction == NW_MEAN};
    nw_pad_attrs empty = {.mode = NW_PAD_CONSTANT};
    bool padded = window.axis[0].pad_begin > 0 || window.axis[1].pad_begin > 0;
    for (int i = 0; i < 2; i++) {
        const nw_window_axis *axis = &window.axis[i];
        NW_CAFFE_VALID(call, axis->pad_begin < axis->taps, "its pad is as wide as its window");
        int64_t end = (int64_t)x->type.shape.dims[2 + i] + axis->pad_begin;
        int64_t slack = end + axis->pad_end - axis->taps;
        int64_t missing = rounds_up ? (axis->stride - slack % axis->stride) % axis->stride : 0;
        if (slack + missing < end)
            attrs.overhang[i] = (int)missing;
        else
            empty.end[2 + i] = !padded;
        NW_CAFFE_VALID(call, !empty.end[2 + i] || reduction == NW_MAXIMUM,
                       "its last window lies outside its bottom, and so has no average");
    }
    x = nw_planar_pool(call->graph, x, attrs);
    return nw_pad(call->graph, x, nw_scalar(call->graph, NW_F32, -FLT_MAX), empty);
}

/* With no window, over the whole image. */
static nw_value *pool(const nw_caffe_call *call, nw_value *x, const nw_window *window,
                      pool_method method, bool rounds_up) {
    nw_graph *graph = call->graph;
    if (method == STOCHASTIC) { /* After training, each element is weighted by itself. */
        nw_value *squares = nw_square(graph, x);
        squares = pool(call, squares, window, AVE, rounds_up);
        x = nw_with_scalar(graph, NW_FN_ADD, pool(call, x, window, AVE, rounds_up), FLT_MIN);
        return nw_binary(graph, NW_FN_DIVIDE, squares, x);
    }
    nw_reduction reduction = method == MAX ? NW_MAXIMUM : NW_MEAN;
    return window ? slide(call, x, *window, reduction, rounds_up)
                  : nw_reduce(graph, x, reduction, nw_caffe_axes_from(call, 2));
}

static nw_value *pooling(nw_caffe_call *call) {
    static const char *const roundings[] = {"CEIL", "FLOOR", NULL};
    nw_caffe_check_rank(call, 4, 4);
    /* The second is a common fork's name for the first. */
    bool rounds_up = nw_prototxt_enum(call->param, "round_mode", roundings, 0) == 0 &&
                     nw_prototxt_flag(call->param, "ceil_mode", true);
    if (!nw_prototxt_flag(call->param, "global_pooling", false)) {
        nw_window window = read_window(call, 2, false);
        return pool(call, call->in[0], &window, method_of(call), rounds_up);
    }
    for (int i = 0; i < 2; i++)
        NW_CAFFE_VALID(call,
                       entry(call, "pad", "pad", i, 2, 0) == 0 &&
                           entry(call, "stride", "stride", i, 2, 1) == 1,
                       "global pooling takes no pad or stride");
    return pool(call, call->in[0], NULL, method_of(call), rounds_up);
}

/* Level i pools into 2^i by 2^i bins. */
static nw_value *pyramid_pooling(nw_caffe_call *call) {
    nw_caffe_check_rank(call, 4, 4);
    int levels = nw_caffe_size(call, "pyramid_height", 0), items = call->shape->dims[0];
    NW_CAFFE_VALID(call, levels <= NW_MAX_PYRAMID_LEVELS,
                   "'pyramid_height' is over the limit of %d", NW_MAX_PYRAMID_LEVELS);
    if (levels == 1)
        return pool(call, call->in[0], NULL, method_of(call), true);
    nw_value *parts[NW_MAX_PYRAMID_LEVELS];
    for (int level = 0; level < levels; level++) {
        nw_window window = {0};
        for (int i = 0; i < 2; i++) {
            int size = call->shape->dims[2 + i], taps = nw_divide_up(size, 1 << level);
            int pad = (int)((((int64_t)taps << level) - size + 1) / 2);
            window.axis[i] = (nw_window_axis){taps, taps, 1, pad, pad};
        }
        nw_value *y = pool(call, call->in[0], &window, method_of(call), true);
        parts[level] =
            nw_reshape(call->graph, y, NW_SHAPE(items, nw_shape_span(&y->type.shape, 1, 4)));
    }
    return nw_concat(call->graph, parts, levels, 1);
}

const nw_caffe_kind nw_caffe_windows[] = {
    {"Convolution", "convolution_param", 1, NW_CAFFE_MANY, convolution, false},
    {"Deconvolution", "convolution_param", 1, NW_CAFFE_MANY, convolution, true},
    {"Im2col", "convolution_param", 1, 1, im2col, 0},
    {"Pooling", "pooling_param", 1, 1, pooling, 0},
    {"SPP", "spp_param", 1, 1, pyramid_pooling, 0},
    {0},
};
