/* Operators that keep every element, and change the shape or the order. */
#include "import/onnx/operator.h"

static nw_value *identity(nw_onnx_call *call) { return call->in[0]; }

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
    nw_shape to = {0};
    int inferred = -1;
    for (int axis = 0; axis < sizes.count; axis++) {
        int64_t size = sizes.items[axis];
        if (size == 0 && zero_copies)
            size = from->dims[nw_onnx_axis(call, axis, from->rank)];
        if (size == -1 && inferred < 0)
            inferred = axis;
        nw_shape_append(call->job, &to, axis == inferred ? 1 : size);
    }
    nw_shape_check(call->job, &to);
    if (inferred >= 0) {
        int others = nw_shape_count(&to);
        NW_ONNX_VALID(call, others > 0 && nw_shape_count(from) % others == 0,
                      "%s does not divide into parts of %s", nw_shape_text(call->job, from),
                      nw_shape_text(call->job, &to));
        to.dims[inferred] = nw_shape_count(from) / others;
    }
    return nw_reshape(call->graph, call->in[0], to);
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
    nw_shape to = {0};
    for (int axis = 0; axis < from->rank; axis++) {
        int size = from->dims[axis];
        if (mask ? mask >> axis & 1 : size == 1)
            NW_ONNX_VALID(call, size == 1, "axis %d has size %d, not 1", axis, size);
        else
            nw_shape_append(call->job, &to, size);
    }
    return nw_reshape(call->graph, call->in[0], to);
}

static nw_value *unsqueeze(nw_onnx_call *call) {
    const nw_shape *from = &call->in[0]->type.shape;
    nw_integers axes = nw_onnx_moved_ints(call, "axes", 1, 13);
    NW_ONNX_VALID(call, axes.count > 0 || call->in[1], "the axes are missing");
    unsigned mask = nw_onnx_axis_mask(call, axes, from->rank + axes.count);
    nw_shape to = {0};
    for (int axis = 0, next = 0; axis < from->rank + axes.count; axis++)
        nw_shape_append(call->job, &to, mask >> axis & 1 ? 1 : from->dims[next++]);
    return nw_reshape(call->graph, call->in[0], to);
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
    nw_shape shape = nw_onnx_shape(call, nw_onnx_known_ints(call, 1));
    shape = nw_shape_broadcast(call->job, &call->in[0]->type.shape, &shape);
    return nw_expand(call->graph, call->in[0], shape);
}

static nw_value *tile(nw_onnx_call *call) {
    nw_value *x = call->in[0];
    nw_shape shape = x->type.shape, repeats = nw_onnx_shape(call, nw_onnx_known_ints(call, 1));
    NW_ONNX_VALID(call, repeats.rank == shape.rank, "there are %d repeats for %d axes",
                  repeats.rank, shape.rank);
    for (int axis = shape.rank - 1; axis >= 0; axis--) {
        int outer = nw_shape_span(&shape, 0, axis), inner = nw_shape_span(&shape, axis, shape.rank);
        if (repeats.dims[axis] == 1)
            continue;
        x = nw_reshape(call->graph, x, NW_SHAPE(outer, 1, inner));
        x = nw_expand(call->graph, x, NW_SHAPE(outer, repeats.dims[axis], inner));
        shape.dims[axis] = nw_narrow(call->job, (int64_t)shape.dims[axis] * repeats.dims[axis]);
        nw_shape_check(call->job, &shape);
    }
    return nw_reshape(call->graph, x, shape);
}

static int block_size(nw_onnx_call *call) {
    int block = nw_narrow(call->job, nw_onnx_required_int(call, "blocksize"));
    NW_ONNX_VALID(call, block > 0 && call->in[0]->type.shape.rank == 4,
                  "it needs four axes and a positive block size");
    return block;
}

/* Works with channels last, as the convolutions around it do. */
static nw_value *move_blocks(const nw_onnx_call *call, nw_shape split, const int *perm,
                             nw_shape merged) {
    nw_value *x = nw_reshape(call->graph, nw_to_channels_last(call->graph, call->in[0]), split);
    x = nw_reshape(call->graph, nw_transpose(call->graph, x, perm), merged);
    return nw_to_channels_first(call->graph, x);
}

static const int swap_rows_and_columns[] = {0, 1, 3, 2, 4, 5};

static nw_value *depth_to_space(nw_onnx_call *call) {
    static const char *const modes[] = {"DCR", "CRD", NULL};
    int block = block_size(call);
    const int *dims = call->in[0]->type.shape.dims;
    int n = dims[0], c = dims[1] / block / block, h = dims[2], w = dims[3];
    NW_ONNX_VALID(call, c * block * block == dims[1], "%d channels do not fill blocks of %dx%d",
                  dims[1], block, block);
    nw_shape merged = NW_SHAPE(n, nw_narrow(call->job, (int64_t)h * block),
                               nw_narrow(call->job, (int64_t)w * block), c);
    if (nw_onnx_choice(call, "mode", modes, 0) == 0)
        return move_blocks(call, NW_SHAPE(n, h, w, block, block, c), swap_rows_and_columns, merged);
    return move_blocks(call, NW_SHAPE(n, h, w, c, block, block), (int[]){0, 1, 4, 2, 5, 3}, merged);
}

static nw_value *space_to_depth(nw_onnx_call *call) {
    int block = block_size(call);
    const int *dims = call->in[0]->type.shape.dims;
    int n = dims[0], c = dims[1], h = dims[2] / block, w = dims[3] / block;
    NW_ONNX_VALID(call, dims[2] % block == 0 && dims[3] % block == 0,
                  "blocks of %dx%d do not tile %dx%d", block, block, dims[2], dims[3]);
    int depth = nw_narrow(call->job, (int64_t)c * nw_narrow(call->job, (int64_t)block * block));
    return move_blocks(call, NW_SHAPE(n, h, block, w, block, c), swap_rows_and_columns,
                       NW_SHAPE(n, h, w, depth));
}

const nw_onnx_operator nw_onnx_shaping[] = {
    {"DepthToSpace", 1, 1, depth_to_space, 0},
    {"Dropout", 1, 3, dropout, 0},
    {"Expand", 2, 2, expand, 0},
    {"Flatten", 1, 1, flatten, 0},
    {"Identity", 1, 1, identity, 0},
    {"Reshape", 1, 2, reshape, 0},
    {"SpaceToDepth", 1, 1, space_to_depth, 0},
    {"Squeeze", 1, 2, squeeze, 0},
    {"Tile", 2, 2, tile, 0},
    {"Transpose", 1, 1, transpose, 0},
    {"Unsqueeze", 1, 2, unsqueeze, 0},
    {0},
};
