/* The other operators that have an `order`. Their builders see channels first. */
#include "import/caffe2/operator.h"

static nw_value *by_channel(const nw_onnx_call *call, int input) {
    const nw_shape *shape = &call->in[0]->type.shape;
    nw_value *term = call->in[input];
    term = nw_flatten(call->graph, term);
    return nw_onnx_fitting(call, nw_align(call->graph, term, 1, shape->rank), shape);
}

static nw_value *affine_channel(nw_onnx_call *call) {
    nw_onnx_ignore(call, "is_learnable");
    nw_value *y = nw_binary(call->graph, NW_FN_MULTIPLY, call->in[0], by_channel(call, 1));
    return nw_binary(call->graph, NW_FN_ADD, y, by_channel(call, 2));
}

static nw_value *prelu(nw_onnx_call *call) {
    return nw_binary(call->graph, NW_FN_PRELU, call->in[0], by_channel(call, 1));
}

static nw_value *batch_norm(nw_onnx_call *call) {
    NW_ONNX_SUPPORTED(call, nw_onnx_flag(call, "is_test", false), "training mode (is_test=0)");
    return nw_onnx_apply(call, "BatchNormalization", call->in, call->input_count);
}

static nw_value *instance_norm(nw_onnx_call *call) {
    return nw_onnx_apply(call, "InstanceNormalization", call->in, call->input_count);
}

static nw_value *group_norm(nw_onnx_call *call) {
    nw_onnx_ignore(call, "is_test");
    nw_caffe2_set_int(call, "num_groups", nw_onnx_int(call, "group", 32));
    call->opset = 21; /* Scale and bias are by channel. */
    return nw_onnx_apply(call, "GroupNormalization", call->in, call->input_count);
}

static nw_value *local_response_norm(nw_onnx_call *call) {
    nw_onnx_required(call, "alpha", NW_ONNX_FLOAT); /* ONNX's defaults are not Caffe2's. */
    nw_onnx_required(call, "beta", NW_ONNX_FLOAT);
    NW_ONNX_VALID(call, nw_onnx_required_int(call, "size") % 2 == 1, "'size' must be odd");
    return nw_onnx_apply(call, "LRN", call->in, 1);
}

static nw_value *channel_shuffle(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_caffe2_spatial(call, "kernel"); /* It once derived from the pools, and needed one. */
    nw_value *x = nw_to_channels_last(graph, call->in[0]);
    int channels = nw_channels(x), groups = nw_narrow(call->job, nw_onnx_int(call, "group", 1));
    NW_ONNX_VALID(call, groups > 0 && channels % groups == 0, "%d channels do not form %d groups",
                  channels, groups);
    nw_shape shape = x->type.shape;
    int pixels = nw_shape_span(&shape, 0, shape.rank - 1);
    x = nw_reshape(graph, x, NW_SHAPE(pixels, groups, channels / groups));
    x = nw_transpose(graph, x, (int[]){0, 2, 1});
    return nw_to_channels_first(graph, nw_reshape(graph, x, shape));
}

static void require_image(const nw_onnx_call *call) {
    NW_ONNX_VALID(call, call->in[0]->type.shape.rank == 4, "it needs four axes, but gets %s",
                  nw_type_text(call->job, &call->in[0]->type));
}

static nw_value *pad_image(nw_onnx_call *call) {
    require_image(call);
    nw_integers sides = nw_caffe2_spatial(call, "pad"), pads = {0};
    NW_ONNX_VALID(call, sides.count == 4, "it needs four pads");
    for (int i = 0; i < 8; i++) /* None for the batch and the channels. */
        NW_PUSH(call->job, pads, i % 4 < 2 ? 0 : sides.items[i / 4 * 2 + i % 2]);
    nw_caffe2_set_ints(call, "pads", pads);
    return nw_onnx_apply(call, "Pad", call->in, 1);
}

static nw_value *resize(nw_onnx_call *call, nw_resize_attrs attrs) {
    static const char *const names[] = {"height_scale", "width_scale"};
    require_image(call);
    nw_tensor given = call->in[1] ? nw_onnx_known(call, 1) : (nw_tensor){0};
    NW_ONNX_VALID(call, !call->in[1] || nw_shape_count(&given.type.shape) == 2,
                  "it needs two scales");
    attrs.axes = (nw_axes){2, 2};
    for (int i = 0; i < 2; i++) {
        float scale = nw_onnx_float(call, names[i], 1);
        attrs.scales[i] = call->in[1] ? (float)nw_tensor_real(&given, i) : scale;
        float size = attrs.scales[i] * (float)call->in[0]->type.shape.dims[2 + i];
        NW_ONNX_VALID(call, attrs.scales[i] > 0 && size < 0x1p31F, "%s is %g", names[i],
                      attrs.scales[i]);
        attrs.sizes[i] = (int)size;
    }
    return nw_resize(call->graph, call->in[0], attrs);
}

static nw_value *resize_nearest(nw_onnx_call *call) {
    return resize(call, (nw_resize_attrs){.mode = NW_RESIZE_NEAREST,
                                          .coordinates = NW_ASYMMETRIC,
                                          .rounding = NW_ROUND_FLOOR});
}

static nw_value *upsample_bilinear(nw_onnx_call *call) {
    NW_ONNX_SUPPORTED(call, !nw_caffe2_channels_are_last(call), "the order NHWC");
    return resize(call,
                  (nw_resize_attrs){.mode = NW_RESIZE_LINEAR, .coordinates = NW_ALIGN_CORNERS});
}

enum { AFFINE, SHUFFLE, GROUP_NORM, INSTANCE_NORM, LRN, PRELU, PAD, NEAREST, BATCH_NORM };

static nw_value *in_order(nw_onnx_call *call) {
    static nw_value *(*const builders[])(nw_onnx_call *) = {
        [AFFINE] = affine_channel,   [SHUFFLE] = channel_shuffle,
        [GROUP_NORM] = group_norm,   [INSTANCE_NORM] = instance_norm,
        [LRN] = local_response_norm, [PRELU] = prelu,
        [PAD] = pad_image,           [NEAREST] = resize_nearest,
        [BATCH_NORM] = batch_norm};
    return nw_caffe2_in_order(call, 1, builders[call->definition->variant]);
}

const nw_onnx_operator nw_caffe2_images[] = {
    {"AffineChannel", 3, 3, in_order, AFFINE},
    {"ChannelShuffle", 1, 1, in_order, SHUFFLE},
    {"GroupNorm", 3, 3, in_order, GROUP_NORM},
    {"InstanceNorm", 3, 3, in_order, INSTANCE_NORM},
    {"LRN", 1, 1, in_order, LRN},
    {"PRelu", 2, 2, in_order, PRELU},
    {"PadImage", 1, 1, in_order, PAD},
    {"ResizeNearest", 1, 2, in_order, NEAREST},
    {"SpatialBN", 5, 5, in_order, BATCH_NORM},
    {"UpsampleBilinear", 1, 2, upsample_bilinear, 0},
    {0},
};
