/* Operators that keep every element, and change the shape or the order. */
#include "import/onnx/operator.h"

static nw_value *identity(nw_onnx_call *call) {
    call->results[0] = call->items[0];
    return call->in[0];
}

static nw_value *dropout(nw_onnx_call *call) {
    nw_onnx_ignore(call, "is_test");
    nw_onnx_ignore(call, "ratio");
    nw_onnx_ignore(call, "seed");
    bool trains = call->in[2] && nw_onnx_known_number(call, 2) != 0;
    NW_ONNX_SUPPORTED(call, !trains || (call->in[1] && nw_onnx_known_number(call, 1) == 0),
                      "training mode");
    if (call->output_count > 1 && call->opset >= 12) /* Until then, only training had a mask. */
        call->out[1] =
            nw_expand(call->graph, nw_scalar(call->graph, NW_BOOL, 1), call->in[0]->type.shape);
    return call->in[0];
}

static nw_value *reshape(nw_onnx_call *call) {
    const nw_shape *from = &call->in[0]->type.shape;
    NW_ONNX_VALID(call, call->opset < 5 || call->in[1], "the new shape is missing");
    nw_integers sizes = nw_onnx_moved_ints(call, "shape", 1, 5);
    bool zero_copies = !nw_onnx_flag(call, "allowzero", false);
    nw_integers copied = {0};
    for (int axis = 0; axis < sizes.count; axis++) {
        bool copies = sizes.items[axis] == 0 && zero_copies;
        NW_PUSH(call->job, copied,
                copies ? from->dims[nw_onnx_axis(call, axis, from->rank)] : sizes.items[axis]);
    }
    return nw_reshape_inferring(call->graph, call->in[0], copied);
}

static nw_value *flatten(nw_onnx_call *call) {
    const nw_shape *from = &call->in[0]->type.shape;
    int64_t given = nw_onnx_int(call, "axis", 1);
    int axis = given == from->rank ? from->rank : nw_onnx_axis(call, given, from->rank);
    return nw_reshape(
        call->graph, call->in[0],
        NW_SHAPE(nw_shape_span(from, 0, axis), nw_shape_span(from, axis, from->rank)));
}

static nw_value *squeeze(nw_onnx_call *call) {
    const nw_shape *from = &call->in[0]->type.shape;
    unsigned mask = nw_onnx_axis_mask(call, nw_onnx_moved_ints(call, "axes", 1, 13), from->rank);
    return nw_squeeze(call->graph, call->in[0], mask ? mask : nw_unit_axes(call->in[0]));
}

static nw_value *unsqueeze(nw_onnx_call *call) {
    const nw_shape *from = &call->in[0]->type.shape;
    nw_integers axes = nw_onnx_moved_ints(call, "axes", 1, 13);
    NW_ONNX_VALID(call, axes.count > 0 || call->in[1], "the axes are missing");
    unsigned mask = nw_onnx_axis_mask(call, axes, from->rank + axes.count);
    return nw_unsqueeze(call->graph, call->in[0], mask);
}

static nw_value *transpose(nw_onnx_call *call) {
    int rank = call->in[0]->type.shape.rank, perm[NW_MAX_RANK] = {0};
    nw_integers axes = nw_onnx_axes(call, nw_onnx_ints(call, "perm"), rank, 0);
    NW_ONNX_VALID(call, axes.count == 0 || axes.count == rank, "perm names %d axes of %d",
                  axes.count, rank);
    for (int axis = 0; axis < rank; axis++)
        perm[axis] = axes.count > 0 ? (int)axes.items[axis] : rank - 1 - axis;
    return nw_transpose(call->graph, call->in[0], perm);
}

static nw_value *expand(nw_onnx_call *call) {
    nw_shape shape = nw_shape_of(call->job, nw_onnx_known_ints(call, 1));
    shape = nw_shape_broadcast(call->job, &call->in[0]->type.shape, &shape);
    return nw_expand(call->graph, call->in[0], shape);
}

static nw_value *tile(nw_onnx_call *call) {
    return nw_tile(call->graph, call->in[0], nw_onnx_known_ints(call, 1));
}

/* Works with channels last, as the convolutions around it do. */
static nw_value *move_blocks(nw_onnx_call *call) {
    static const char *const modes[] = {"DCR", "CRD", NULL};
    nw_graph *graph = call->graph;
    bool to_space = call->definition->variant;
    int block = nw_narrow(call->job, nw_onnx_required_int(call, "blocksize"));
    nw_onnx_rank_from(call, 4);
    nw_value *x = nw_to_channels_last(graph, call->in[0]);
    x = to_space ? nw_depth_to_space(graph, x, block, nw_onnx_choice(call, "mode", modes, 0) == 1)
                 : nw_space_to_depth(graph, x, block);
    return nw_to_channels_first(graph, x);
}

const nw_onnx_operator nw_onnx_shaping[] = {
    {"DepthToSpace", 1, 1, move_blocks, true},
    {"Dropout", 1, 3, dropout, 0},
    {"Expand", 2, 2, expand, 0},
    {"Flatten", 1, 1, flatten, 0},
    {"Identity", 1, 1, identity, NW_ONNX_ON_ITEMS},
    {"Reshape", 1, 2, reshape, 0},
    {"SpaceToDepth", 1, 1, move_blocks, false},
    {"Squeeze", 1, 2, squeeze, 0},
    {"Tile", 2, 2, tile, 0},
    {"Transpose", 1, 1, transpose, 0},
    {"Unsqueeze", 1, 2, unsqueeze, 0},
    {0},
};
