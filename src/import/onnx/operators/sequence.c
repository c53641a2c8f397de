/* Sequences and optionals. What they hold is settled while compiling, so they cost nothing in a
 * run. */
#include "base/limits.h"
#include "import/onnx/repeat.h"
#include "import/onnx/scope.h"

static nw_values sequence_in(const nw_onnx_call *call) {
    NW_ONNX_VALID(call, call->items[0].kind == NW_ONNX_SEQUENCE, "its input 0 is not a sequence");
    return call->items[0].tensors;
}

static nw_value *tensor_in(const nw_onnx_call *call, int input) {
    return nw_onnx_tensor_of(call->job, &call->items[input],
                             nw_format(call->job, "its input %d", input));
}

static nw_value *give_sequence(const nw_onnx_call *call, nw_values tensors) {
    NW_FOR_EACH (tensor, tensors)
        NW_ONNX_VALID(call, (*tensor)->type.dtype == tensors.items[0]->type.dtype,
                      "the tensors of a sequence differ in type");
    call->results[0] = (nw_onnx_item){NW_ONNX_SEQUENCE, tensors};
    return NULL;
}

/* One from 0 to `last`, which is also the default. A negative one counts from the end. */
static int position_in(const nw_onnx_call *call, int input, int last) {
    int count = sequence_in(call).count;
    int64_t position = last;
    if (call->items[input].kind != NW_ONNX_UNSET) {
        tensor_in(call, input);
        nw_integers given = nw_onnx_known_ints(call, input);
        NW_ONNX_VALID(call, given.count == 1, "its position is not one number");
        position = given.items[0];
    }
    NW_ONNX_VALID(call, position >= -count && position <= last,
                  "a sequence of %d has no position %lld", count, (long long)position);
    return (int)(position < 0 ? position + count : position);
}

static nw_value *empty(nw_onnx_call *call) {
    nw_onnx_ignore(call, "dtype");
    return give_sequence(call, (nw_values){0});
}

static nw_value *construct(nw_onnx_call *call) {
    return give_sequence(call, (nw_values){call->in, call->input_count});
}

static nw_value *length(nw_onnx_call *call) {
    return nw_scalar(call->graph, NW_I64, sequence_in(call).count);
}

/* A position that only a run knows can still pick among tensors of one type. */
static nw_value *at(nw_onnx_call *call) {
    nw_values tensors = sequence_in(call);
    nw_value *position = tensor_in(call, 1);
    bool alike = tensors.count > 0;
    NW_FOR_EACH (tensor, tensors)
        alike &= nw_type_equal(&(*tensor)->type, &tensors.items[0]->type);
    if (position->data || !alike)
        return tensors.items[position_in(call, 1, tensors.count - 1)];
    position = nw_reshape(call->graph, position, (nw_shape){0});
    return nw_gather(call->graph, nw_stack(call->graph, tensors.items, tensors.count, 0), position,
                     0);
}

static nw_value *insert(nw_onnx_call *call) {
    nw_values old = sequence_in(call), tensors = {0};
    int position = position_in(call, 2, old.count);
    for (int i = 0; i <= old.count; i++)
        NW_PUSH(call->job, tensors,
                i == position ? tensor_in(call, 1) : old.items[i - (i > position)]);
    return give_sequence(call, tensors);
}

static nw_value *erase(nw_onnx_call *call) {
    nw_values old = sequence_in(call), tensors = {0};
    int position = position_in(call, 1, old.count - 1);
    for (int i = 0; i < old.count; i++)
        if (i != position)
            NW_PUSH(call->job, tensors, old.items[i]);
    return give_sequence(call, tensors);
}

static nw_integers part_sizes(const nw_onnx_call *call, int size) {
    nw_integers given = nw_onnx_known_ints(call, 1), sizes = {0};
    if (call->in[1] && call->in[1]->type.shape.rank > 0)
        return given;
    int64_t each = call->in[1] ? given.items[0] : 1;
    NW_ONNX_VALID(call, each > 0, "its parts are empty");
    NW_ONNX_SUPPORTED(call, size / each <= NW_MAX_SEQUENCE,
                      "a sequence of more than the limit of %d tensors", NW_MAX_SEQUENCE);
    for (int64_t left = size; left > 0; left -= each)
        NW_PUSH(call->job, sizes, each < left ? each : left);
    return sizes;
}

static nw_value *split(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0];
    int axis = nw_onnx_axis_attribute(call, 0);
    bool keeps_axis = nw_onnx_flag(call, "keepdims", true) || call->in[1];
    nw_integers sizes = part_sizes(call, x->type.shape.dims[axis]);
    nw_values parts = {NW_NEW_ARRAY(call->job, nw_value *, sizes.count), sizes.count};
    nw_split(graph, x, axis, sizes, parts.items);
    for (int i = 0; !keeps_axis && i < parts.count; i++)
        parts.items[i] = nw_squeeze(graph, parts.items[i], 1U << axis);
    return give_sequence(call, parts);
}

static nw_value *concat(nw_onnx_call *call) {
    nw_values tensors = sequence_in(call);
    NW_ONNX_VALID(call, tensors.count > 0, "its sequence is empty");
    bool stacks = nw_onnx_flag(call, "new_axis", false);
    int rank = tensors.items[0]->type.shape.rank + stacks;
    int axis = nw_onnx_axis(call, nw_onnx_required_int(call, "axis"), rank);
    return stacks ? nw_stack(call->graph, tensors.items, tensors.count, axis)
                  : nw_concat(call->graph, tensors.items, tensors.count, axis);
}

static nw_value *map(nw_onnx_call *call) {
    const nw_onnx_attribute *body = nw_onnx_required(call, "body", NW_ONNX_GRAPH);
    NW_ONNX_VALID(call, body->graph->outputs.count >= call->output_count,
                  "its body has too few outputs");
    int count = sequence_in(call).count;
    for (int i = 0; i < call->input_count; i++)
        NW_ONNX_VALID(call,
                      call->in[i] || (call->items[i].kind == NW_ONNX_SEQUENCE &&
                                      call->items[i].tensors.count == count),
                      "its input %d is neither a tensor nor a sequence of %d", i, count);
    for (int i = 0; i < call->output_count; i++)
        call->results[i].kind = NW_ONNX_SEQUENCE;
    nw_onnx_item *inputs = NW_NEW_ARRAY(call->job, nw_onnx_item, call->input_count);
    for (int position = 0; position < count; position++) {
        for (int i = 0; i < call->input_count; i++)
            inputs[i] =
                nw_onnx_one(call->job, call->items[i].tensors.items[call->in[i] ? 0 : position]);
        const nw_onnx_item *outputs = nw_onnx_build_graph(call, body, inputs, call->input_count);
        for (int i = 0; i < call->output_count; i++)
            NW_PUSH(call->job, call->results[i].tensors,
                    nw_onnx_tensor_of(call->job, &outputs[i], "an output of its body"));
    }
    return NULL;
}

static bool holds_something(const nw_onnx_call *call) {
    return call->items[0].kind == NW_ONNX_ONE || call->items[0].kind == NW_ONNX_SEQUENCE;
}

static nw_value *optional(nw_onnx_call *call) {
    nw_onnx_ignore(call, "type");
    call->results[0] =
        holds_something(call) ? call->items[0] : (nw_onnx_item){.kind = NW_ONNX_NOTHING};
    return NULL;
}

static nw_value *has_element(nw_onnx_call *call) {
    return nw_scalar(call->graph, NW_BOOL, holds_something(call));
}

static nw_value *get_element(nw_onnx_call *call) {
    NW_ONNX_VALID(call, holds_something(call), "its optional is empty");
    call->results[0] = call->items[0];
    return NULL;
}

const nw_onnx_operator nw_onnx_sequences[] = {
    {"ConcatFromSequence", 1, 1, concat, NW_ONNX_ON_ITEMS},
    {"Optional", 0, 1, optional, NW_ONNX_ON_ITEMS},
    {"OptionalGetElement", 1, 1, get_element, NW_ONNX_ON_ITEMS},
    {"OptionalHasElement", 0, 1, has_element, NW_ONNX_ON_ITEMS},
    {"SequenceAt", 2, 2, at, NW_ONNX_ON_ITEMS},
    {"SequenceConstruct", 1, NW_ONNX_VARIADIC, construct, 0},
    {"SequenceEmpty", 0, 0, empty, 0},
    {"SequenceErase", 1, 2, erase, NW_ONNX_ON_ITEMS},
    {"SequenceInsert", 2, 3, insert, NW_ONNX_ON_ITEMS},
    {"SequenceLength", 1, 1, length, NW_ONNX_ON_ITEMS},
    {"SequenceMap", 1, NW_ONNX_VARIADIC, map, NW_ONNX_ON_ITEMS},
    {"SplitToSequence", 1, 2, split, 0},
    {0},
};
