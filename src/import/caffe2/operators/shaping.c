/* Operators that arrange, cut and join. */
#include "import/caffe2/operator.h"

static nw_value *reorder(nw_onnx_call *call) {
    nw_onnx_rank_from(call, 3);
    bool to_last = call->definition->variant;
    return (to_last ? nw_to_channels_last : nw_to_channels_first)(call->graph, call->in[0]);
}

static nw_value *reshape(nw_onnx_call *call) {
    if (!call->in[1])
        call->opset = 1; /* The shape is an attribute. */
    return nw_onnx_apply(call, "Reshape", call->in, call->input_count);
}

static nw_value *flatten_to_vector(nw_onnx_call *call) {
    return nw_flatten(call->graph, call->in[0]);
}

/* Without an `axis`, that of an image's channels. */
static int joined_axis(nw_onnx_call *call, int rank) {
    int64_t axis = nw_onnx_int(call, "axis", nw_caffe2_channels_are_last(call) ? 3 : 1);
    return nw_onnx_axis(call, axis, rank);
}

static nw_value *concat(nw_onnx_call *call) {
    bool stacks = nw_onnx_flag(call, "add_axis", false);
    int axis = joined_axis(call, call->in[0]->type.shape.rank + stacks);
    return (stacks ? nw_stack : nw_concat)(call->graph, call->in, call->input_count, axis);
}

static nw_value *split(nw_onnx_call *call) {
    NW_ONNX_SUPPORTED(call, !nw_onnx_flag(call, "add_axis", false), "add_axis=1");
    nw_caffe2_set_int(call, "axis", joined_axis(call, call->in[0]->type.shape.rank));
    if (call->in[1])
        nw_caffe2_set_ints(call, "split", nw_onnx_known_ints(call, 1));
    return nw_onnx_apply(call, "Split", call->in, 1);
}

/* Here -1 stands for the end itself, not for the last element. */
static void restate_bounds(nw_onnx_call *call, const char *name, int input) {
    nw_integers bounds =
        call->in[input] ? nw_onnx_known_ints(call, input) : nw_onnx_ints(call, name);
    NW_FOR_EACH (bound, bounds)
        if (*bound < 0)
            *bound = *bound == -1 ? INT32_MAX : *bound + 1;
    nw_caffe2_set_ints(call, name, bounds);
}

static nw_value *slice(nw_onnx_call *call) {
    restate_bounds(call, "starts", 1);
    restate_bounds(call, "ends", 2);
    return nw_onnx_apply(call, "Slice", call->in, 1);
}

static nw_value *tile(nw_onnx_call *call) {
    int rank = call->in[0]->type.shape.rank;
    int tiled = nw_onnx_axis(call, nw_onnx_int(call, "axis", 0), rank);
    int64_t tiles = nw_onnx_int(call, "tiles", 1);
    nw_integers repeats = {0};
    for (int axis = 0; axis < rank; axis++)
        NW_PUSH(call->job, repeats, axis == tiled ? tiles : 1);
    return nw_tile(call->graph, call->in[0], repeats);
}

const nw_onnx_operator nw_caffe2_shaping[] = {
    {"Concat", 1, NW_ONNX_VARIADIC, concat, 0},
    {"DepthConcat", 1, NW_ONNX_VARIADIC, concat, 0},
    {"DepthSplit", 1, 2, split, 0},
    {"FlattenToVec", 1, 1, flatten_to_vector, 0},
    {"NCHW2NHWC", 1, 1, reorder, true},
    {"NHWC2NCHW", 1, 1, reorder, false},
    {"Reshape", 1, 2, reshape, 0},
    {"Slice", 1, 3, slice, 0},
    {"Split", 1, 2, split, 0},
    {"Tile", 1, 1, tile, 0},
    {0},
};
