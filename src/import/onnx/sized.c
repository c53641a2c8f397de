#include "import/onnx/sized.h"

#include "graph/lengths.h"
#include "import/onnx/sizes.h"

#include <math.h>
#include <string.h>

static nw_value *as_usual(nw_onnx_call *call) { return call->definition->build(call); }

/* The usual builder picks from the room's sizes. Given their numbers, it says which it picks. */
static nw_value *shape(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    const nw_value *x = call->in[0];
    nw_shape numbered = {x->type.shape.rank, {0}};
    nw_value *sizes[NW_MAX_RANK];
    for (int axis = 0; axis < numbered.rank; axis++) {
        numbered.dims[axis] = axis;
        sizes[axis] = nw_raise(graph, nw_size_along(graph, x, axis), 1);
    }
    call->in[0] = nw_constant(graph, (nw_type){NW_BOOL, numbered}, NULL);
    return nw_gather(graph, nw_concat(graph, sizes, numbered.rank, 0), as_usual(call), 0);
}

static nw_value *size(nw_onnx_call *call) {
    return nw_size_across(call->graph, call->in[0], 0, call->in[0]->type.shape.rank);
}

/* With lengths among the other sizes, as in view(n, -1), what is left is taken to be fixed. */
static nw_value *inferred_size(nw_onnx_call *call, nw_values sizes, int inferred) {
    nw_graph *graph = call->graph;
    nw_value *others = nw_scalar(graph, NW_I64, 1);
    for (int axis = 0; axis < sizes.count; axis++)
        if (axis != inferred)
            others = nw_binary(graph, NW_FN_MULTIPLY, others, sizes.items[axis]);
    if (others->data)
        return nw_binary(graph, NW_FN_DIVIDE, size(call), others);
    int most =
        (int)fmin(nw_interval_of(size(call), 0).high, nw_shape_count(&call->in[0]->type.shape));
    /* Rounded up, since a result with no room would skip the run's check of the count. */
    return nw_scalar(graph, NW_I64, nw_divide_up(most, nw_max(nw_room_for(call->job, others), 1)));
}

static nw_value *reshape(nw_onnx_call *call) {
    nw_value *x = call->in[0];
    nw_values sizes = nw_onnx_sizes(call, 1);
    bool zero_copies = !nw_onnx_flag(call, "allowzero", false);
    int inferred = -1;
    for (int axis = 0; axis < sizes.count; axis++) {
        if (zero_copies && nw_onnx_size_is(sizes.items[axis], 0))
            sizes.items[axis] =
                nw_size_along(call->graph, x, nw_onnx_axis(call, axis, x->type.shape.rank));
        if (nw_onnx_size_is(sizes.items[axis], -1))
            inferred = axis;
    }
    if (inferred >= 0)
        sizes.items[inferred] = inferred_size(call, sizes, inferred);
    return nw_reshape_to_sizes(call->graph, x, sizes.items, sizes.count);
}

static nw_value *flatten(nw_onnx_call *call) {
    nw_value *x = call->in[0];
    int rank = x->type.shape.rank;
    int64_t given = nw_onnx_int(call, "axis", 1);
    int axis = given == rank ? rank : nw_onnx_axis(call, given, rank);
    nw_value *sizes[] = {nw_size_across(call->graph, x, 0, axis),
                         nw_size_across(call->graph, x, axis, rank)};
    return nw_reshape_to_sizes(call->graph, x, sizes, 2);
}

/* Without axes, even the rank would depend on the data. */
static nw_value *squeeze(nw_onnx_call *call) {
    NW_ONNX_SUPPORTED(call, nw_onnx_moved_ints(call, "axes", 1, 13).count > 0,
                      "squeezing all axes of a tensor whose size depends on the data");
    return as_usual(call);
}

/* x, in a run that fails unless the size is 1 or that of the axis. */
static nw_value *agreeing(nw_graph *graph, nw_value *x, int axis, nw_value *size) {
    nw_value *own = nw_size_along(graph, x, axis);
    if (nw_onnx_size_is(size, 1) || (own->data && nw_onnx_size_is(size, x->type.shape.dims[axis])))
        return x;
    nw_value *agrees = nw_binary(graph, NW_FN_OR, nw_with_scalar(graph, NW_FN_EQUAL, size, 1),
                                 nw_binary(graph, NW_FN_EQUAL, size, own));
    nw_value *positions = nw_positions(graph, &NW_SHAPE(x->type.shape.dims[axis]), 0);
    positions = nw_limit(graph, nw_provided(graph, positions, agrees), 0, own);
    return nw_gather(graph, nw_unlimit(graph, x, axis), positions, axis);
}

static nw_value *expand_to(nw_onnx_call *call, nw_value *x, nw_values sizes) {
    nw_graph *graph = call->graph;
    x = nw_raise(graph, x, sizes.count);
    int skipped = x->type.shape.rank - sizes.count;
    for (int i = 0; i < sizes.count; i++) {
        int axis = skipped + i;
        nw_shape room = x->type.shape;
        if (room.dims[axis] != 1) {
            x = agreeing(graph, x, axis, sizes.items[i]);
            continue;
        }
        room.dims[axis] = nw_room_for(call->job, sizes.items[i]);
        x = nw_limit(graph, nw_expand(graph, x, room), axis, sizes.items[i]);
    }
    return x;
}

static nw_value *expand(nw_onnx_call *call) {
    return expand_to(call, call->in[0], nw_onnx_sizes(call, 1));
}

static nw_value *constant_of_shape(nw_onnx_call *call) {
    nw_values sizes = nw_onnx_sizes(call, 0);
    call->in[0] = nw_constant(call->graph, (nw_type){NW_I64, NW_SHAPE(0)}, NULL);
    return expand_to(call, as_usual(call), sizes);
}

/* Each axis gets a new one before it, which is expanded and then merged into it. */
static nw_value *tile(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0];
    nw_values repeats = nw_onnx_sizes(call, 1);
    int rank = x->type.shape.rank;
    NW_ONNX_VALID(call, repeats.count == rank && rank < NW_MAX_RANK,
                  "there are %d repeats for %d axes", repeats.count, rank);
    for (int axis = 0; axis < rank; axis++) {
        if (nw_onnx_size_is(repeats.items[axis], 1))
            continue;
        nw_value *sizes[NW_MAX_RANK];
        nw_shape split = {0};
        nw_values wanted = {0};
        for (int i = 0; i <= rank; i++) {
            nw_shape_append(call->job, &split, i == axis ? 1 : x->type.shape.dims[i - (i > axis)]);
            NW_PUSH(call->job, wanted,
                    i == axis ? repeats.items[axis] : nw_scalar(graph, NW_I64, 1));
        }
        for (int i = 0; i < rank; i++)
            sizes[i] = nw_size_along(graph, x, i);
        sizes[axis] = nw_binary(graph, NW_FN_MULTIPLY, sizes[axis], repeats.items[axis]);
        x = nw_reshape_to_sizes(graph, expand_to(call, nw_reshape(graph, x, split), wanted), sizes,
                                rank);
    }
    return x;
}

static nw_value *range(nw_onnx_call *call) {
    nw_onnx_ignore(call, "stash_type");
    nw_value *start = nw_onnx_size(call, 0), *end = nw_onnx_size(call, 1);
    int step =
        nw_narrow(call->job, (int64_t)fmax(fmin(nw_onnx_known_number(call, 2), 0x1p53), -0x1p53));
    NW_ONNX_VALID(call, step != 0, "its step is zero");
    return nw_cast(call->graph, nw_onnx_steps_between(call->graph, start, end, step),
                   call->in[0]->type.dtype);
}

/* Each column of the indices is first checked against its own axis's length. */
static nw_value *gather_nd(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0], *tuples = call->in[1];
    int last = tuples->type.shape.rank - 1;
    NW_ONNX_SUPPORTED(
        call, nw_onnx_int(call, "batch_dims", 0) == 0 && last >= 0 && !nw_length(tuples, last),
        "this form, where a size depends on the data,");
    int count = nw_min(nw_channels(tuples), x->type.shape.rank);
    nw_value *columns[NW_MAX_RANK];
    for (int axis = 0; axis < count && x->lengths; axis++) {
        nw_value *column = nw_slice(graph, tuples, (nw_slice_attrs){last, axis, 1, 1});
        columns[axis] = nw_indices_into(graph, x, axis, nw_cast(graph, column, NW_I64));
        call->in[0] = nw_unlimit(graph, call->in[0], axis);
    }
    if (x->lengths && count == nw_channels(tuples))
        call->in[1] = nw_concat(graph, columns, count, last);
    return as_usual(call);
}

/* For operators that read the size of the axis that they work along, and of no other. */
static nw_value *along_fixed_axis(nw_onnx_call *call) {
    int axis = nw_onnx_axis_attribute(call, 0);
    NW_ONNX_SUPPORTED(call, !nw_length(call->in[0], axis),
                      "an axis whose size depends on the data");
    return as_usual(call);
}

typedef struct {
    const char *name;
    nw_value *(*build)(nw_onnx_call *call);
    unsigned size_inputs; /* Bit i: input i holds sizes. */
} sized_operator;

static const sized_operator operators[] = {
    {"ArgMax", along_fixed_axis, 0},
    {"ArgMin", along_fixed_axis, 0},
    {"ConstantOfShape", constant_of_shape, 1},
    {"Expand", expand, 2},
    {"Flatten", flatten, 0},
    {"GatherND", gather_nd, 0},
    {"Range", range, 3},
    {"Reshape", reshape, 2},
    {"Shape", shape, 0},
    {"Size", size, 0},
    {"Slice", nw_onnx_sized_slice, 6},
    {"Split", along_fixed_axis, 0},
    {"Squeeze", squeeze, 0},
    {"Tile", tile, 2},
};

/* These leave to the builders every size that may depend on the data. So do the families of
 * elementwise operators. */
static const char *const leave_sizes_alone[] = {
    "AveragePool",
    "BatchNormalization",
    "Compress",
    "Concat",
    "Conv",
    "ConvTranspose",
    "Gather",
    "GatherElements",
    "GlobalAveragePool",
    "GlobalMaxPool",
    "Identity",
    "LogSoftmax",
    "MatMul",
    "MaxPool",
    "NonMaxSuppression",
    "NonZero",
    "ReduceL1",
    "ReduceL2",
    "ReduceLogSum",
    "ReduceLogSumExp",
    "ReduceMax",
    "ReduceMean",
    "ReduceMin",
    "ReduceProd",
    "ReduceSum",
    "ReduceSumSquare",
    "RoiAlign",
    "Softmax",
    "TopK",
    "Transpose",
    "Unsqueeze",
    "Gemm",
};

static bool is_in(const nw_onnx_operator *family, const nw_onnx_operator *definition) {
    while (family->name && family != definition)
        family++;
    return family->name;
}

static bool leaves_sizes_alone(const nw_onnx_operator *definition) {
    for (int i = 0; i < NW_COUNT_OF(leave_sizes_alone); i++)
        if (strcmp(leave_sizes_alone[i], definition->name) == 0)
            return true;
    return is_in(nw_onnx_activations, definition) || is_in(nw_onnx_arithmetic, definition);
}

nw_value *nw_onnx_build_sized(nw_onnx_call *call) {
    bool has_lengths = false;
    unsigned following = 0;
    for (int i = 0; i < call->input_count; i++) {
        const nw_value *input = call->in[i];
        has_lengths |= input && input->lengths;
        following |= (unsigned)(input && input->follows_lengths) << nw_min(i, 31);
    }
    if (!following)
        return as_usual(call);
    for (const sized_operator *each = operators; each < operators + NW_COUNT_OF(operators); each++)
        if (strcmp(each->name, call->definition->name) == 0 &&
            (has_lengths || following & each->size_inputs))
            return nw_onnx_settled(call->graph, each->build(call));
    NW_ONNX_SUPPORTED(call, !has_lengths || leaves_sizes_alone(call->definition),
                      "an input whose size depends on the data");
    nw_value *output = as_usual(call);
    return output ? nw_onnx_settled(call->graph, output) : NULL;
}
