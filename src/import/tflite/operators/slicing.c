/* Operators that cut and join. */
#include "import/arrange.h"
#include "import/indexing.h"
#include "import/tflite/operator.h"

static void check_not_rescaled(const nw_tflite_call *call) {
    for (int i = 0; i < call->input_count; i++)
        nw_tflite_check_not_rescaled(call, i);
}

static nw_value *concatenation(nw_tflite_call *call) {
    int axis = nw_axis(call->job, nw_tflite_int(call, "axis", 0), call->in[0]->type.shape.rank);
    NW_SUPPORTED(call->job, nw_tflite_activation(call).function == NW_FN_IDENTITY,
                 "a fused activation");
    check_not_rescaled(call);
    return nw_concat(call->graph, call->in, call->input_count, axis);
}

static nw_value *pack(nw_tflite_call *call) {
    const nw_shape *shape = &call->in[0]->type.shape;
    int count = call->input_count;
    int axis = nw_axis(call->job, nw_tflite_int(call, "axis", 0), shape->rank + 1);
    NW_VALID(call->job, nw_tflite_int(call, "values_count", 0) == count,
             "values_count is not that of its %d inputs", count);
    check_not_rescaled(call);
    return nw_stack(call->graph, call->in, count, axis);
}

/* Gives each output its part. Empty sizes stand for equal ones, and one size may be -1. */
static nw_value *split_into(nw_tflite_call *call, nw_value *x, int axis, nw_integers sizes,
                            const char *count_option) {
    nw_job *job = call->job;
    int size = x->type.shape.dims[axis], parts = call->output_count;
    NW_VALID(job,
             parts > 0 && nw_tflite_int(call, count_option, 0) == parts &&
                 (sizes.count == 0 || sizes.count == parts),
             "the count of parts is not that of its %d outputs", parts);
    int64_t rest = size;
    NW_FOR_EACH (part, sizes)
        rest -= nw_max(nw_narrow(job, *part), 0);
    nw_integers settled = {0};
    for (int i = 0; i < parts; i++) {
        int64_t count = sizes.count > 0 ? sizes.items[i] : size / parts;
        NW_PUSH(job, settled, count == -1 ? rest : count);
    }
    nw_split(call->graph, x, axis, settled, call->out);
    return call->out[0];
}

static nw_value *split(nw_tflite_call *call) {
    int axis = nw_axis(call->job, nw_tflite_known_int(call, 0), call->in[1]->type.shape.rank);
    return split_into(call, call->in[1], axis, (nw_integers){0}, "num_splits");
}

static nw_value *split_v(nw_tflite_call *call) {
    int axis = nw_axis(call->job, nw_tflite_known_int(call, 2), call->in[0]->type.shape.rank);
    return split_into(call, call->in[0], axis, nw_tflite_known_ints(call, 1), "num_splits");
}

static nw_value *unpack(nw_tflite_call *call) {
    int axis = nw_axis(call->job, nw_tflite_int(call, "axis", 0), call->in[0]->type.shape.rank);
    split_into(call, call->in[0], axis, (nw_integers){0}, "num");
    for (int i = 0; i < call->output_count; i++)
        call->out[i] = nw_squeeze(call->graph, call->out[i], 1U << axis);
    return call->out[0];
}

/* Fails unless the input is a list of this length. */
static void check_list(const nw_tflite_call *call, int input, int length) {
    NW_VALID(call->job, nw_channels(nw_tflite_ranked(call, input, 1)) == length,
             "input %d does not have %d entries", input, length);
}

static nw_value *entry_of(const nw_tflite_call *call, int input, int index) {
    nw_value *entry = nw_slice(call->graph, call->in[input], (nw_slice_attrs){0, index, 1, 1});
    return nw_cast(call->graph, entry, NW_I64);
}

/* `count` positions from one that only a run knows, as in the body of a loop. */
static nw_value *positions_from(nw_graph *graph, nw_value *start, int count) {
    return nw_binary(graph, NW_FN_ADD, nw_positions(graph, &NW_SHAPE(count), 0), start);
}

static nw_value *slice(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0];
    int rank = x->type.shape.rank;
    check_list(call, 1, rank);
    check_list(call, 2, rank);
    nw_integers counts = nw_tflite_known_ints(call, 2);
    for (int axis = 0; axis < rank; axis++) {
        int size = x->type.shape.dims[axis], count = nw_narrow(call->job, counts.items[axis]);
        bool known = call->in[1]->data || count == -1;
        int start = known ? nw_narrow(call->job, nw_tflite_known_ints(call, 1).items[axis]) : 0;
        NW_VALID(call->job, start >= 0 && start <= size && count >= -1 && count <= size - start,
                 "the slice does not fit axis %d, of size %d", axis, size);
        if (known)
            x = nw_slice_range(graph, x, axis, start, count == -1 ? size : start + count, 1);
        else if (count < size)
            x = nw_gather(
                graph, x,
                positions_from(graph, nw_from_start(graph, entry_of(call, 1, axis)), count), axis);
    }
    return x;
}

/* Bit i of a mask concerns entry i of the begins, ends and strides. */
typedef struct {
    unsigned open_begin, open_end, ellipsis, new_axis, shrinks;
    bool ends_are_offsets;
} slice_masks;

/* A bound or a stride. All that lie beyond any axis mean the same. */
static int known_entry(const nw_tflite_call *call, int input, int entry) {
    int64_t number = nw_tflite_known_ints(call, input).items[entry];
    return number < INT32_MIN ? INT32_MIN : number > INT32_MAX ? INT32_MAX : (int)number;
}

static nw_value *strided_axis(const nw_tflite_call *call, const slice_masks *masks, nw_value *x,
                              int axis, int entry) {
    enum { BEGINS = 1, ENDS, STRIDES };
    nw_graph *graph = call->graph;
    int size = x->type.shape.dims[axis];
    int step = known_entry(call, STRIDES, entry);
    bool open_begin = masks->open_begin >> entry & 1, shrinks = masks->shrinks >> entry & 1;
    NW_VALID(call->job, !shrinks || step > 0, "it picks one element with a stride of %d", step);
    if (shrinks && !open_begin && !call->in[BEGINS]->data)
        return nw_squeeze(graph, nw_gather(graph, x, entry_of(call, BEGINS, entry), axis),
                          1U << axis);
    int64_t begin = step > 0 ? 0 : -1, end = step > 0 ? INT32_MAX : INT32_MIN;
    if (!open_begin)
        begin = known_entry(call, BEGINS, entry);
    int64_t first = begin < 0 ? begin + size : begin;
    if (shrinks) {
        NW_VALID(call->job, first >= 0 && first < size, "there is no element %lld among %d",
                 (long long)begin, size);
        return nw_squeeze(graph, nw_slice_range(graph, x, axis, first, first + 1, 1), 1U << axis);
    }
    if (masks->open_end >> entry & 1)
        return nw_slice_range(graph, x, axis, begin, end, step);
    end = known_entry(call, ENDS, entry);
    if (masks->ends_are_offsets) {
        /* They count from where the slice really starts, and never around the axis. */
        int back = step < 0;
        end += nw_min(nw_max((int)first, -back), size - back);
        end = end < 0 ? INT32_MIN : end;
    }
    return nw_slice_range(graph, x, axis, begin, end, step);
}

static nw_value *strided_slice(nw_tflite_call *call) {
    slice_masks masks = {(unsigned)nw_tflite_int(call, "begin_mask", 0),
                         (unsigned)nw_tflite_int(call, "end_mask", 0),
                         (unsigned)nw_tflite_int(call, "ellipsis_mask", 0),
                         (unsigned)nw_tflite_int(call, "new_axis_mask", 0),
                         (unsigned)nw_tflite_int(call, "shrink_axis_mask", 0),
                         nw_tflite_flag(call, "offset", false)};
    nw_value *x = call->in[0];
    int entries = nw_channels(nw_tflite_ranked(call, 1, 1)), axis = 0;
    check_list(call, 2, entries);
    check_list(call, 3, entries);
    NW_VALID(call->job, entries <= 2 * NW_MAX_RANK && !(masks.ellipsis & (masks.ellipsis - 1)),
             "it has too many entries, or several ellipses");
    int unnamed_axes = x->type.shape.rank;
    for (int i = 0; i < entries; i++)
        unnamed_axes -= !((masks.ellipsis | masks.new_axis) >> i & 1);
    NW_VALID(call->job, unnamed_axes >= 0, "it slices more than the %d axes of its input",
             x->type.shape.rank);
    for (int i = 0; i < entries; i++) {
        if (masks.ellipsis >> i & 1) {
            axis += unnamed_axes;
        } else if (masks.new_axis >> i & 1) {
            x = nw_unsqueeze(call->graph, x, 1U << axis++);
        } else {
            x = strided_axis(call, &masks, x, axis, i);
            axis += !(masks.shrinks >> i & 1);
        }
    }
    return x;
}

/* The starts are clamped so that the update fits. */
static nw_value *dynamic_update_slice(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    const nw_shape *shape = &call->in[0]->type.shape;
    nw_value *update = nw_tflite_ranked(call, 1, shape->rank);
    check_list(call, 2, shape->rank);
    nw_value *places = nw_scalar(graph, NW_I64, 0);
    for (int axis = 0; axis < shape->rank; axis++) {
        int size = shape->dims[axis], count = update->type.shape.dims[axis];
        NW_VALID(call->job, count <= size, "the update is too long on axis %d", axis);
        nw_value *start = nw_with_scalar(graph, NW_FN_MAX, entry_of(call, 2, axis), 0);
        start = count < size ? nw_with_scalar(graph, NW_FN_MIN, start, size - count)
                             : nw_scalar(graph, NW_I64, 0);
        nw_value *along = nw_align(graph, positions_from(graph, start, count), axis, shape->rank);
        places =
            nw_binary(graph, NW_FN_ADD, nw_with_scalar(graph, NW_FN_MULTIPLY, places, size), along);
    }
    nw_shape flat = NW_SHAPE(nw_shape_count(&update->type.shape));
    nw_value *x = nw_reshape(graph, call->in[0], NW_SHAPE(nw_shape_count(shape)));
    places = nw_reshape(graph, places, flat);
    x = nw_scatter_along(graph, x, places, nw_reshape(graph, update, flat), (nw_scatter_attrs){0});
    return nw_reshape(graph, x, *shape);
}

const nw_tflite_operator nw_tflite_slicing[] = {
    {"CONCATENATION", NW_TFLITE_ANY, 1, NW_TFLITE_VARIADIC, concatenation, 0},
    {"DYNAMIC_UPDATE_SLICE", NW_TFLITE_ANY, 3, 3, dynamic_update_slice, 0},
    {"PACK", NW_TFLITE_ANY, 1, NW_TFLITE_VARIADIC, pack, 0},
    {"SLICE", NW_TFLITE_ANY, 3, 3, slice, 0},
    {"SPLIT", NW_TFLITE_ANY, 2, 2, split, 0},
    {"SPLIT_V", NW_TFLITE_ANY, 3, 3, split_v, 0},
    {"STRIDED_SLICE", NW_TFLITE_ANY, 4, 4, strided_slice, 0},
    {"UNPACK", NW_TFLITE_ANY, 1, 1, unpack, 0},
    {0},
};
