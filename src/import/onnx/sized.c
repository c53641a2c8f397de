#include "import/onnx/sized.h"

#include "graph/lengths.h"
#include "import/onnx/operators/slicing.h"

#include <math.h>
#include <string.h>

typedef NW_LIST(nw_value *) value_list;

/* A constant, where the bounds leave one choice. */
static nw_value *settled(nw_graph *graph, nw_value *x) {
    int count = nw_shape_count(&x->type.shape);
    if (x->data || x->lengths || count > NW_MAX_RANK || nw_dtypes[x->type.dtype].kind == NW_REAL)
        return x;
    double *numbers = NW_NEW_ARRAY(graph->job, double, count);
    for (int i = 0; i < count; i++) {
        nw_interval bounds = nw_interval_of(x, i);
        if (bounds.low != bounds.high)
            return x;
        numbers[i] = bounds.low;
    }
    return nw_cast(graph, nw_constant(graph, (nw_type){NW_F64, x->type.shape}, numbers),
                   x->type.dtype);
}

/* The numbers of an input, each an int64 scalar. They are constants or follow from lengths. */
static value_list sizes_in(const nw_onnx_call *call, int input) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[input];
    NW_ONNX_VALID(call, x, "its input %d is missing", input);
    if (!x->follows_lengths)
        nw_onnx_known(call, input);
    int count = nw_shape_count(&x->type.shape);
    NW_ONNX_VALID(
        call, nw_dtypes[x->type.dtype].kind == NW_SIGNED && count <= NW_MAX_RANK && !x->lengths,
        "input %d is %s, where a few integers belong", input, nw_type_text(call->job, &x->type));
    x = nw_reshape(graph, nw_cast(graph, x, NW_I64), NW_SHAPE(count));
    value_list sizes = {NW_NEW_ARRAY(call->job, nw_value *, count), count};
    for (int i = 0; i < count; i++)
        sizes.items[i] = settled(graph, nw_gather(graph, x, nw_scalar(graph, NW_I64, i), 0));
    return sizes;
}

nw_value *nw_onnx_size(const nw_onnx_call *call, int input) {
    value_list sizes = sizes_in(call, input);
    NW_ONNX_VALID(call, sizes.count == 1, "input %d is not one number", input);
    return sizes.items[0];
}

static bool is_number(const nw_value *size, int64_t number) {
    return size->data && *(const int64_t *)size->data == number;
}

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
static nw_value *inferred_size(nw_onnx_call *call, value_list sizes, int inferred) {
    nw_graph *graph = call->graph;
    nw_value *others = nw_scalar(graph, NW_I64, 1);
    for (int axis = 0; axis < sizes.count; axis++)
        if (axis != inferred)
            others = nw_binary(graph, NW_FN_MULTIPLY, others, sizes.items[axis]);
    if (others->data)
        return nw_binary(graph, NW_FN_DIVIDE, size(call), others);
    int room = nw_shape_count(&call->in[0]->type.shape) / nw_max(nw_room_for(call->job, others), 1);
    return nw_scalar(graph, NW_I64, room);
}

static nw_value *reshape(nw_onnx_call *call) {
    nw_value *x = call->in[0];
    value_list sizes = sizes_in(call, 1);
    bool zero_copies = !nw_onnx_flag(call, "allowzero", false);
    int inferred = -1;
    for (int axis = 0; axis < sizes.count; axis++) {
        if (zero_copies && is_number(sizes.items[axis], 0))
            sizes.items[axis] =
                nw_size_along(call->graph, x, nw_onnx_axis(call, axis, x->type.shape.rank));
        if (is_number(sizes.items[axis], -1))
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
    if (is_number(size, 1) || (own->data && is_number(size, x->type.shape.dims[axis])))
        return x;
    nw_value *agrees = nw_binary(graph, NW_FN_OR, nw_with_scalar(graph, NW_FN_EQUAL, size, 1),
                                 nw_binary(graph, NW_FN_EQUAL, size, own));
    nw_value *positions = nw_positions(graph, &NW_SHAPE(x->type.shape.dims[axis]), 0);
    positions = nw_limit(graph, nw_provided(graph, positions, agrees), 0, own);
    return nw_gather(graph, nw_unlimit(graph, x, axis), positions, axis);
}

static nw_value *expand_to(nw_onnx_call *call, nw_value *x, value_list sizes) {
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
    return expand_to(call, call->in[0], sizes_in(call, 1));
}

static nw_value *constant_of_shape(nw_onnx_call *call) {
    value_list sizes = sizes_in(call, 0);
    call->in[0] = nw_constant(call->graph, (nw_type){NW_I64, NW_SHAPE(0)}, NULL);
    return expand_to(call, as_usual(call), sizes);
}

/* Each axis gets a new one before it, which is expanded and then merged into it. */
static nw_value *tile(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0];
    value_list repeats = sizes_in(call, 1);
    int rank = x->type.shape.rank;
    NW_ONNX_VALID(call, repeats.count == rank && rank < NW_MAX_RANK,
                  "there are %d repeats for %d axes", repeats.count, rank);
    for (int axis = 0; axis < rank; axis++) {
        if (is_number(repeats.items[axis], 1))
            continue;
        nw_value *sizes[NW_MAX_RANK];
        nw_shape split = {0};
        value_list wanted = {0};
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

/* start, start + step... while short of `end`. */
static nw_value *steps_between(nw_graph *graph, nw_value *start, nw_value *end, int64_t step) {
    nw_value *span = step > 0 ? nw_binary(graph, NW_FN_SUBTRACT, end, start)
                              : nw_binary(graph, NW_FN_SUBTRACT, start, end);
    double stride = fmin(fabs((double)step), INT32_MAX);
    nw_value *count = nw_with_scalar(graph, NW_FN_MAX, span, 0);
    if (stride > 1)
        count = nw_with_scalar(graph, NW_FN_DIVIDE,
                               nw_with_scalar(graph, NW_FN_ADD, count, stride - 1), stride);
    nw_value *positions = nw_positions(graph, &NW_SHAPE(nw_room_for(graph->job, count)), 0);
    positions = nw_with_scalar(graph, NW_FN_MULTIPLY, positions, step > 0 ? stride : -stride);
    return nw_limit(graph, nw_binary(graph, NW_FN_ADD, positions, start), 0, count);
}

static nw_value *range(nw_onnx_call *call) {
    nw_onnx_ignore(call, "stash_type");
    nw_value *start = nw_onnx_size(call, 0), *end = nw_onnx_size(call, 1);
    int step =
        nw_narrow(call->job, (int64_t)fmax(fmin(nw_onnx_known_number(call, 2), 0x1p53), -0x1p53));
    NW_ONNX_VALID(call, step != 0, "its step is zero");
    return nw_cast(call->graph, steps_between(call->graph, start, end, step),
                   call->in[0]->type.dtype);
}

/* A bound of a slice, counted from the start and kept from `low` up to `size` + `high`. */
static nw_value *clamped_bound(nw_graph *graph, nw_value *bound, nw_value *size, int low,
                               int high) {
    bound = nw_with_scalar(graph, NW_FN_MAX, nw_with_scalar(graph, NW_FN_MIN, bound, INT32_MAX),
                           INT32_MIN);
    nw_value *negative = nw_with_scalar(graph, NW_FN_LESS, bound, 0);
    bound = nw_select(graph, negative, nw_binary(graph, NW_FN_ADD, bound, size), bound);
    bound = nw_with_scalar(graph, NW_FN_MAX, bound, low);
    return settled(
        graph, nw_binary(graph, NW_FN_MIN, bound, nw_with_scalar(graph, NW_FN_ADD, size, high)));
}

static value_list slice_bounds(nw_onnx_call *call, const char *name, int input) {
    if (call->opset >= 10)
        return sizes_in(call, input);
    nw_integers numbers = nw_onnx_ints(call, name);
    value_list bounds = {NW_NEW_ARRAY(call->job, nw_value *, numbers.count), numbers.count};
    for (int i = 0; i < bounds.count; i++)
        bounds.items[i] = nw_scalar(call->graph, NW_I64, (double)numbers.items[i]);
    return bounds;
}

static nw_value *slice(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0];
    value_list starts = slice_bounds(call, "starts", 1), ends = slice_bounds(call, "ends", 2);
    const nw_onnx_cut *cuts = nw_onnx_slice_cuts(call, starts.count, ends.count);
    for (int i = 0; i < starts.count; i++) {
        int axis = cuts[i].axis;
        int64_t step = cuts[i].step;
        int back = -(step < 0);
        nw_value *length = nw_size_along(graph, x, axis);
        nw_value *start = clamped_bound(graph, starts.items[i], length, 0, back);
        nw_value *end = clamped_bound(graph, ends.items[i], length, back, back);
        if (step == 1 && is_number(start, 0))
            x = nw_limit(graph, x, axis, end);
        else
            x = nw_gather(graph, nw_unlimit(graph, x, axis), steps_between(graph, start, end, step),
                          axis);
    }
    return x;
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
    int axis = nw_onnx_axis(call, nw_onnx_int(call, "axis", 0), call->in[0]->type.shape.rank);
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
    {"Slice", slice, 6},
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
            return settled(call->graph, each->build(call));
    NW_ONNX_SUPPORTED(call, !has_lengths || leaves_sizes_alone(call->definition),
                      "an input whose size depends on the data");
    nw_value *output = as_usual(call);
    return output ? settled(call->graph, output) : NULL;
}
