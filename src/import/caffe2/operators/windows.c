/* Convolutions and pools. */
#include "import/caffe2/operator.h"

/* The values of `legacy_pad`. */
enum { EXPLICIT, VALID, SAME, CAFFE_POOLING };

/* One entry for each spatial axis, or two for pads. */
static nw_integers entries(nw_onnx_call *call, const char *name, int count, int least) {
    nw_integers given = nw_caffe2_spatial(call, name), list = {0};
    NW_ONNX_VALID(call, given.count == 0 || given.count == count,
                  "'%s' has %d entries, where %d belong", name, given.count, count);
    for (int i = 0; i < count; i++) {
        int entry = given.count > 0 ? nw_narrow(call->job, given.items[i]) : least;
        NW_ONNX_VALID(call, entry >= least, "'%s' has an entry below %d", name, least);
        NW_PUSH(call->job, list, entry);
    }
    return list;
}

static bool all_are(nw_integers list, int64_t number) {
    bool all = true;
    NW_FOR_EACH (entry, list)
        all &= *entry == number;
    return all;
}

typedef struct {
    nw_integers kernel, strides, pads;
} window;

/* Restates the window as ONNX spells it. The pads may still be changed in place. */
static window read_window(nw_onnx_call *call) {
    int rank = nw_onnx_rank_from(call, 3) - 2;
    NW_ONNX_VALID(call, nw_caffe2_spatial(call, "kernel").count > 0, "'kernel' is missing");
    window w = {entries(call, "kernel", rank, 1), entries(call, "stride", rank, 1),
                entries(call, "pad", 2 * rank, 0)};
    nw_caffe2_set_ints(call, "dilations", entries(call, "dilation", rank, 1));
    nw_caffe2_set_ints(call, "kernel_shape", w.kernel);
    nw_caffe2_set_ints(call, "strides", w.strides);
    nw_caffe2_set_ints(call, "pads", w.pads);
    return w;
}

/* How far the last of that many windows reaches past the input, were there no padding. */
static int64_t overreach(const window *w, int axis, int size, int64_t windows) {
    return (windows - 1) * w->strides.items[axis] + w->kernel.items[axis] - size;
}

static void apply_legacy_padding(nw_onnx_call *call, window w) {
    int64_t legacy = nw_onnx_int(call, "legacy_pad", EXPLICIT);
    NW_ONNX_SUPPORTED(call, legacy >= EXPLICIT && legacy <= CAFFE_POOLING, "legacy_pad=%lld",
                      (long long)legacy);
    NW_ONNX_VALID(call, (legacy != VALID && legacy != SAME) || all_are(w.pads, 0),
                  "'pad' contradicts 'legacy_pad'");
    if (legacy < SAME)
        return;
    NW_ONNX_SUPPORTED(call, all_are(nw_onnx_ints(call, "dilations"), 1),
                      "dilation with legacy_pad=%d", (int)legacy);
    for (int i = 0; i < w.kernel.count; i++) {
        int size = call->in[0]->type.shape.dims[2 + i];
        int64_t *begin = &w.pads.items[i], stride = w.strides.items[i];
        int64_t windows = (size + stride - 1) / stride;
        if (legacy == SAME) {
            *begin = overreach(&w, i, size, windows) / 2;
        } else { /* Caffe rounds up, but starts no window in the padding. */
            windows = (size + 2 * *begin - w.kernel.items[i] + stride - 1) / stride + 1;
            windows -= *begin > 0 && (windows - 1) * stride >= size + *begin;
        }
        NW_ONNX_SUPPORTED(call, *begin >= 0, "SAME padding that crops the input");
        int64_t end = overreach(&w, i, size, windows) - *begin;
        w.pads.items[w.kernel.count + i] = end > 0 ? end : 0;
    }
}

static nw_value *conv_channels_first(nw_onnx_call *call) {
    apply_legacy_padding(call, read_window(call));
    return nw_onnx_apply(call, "Conv", call->in, call->input_count);
}

static nw_value *conv(nw_onnx_call *call) {
    nw_value *y = nw_caffe2_in_order(call, 2, conv_channels_first);
    return call->definition->variant ? nw_onnx_apply(call, "Relu", &y, 1) : y;
}

static nw_value *conv_transpose_channels_first(nw_onnx_call *call) {
    window w = read_window(call);
    NW_ONNX_SUPPORTED(call, nw_onnx_int(call, "legacy_pad", EXPLICIT) == EXPLICIT, "legacy_pad");
    NW_ONNX_SUPPORTED(call, all_are(nw_onnx_ints(call, "dilations"), 1), "dilation");
    nw_caffe2_set_ints(call, "output_padding", entries(call, "adj", w.kernel.count, 0));
    return nw_onnx_apply(call, "ConvTranspose", call->in, call->input_count);
}

static nw_value *conv_transpose(nw_onnx_call *call) {
    return nw_caffe2_in_order(call, 2, conv_transpose_channels_first);
}

static nw_value *pool_channels_first(nw_onnx_call *call) {
    bool averages = call->definition->variant == NW_MEAN;
    NW_ONNX_SUPPORTED(call, all_are(nw_caffe2_spatial(call, "dilation"), 1), "dilation");
    if (!nw_onnx_flag(call, "global_pooling", false)) {
        apply_legacy_padding(call, read_window(call));
        return nw_onnx_apply(call, averages ? "AveragePool" : "MaxPool", call->in, 1);
    }
    NW_ONNX_VALID(call,
                  all_are(nw_caffe2_spatial(call, "pad"), 0) &&
                      all_are(nw_caffe2_spatial(call, "stride"), 1),
                  "a global pool has no padding and no stride");
    nw_caffe2_spatial(call, "kernel"); /* The input's size replaces it. */
    nw_onnx_ignore(call, "legacy_pad");
    nw_onnx_ignore(call, "count_include_pad");
    return nw_onnx_apply(call, averages ? "GlobalAveragePool" : "GlobalMaxPool", call->in, 1);
}

static nw_value *pool(nw_onnx_call *call) {
    return nw_caffe2_in_order(call, 1, pool_channels_first);
}

const nw_onnx_operator nw_caffe2_windows[] = {
    {"AveragePool", 1, 1, pool, NW_MEAN},
    {"AveragePool1D", 1, 1, pool, NW_MEAN},
    {"AveragePool2D", 1, 1, pool, NW_MEAN},
    {"AveragePool3D", 1, 1, pool, NW_MEAN},
    {"Conv", 2, 3, conv, false},
    {"Conv1D", 2, 3, conv, false},
    {"Conv2D", 2, 3, conv, false},
    {"Conv3D", 2, 3, conv, false},
    {"ConvRelu", 2, 3, conv, true},
    {"ConvTranspose", 2, 3, conv_transpose, 0},
    {"MaxPool", 1, 1, pool, NW_MAXIMUM},
    {"MaxPool1D", 1, 1, pool, NW_MAXIMUM},
    {"MaxPool2D", 1, 1, pool, NW_MAXIMUM},
    {"MaxPool3D", 1, 1, pool, NW_MAXIMUM},
    {0},
};
