/* Operators that change a shape or the order of elements, and those that make a tensor from one. */
#include "import/arrange.h"
#include "import/indexing.h"
#include "import/tflite/operator.h"

/* Constants are made dense as they are read. */
static nw_value *densify(nw_tflite_call *call) { return call->in[0]; }

/* Old files give the shape as an option, where [0] stands for a scalar. */
static nw_value *reshape(nw_tflite_call *call) {
    nw_integers sizes = nw_tflite_ints(call, "new_shape");
    if (call->in[1] && call->in[1]->type.shape.rank == 1)
        sizes = nw_tflite_known_ints(call, 1);
    else if (sizes.count == 1 && sizes.items[0] == 0)
        sizes.count = 0;
    return nw_reshape_inferring(call->graph, call->in[0], sizes);
}

static nw_value *squeeze(nw_tflite_call *call) {
    nw_value *x = call->in[0];
    nw_integers axes = nw_tflite_ints(call, "squeeze_dims");
    unsigned mask = axes.count > 0 ? 0 : nw_unit_axes(x);
    NW_FOR_EACH (axis, axes)
        mask |= 1U << nw_axis(call->job, *axis, x->type.shape.rank);
    return nw_squeeze(call->graph, x, mask);
}

static nw_value *expand_dims(nw_tflite_call *call) {
    int axis = nw_axis(call->job, nw_tflite_known_int(call, 1), call->in[0]->type.shape.rank + 1);
    return nw_unsqueeze(call->graph, call->in[0], 1U << axis);
}

static nw_value *transpose(nw_tflite_call *call) {
    nw_integers axes = nw_tflite_known_ints(call, 1);
    int rank = call->in[0]->type.shape.rank, perm[NW_MAX_RANK] = {0};
    unsigned seen = 0;
    for (int i = 0; i < rank && axes.count == rank; i++) {
        perm[i] = nw_axis(call->job, axes.items[i], rank);
        seen |= 1U << perm[i];
    }
    NW_VALID(call->job, seen == (1U << rank) - 1, "it does not name each of %d axes once", rank);
    return nw_transpose(call->graph, call->in[0], perm);
}

static nw_value *reverse(nw_tflite_call *call) {
    nw_value *x = call->in[0];
    nw_integers axes = nw_tflite_known_ints(call, 1);
    NW_FOR_EACH (axis, axes)
        x = nw_reverse(call->graph, x, nw_axis(call->job, *axis, x->type.shape.rank));
    return x;
}

static nw_shape known_shape(const nw_tflite_call *call, int input) {
    return nw_shape_of(call->job, nw_tflite_known_ints(call, input));
}

static nw_value *broadcast_to(nw_tflite_call *call) {
    return nw_expand(call->graph, call->in[0], known_shape(call, 1));
}

static nw_value *fill(nw_tflite_call *call) {
    return nw_expand(call->graph, nw_tflite_ranked(call, 1, 0), known_shape(call, 0));
}

static nw_value *zeros_like(nw_tflite_call *call) {
    const nw_type *type = &call->in[0]->type;
    return nw_expand(call->graph, nw_scalar(call->graph, type->dtype, 0), type->shape);
}

static nw_value *tile(nw_tflite_call *call) {
    return nw_tile(call->graph, call->in[0], nw_tflite_known_ints(call, 1));
}

static nw_value *depth_to_space(nw_tflite_call *call) {
    return nw_depth_to_space(call->graph, call->in[0], nw_tflite_int(call, "block_size", 0), false);
}

static nw_value *space_to_depth(nw_tflite_call *call) {
    return nw_space_to_depth(call->graph, call->in[0], nw_tflite_int(call, "block_size", 0));
}

static nw_value *sizes_of(const nw_tflite_call *call, nw_shape shape) {
    void *sizes = nw_duplicate(call->job, shape.dims, sizeof shape.dims);
    nw_value *list = nw_constant(call->graph, (nw_type){NW_I32, NW_SHAPE(shape.rank)}, sizes);
    return nw_cast(call->graph, list, call->outputs[0]->type.dtype);
}

static nw_value *shape_of(nw_tflite_call *call) {
    nw_tflite_ignore(call, "out_type"); /* The output tells it. */
    return sizes_of(call, call->in[0]->type.shape);
}

static nw_value *rank_of(nw_tflite_call *call) {
    return nw_scalar(call->graph, NW_I32, call->in[0]->type.shape.rank);
}

static nw_value *broadcast_args(nw_tflite_call *call) {
    nw_shape a = known_shape(call, 0), b = known_shape(call, 1);
    return sizes_of(call, nw_shape_broadcast(call->job, &a, &b));
}

static nw_value *range(nw_tflite_call *call) {
    for (int i = 0; i < call->input_count; i++)
        nw_tflite_known(call, i);
    return nw_progression(call->graph, call->in, true);
}

const nw_tflite_operator nw_tflite_shaping[] = {
    {"BROADCAST_ARGS", NW_TFLITE_PLAIN, 2, 2, broadcast_args, 0},
    {"BROADCAST_TO", NW_TFLITE_ANY, 2, 2, broadcast_to, 0},
    {"DENSIFY", NW_TFLITE_ANY, 1, 1, densify, 0},
    {"DEPTH_TO_SPACE", NW_TFLITE_ANY, 1, 1, depth_to_space, 0},
    {"EXPAND_DIMS", NW_TFLITE_ANY, 2, 2, expand_dims, 0},
    {"FILL", NW_TFLITE_ANY, 2, 2, fill, 0},
    {"RANGE", NW_TFLITE_PLAIN, 3, 3, range, 0},
    {"RANK", NW_TFLITE_ANY, 1, 1, rank_of, 0},
    {"RESHAPE", NW_TFLITE_ANY, 1, 2, reshape, 0},
    {"REVERSE_V2", NW_TFLITE_ANY, 2, 2, reverse, 0},
    {"SHAPE", NW_TFLITE_ANY, 1, 1, shape_of, 0},
    {"SPACE_TO_DEPTH", NW_TFLITE_ANY, 1, 1, space_to_depth, 0},
    {"SQUEEZE", NW_TFLITE_ANY, 1, 1, squeeze, 0},
    {"TILE", NW_TFLITE_ANY, 2, 2, tile, 0},
    {"TRANSPOSE", NW_TFLITE_ANY, 2, 2, transpose, 0},
    {"ZEROS_LIKE", NW_TFLITE_ANY, 1, 1, zeros_like, 0},
    {0},
};
