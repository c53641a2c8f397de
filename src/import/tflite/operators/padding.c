/* Operators that pad, and the two that move blocks into the batch and back. */
#include "import/arrange.h"
#include "import/tflite/operator.h"

/* From an input with a pair for each of `count` axes, which start at `first`. */
static nw_pad_attrs margins_of(const nw_tflite_call *call, int input, int first, int count) {
    nw_integers pairs = nw_tflite_known_ints(call, input);
    NW_VALID(call->job, pairs.count == 2 * count, "there are %d margins for %d axes", pairs.count,
             count);
    nw_pad_attrs margins = {.mode = NW_PAD_CONSTANT};
    for (int i = 0; i < pairs.count; i++) {
        NW_VALID(call->job, pairs.items[i] >= 0, "a margin is negative");
        (i % 2 ? margins.end : margins.begin)[first + i / 2] = nw_narrow(call->job, pairs.items[i]);
    }
    return margins;
}

static nw_value *zero_of(const nw_tflite_call *call) {
    return nw_scalar(call->graph, call->in[0]->type.dtype,
                     call->outputs[0]->quantization.zero_point);
}

static nw_value *pad(nw_tflite_call *call) {
    if (call->in[2])
        nw_tflite_check_not_rescaled(call, 2);
    nw_pad_attrs margins = margins_of(call, 1, 0, call->in[0]->type.shape.rank);
    return nw_pad(call->graph, call->in[0], call->in[2] ? call->in[2] : zero_of(call), margins);
}

static nw_value *mirror_pad(nw_tflite_call *call) {
    enum { REFLECT, SYMMETRIC };
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0];
    int mode = nw_tflite_int(call, "mode", REFLECT), rank = x->type.shape.rank;
    NW_SUPPORTED(call->job, mode == REFLECT || mode == SYMMETRIC, "mode number %d", mode);
    nw_pad_attrs margins = margins_of(call, 1, 0, rank);
    for (int axis = 0; axis < rank; axis++) {
        int size = x->type.shape.dims[axis], begin = margins.begin[axis], end = margins.end[axis];
        NW_VALID(call->job, nw_max(begin, end) <= size - (mode == REFLECT),
                 "axis %d is too short to mirror", axis);
        if (mode == REFLECT)
            continue;
        nw_value *mirror = nw_reverse(graph, x, axis);
        nw_value *parts[] = {nw_slice_range(graph, mirror, axis, size - begin, size, 1), x, NULL};
        parts[2] = nw_slice_range(graph, mirror, axis, 0, end, 1);
        x = nw_concat(graph, parts, NW_COUNT_OF(parts), axis);
    }
    margins.mode = NW_PAD_REFLECT;
    return mode == REFLECT ? nw_pad(graph, x, NULL, margins) : x;
}

/* For the one or two axes between the batch and the channels. */
static nw_shape blocks_of(const nw_tflite_call *call) {
    nw_shape blocks = nw_shape_of(call->job, nw_tflite_known_ints(call, 1));
    NW_VALID(call->job, blocks.rank >= 1 && blocks.rank <= 2 && nw_shape_count(&blocks) > 0,
             "its blocks are %s", nw_shape_text(call->job, &blocks));
    nw_tflite_ranked(call, 0, blocks.rank + 2);
    return blocks;
}

static nw_value *space_to_batch(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_shape blocks = blocks_of(call);
    nw_value *x = nw_pad(graph, call->in[0], zero_of(call), margins_of(call, 2, 1, blocks.rank));
    for (int axis = blocks.rank; axis > 0; axis--) {
        nw_shape shape = x->type.shape;
        int block = blocks.dims[axis - 1], size = shape.dims[axis];
        NW_VALID(call->job, size % block == 0, "blocks of %d do not tile %d", block, size);
        x = nw_reshape(graph, x,
                       NW_SHAPE(nw_shape_span(&shape, 0, axis), size / block, block,
                                nw_shape_span(&shape, axis + 1, shape.rank)));
        shape.dims[0] = nw_narrow(call->job, (int64_t)shape.dims[0] * block);
        shape.dims[axis] /= block;
        x = nw_reshape(graph, nw_transpose(graph, x, (int[]){2, 0, 1, 3}), shape);
    }
    return x;
}

static nw_value *batch_to_space(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_shape blocks = blocks_of(call);
    nw_pad_attrs crops = margins_of(call, 2, 1, blocks.rank);
    nw_value *x = call->in[0];
    for (int axis = 1; axis <= blocks.rank; axis++) {
        nw_shape shape = x->type.shape;
        int block = blocks.dims[axis - 1];
        NW_VALID(call->job, shape.dims[0] % block == 0, "the batch does not fill blocks of %s",
                 nw_shape_text(call->job, &blocks));
        shape.dims[0] /= block;
        x = nw_reshape(graph, x,
                       NW_SHAPE(block, nw_shape_span(&shape, 0, axis + 1),
                                nw_shape_span(&shape, axis + 1, shape.rank)));
        shape.dims[axis] = nw_narrow(call->job, (int64_t)shape.dims[axis] * block);
        x = nw_reshape(graph, nw_transpose(graph, x, (int[]){1, 0, 2}), shape);
        int end = shape.dims[axis] - crops.end[axis];
        NW_VALID(call->job, crops.begin[axis] <= end, "it crops more than axis %d holds", axis);
        x = nw_slice_range(graph, x, axis, crops.begin[axis], end, 1);
    }
    return x;
}

const nw_tflite_operator nw_tflite_padding[] = {
    {"BATCH_TO_SPACE_ND", NW_TFLITE_ANY, 3, 3, batch_to_space, 0},
    {"MIRROR_PAD", NW_TFLITE_ANY, 2, 2, mirror_pad, 0},
    {"PAD", NW_TFLITE_ANY, 2, 3, pad, 0},
    {"PADV2", NW_TFLITE_ANY, 2, 3, pad, 0},
    {"SPACE_TO_BATCH_ND", NW_TFLITE_ANY, 3, 3, space_to_batch, 0},
    {0},
};
