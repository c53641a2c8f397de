/* Loop and Scan. */
#include "import/onnx/repeat.h"
#include "import/onnx/scope.h"

enum { INDEX, CONDITION, FIRST_CARRIED };

static nw_value *scalar_of(const nw_onnx_call *call, const nw_onnx_item *item, nw_dtype dtype,
                           const char *what) {
    nw_value *x = nw_onnx_tensor_of(call->job, item, what);
    NW_ONNX_VALID(call, x->type.dtype == dtype && nw_shape_count(&x->type.shape) == 1,
                  "%s is %s, not one %s", what, nw_type_text(call->job, &x->type),
                  nw_dtypes[dtype].name);
    return nw_reshape(call->graph, x, (nw_shape){0});
}

/* A body may declare its index and its condition as lists of one. */
static nw_onnx_item as_declared(const nw_onnx_call *call, const nw_onnx_port *port, nw_value *x) {
    nw_declared declared;
    nw_onnx_decode_port(port, &declared);
    return nw_onnx_one(call->job, nw_raise(call->graph, x, declared.shape.rank == 1));
}

static const nw_onnx_item *loop_turn(nw_onnx_call *call, nw_onnx_turn *turn, void *context) {
    (void)context;
    const nw_onnx_attribute *body = nw_onnx_required(call, "body", NW_ONNX_GRAPH);
    const nw_onnx_port *ports = body->graph->inputs.items;
    int count = nw_max(call->input_count, FIRST_CARRIED);
    nw_onnx_item *inputs = NW_NEW_ARRAY(call->job, nw_onnx_item, count);
    inputs[INDEX] = as_declared(call, &ports[INDEX], turn->index);
    inputs[CONDITION] = as_declared(call, &ports[CONDITION], turn->condition);
    for (int i = FIRST_CARRIED; i < count; i++)
        inputs[i] = turn->carried[i - FIRST_CARRIED];
    const nw_onnx_item *outputs = nw_onnx_build_graph(call, body, inputs, count);
    turn->condition = scalar_of(call, outputs, NW_BOOL, "its body's condition");
    return outputs + 1;
}

static nw_value *loop(nw_onnx_call *call) {
    const nw_onnx_graph *body = nw_onnx_required(call, "body", NW_ONNX_GRAPH)->graph;
    int carried = nw_max(call->input_count - FIRST_CARRIED, 0), outputs = body->outputs.count - 1;
    NW_ONNX_VALID(
        call, body->inputs.count >= FIRST_CARRIED && outputs >= nw_max(carried, call->output_count),
        "its body has too few inputs or outputs");
    nw_onnx_repetition spec = {call, NULL, carried, outputs - carried, .body = loop_turn};
    nw_value *condition = nw_scalar(call->graph, NW_BOOL, 1);
    if (call->input_count > INDEX && call->items[INDEX].kind != NW_ONNX_UNSET)
        spec.limit = scalar_of(call, &call->items[INDEX], NW_I64, "its count of turns");
    if (call->input_count > CONDITION && call->items[CONDITION].kind != NW_ONNX_UNSET)
        condition = scalar_of(call, &call->items[CONDITION], NW_BOOL, "its condition");
    call->results =
        nw_onnx_repeat(&spec, condition, carried > 0 ? call->items + FIRST_CARRIED : NULL);
    return NULL;
}

typedef struct {
    const nw_onnx_attribute *body;
    int state_count, input_count, output_count; /* The last two leave out the states. */
    nw_integers input_axes, input_directions, output_axes, output_directions;
    nw_value **sequences; /* Each to be walked forward along its first axis. */
} scanning;

static nw_value *move_axis(nw_graph *graph, nw_value *x, int from, int to) {
    int perm[NW_MAX_RANK];
    for (int i = 0, next = 0; i < x->type.shape.rank; i++) {
        next += next == from;
        perm[i] = i == to ? from : next++;
    }
    return nw_transpose(graph, x, perm);
}

static nw_value *in_direction(const nw_onnx_call *call, nw_value *x, int64_t backward) {
    NW_ONNX_VALID(call, backward == 0 || backward == 1, "a direction is neither 0 nor 1");
    return backward ? nw_reverse(call->graph, x, 0) : x;
}

/* An empty sequence has no item, yet the body must be built to tell the shapes of its outputs. */
static nw_value *item_at(nw_graph *graph, nw_value *sequence, nw_value *index) {
    if (sequence->type.shape.dims[0] == 0)
        sequence = nw_pad(graph, sequence, NULL, (nw_pad_attrs){.end = {1}});
    return nw_gather(graph, sequence, index, 0);
}

static const nw_onnx_item *scan_turn(nw_onnx_call *call, nw_onnx_turn *turn, void *context) {
    const scanning *self = context;
    int states = self->state_count, count = states + self->input_count;
    nw_onnx_item *inputs = NW_NEW_ARRAY(call->job, nw_onnx_item, count);
    for (int i = 0; i < count; i++)
        inputs[i] = i < states
                        ? turn->carried[i]
                        : nw_onnx_one(call->job, item_at(call->graph, self->sequences[i - states],
                                                         turn->index));
    return nw_onnx_build_graph(call, self->body, inputs, count);
}

/* The inputs are the states and then the sequences, and so are the outputs. */
static nw_value **scan_tensors(nw_onnx_call *call, scanning *self, nw_value *const *inputs) {
    nw_graph *graph = call->graph;
    int states = self->state_count;
    nw_onnx_item *carried = NW_NEW_ARRAY(call->job, nw_onnx_item, states);
    for (int i = 0; i < states; i++)
        carried[i] = nw_onnx_one(call->job, inputs[i]);
    for (int i = 0; i < self->input_count; i++) {
        nw_value *x = inputs[states + i];
        x = move_axis(graph, x, nw_onnx_axis(call, self->input_axes.items[i], x->type.shape.rank),
                      0);
        self->sequences[i] = in_direction(call, x, self->input_directions.items[i]);
        NW_ONNX_VALID(call, x->type.shape.dims[0] == self->sequences[0]->type.shape.dims[0],
                      "its scan inputs differ in length");
    }
    nw_value *length = nw_scalar(graph, NW_I64, self->sequences[0]->type.shape.dims[0]);
    const nw_onnx_item *results = nw_onnx_repeat(
        &(nw_onnx_repetition){call, length, states, self->output_count, scan_turn, self},
        nw_scalar(graph, NW_BOOL, 1), carried);

    nw_value **outputs = NW_NEW_ARRAY(call->job, nw_value *, states + self->output_count);
    for (int i = 0; i < states; i++)
        outputs[i] = nw_onnx_tensor_of(call->job, &results[i], "a state");
    for (int i = 0; i < self->output_count; i++) {
        nw_value *y = results[states + i].tensors.items[0];
        y = in_direction(call, y, self->output_directions.items[i]);
        outputs[states + i] = move_axis(
            graph, y, 0, nw_onnx_axis(call, self->output_axes.items[i], y->type.shape.rank));
    }
    return outputs;
}

/* One member of a batch, of which only the first `length` items count. */
static nw_value **scan_member(nw_onnx_call *call, scanning *self, int member, int64_t length) {
    nw_graph *graph = call->graph;
    int states = self->state_count, room = call->in[1 + states]->type.shape.dims[1];
    NW_ONNX_VALID(call, length >= 0 && length <= room, "a sequence's length is out of range");
    nw_value **inputs = NW_NEW_ARRAY(call->job, nw_value *, call->input_count - 1);
    for (int i = 0; i < call->input_count - 1; i++) {
        inputs[i] = nw_gather(graph, call->in[1 + i], nw_scalar(graph, NW_I64, member), 0);
        if (i >= states)
            inputs[i] = nw_slice(graph, inputs[i], (nw_slice_attrs){0, 0, (int)length, 1});
    }
    nw_value **outputs = scan_tensors(call, self, inputs);
    for (int i = states; i < states + self->output_count; i++)
        outputs[i] = nw_pad(graph, outputs[i], NULL, (nw_pad_attrs){.end = {room - (int)length}});
    return outputs;
}

/* In opset 8 every tensor starts with a batch, and the first input gives the sequences' lengths. */
static nw_value **scan_batch(nw_onnx_call *call, scanning *self) {
    const nw_shape *first = &call->in[1 + self->state_count]->type.shape;
    int batch = first->dims[0], count = self->state_count + self->output_count;
    nw_integers lengths = nw_onnx_known_ints(call, 0);
    NW_ONNX_VALID(call, !call->in[0] || lengths.count == batch, "each sequence needs one length");
    for (int i = 1; i < call->input_count; i++) {
        const nw_shape *shape = &call->in[i]->type.shape;
        bool is_state = i <= self->state_count;
        NW_ONNX_VALID(call,
                      shape->rank > !is_state && shape->dims[0] == batch &&
                          (is_state || shape->dims[1] == first->dims[1]),
                      "its inputs differ in their batch or their length");
    }
    nw_values *members = NW_NEW_ARRAY(call->job, nw_values, count);
    for (int member = 0; member < batch; member++) {
        nw_value **own =
            scan_member(call, self, member, call->in[0] ? lengths.items[member] : first->dims[1]);
        for (int i = 0; i < count; i++)
            NW_PUSH(call->job, members[i], own[i]);
    }
    nw_value **outputs = NW_NEW_ARRAY(call->job, nw_value *, count);
    for (int i = 0; i < count; i++)
        outputs[i] = nw_stack(call->graph, members[i].items, members[i].count, 0);
    return outputs;
}

/* All zero where the attribute is absent, or its name NULL. */
static nw_integers one_for_each(nw_onnx_call *call, const char *name, int count) {
    nw_integers given = name ? nw_onnx_ints(call, name) : (nw_integers){0};
    NW_ONNX_VALID(call, given.count == 0 || given.count == count, "%s does not have %d entries",
                  name, count);
    return given.count > 0 ? given : (nw_integers){NW_NEW_ARRAY(call->job, int64_t, count), count};
}

static nw_value *scan(nw_onnx_call *call) {
    bool batched = call->opset < 9;
    scanning self = {.body = nw_onnx_required(call, "body", NW_ONNX_GRAPH)};
    int64_t sequences = nw_onnx_required_int(call, "num_scan_inputs");
    NW_ONNX_VALID(call, sequences > 0 && sequences <= call->input_count - batched,
                  "it does not have %lld scan inputs", (long long)sequences);
    for (int i = batched; i < call->input_count; i++)
        NW_ONNX_VALID(call, call->in[i], "its input %d is missing", i);
    self.input_count = (int)sequences;
    self.state_count = call->input_count - batched - self.input_count;
    int outputs = self.body->graph->outputs.count;
    NW_ONNX_VALID(call, outputs >= nw_max(self.state_count, call->output_count),
                  "its body has too few outputs");
    self.output_count = outputs - self.state_count;
    self.input_axes = one_for_each(call, batched ? NULL : "scan_input_axes", self.input_count);
    self.input_directions =
        one_for_each(call, batched ? "directions" : "scan_input_directions", self.input_count);
    self.output_axes = one_for_each(call, batched ? NULL : "scan_output_axes", self.output_count);
    self.output_directions =
        one_for_each(call, batched ? NULL : "scan_output_directions", self.output_count);
    self.sequences = NW_NEW_ARRAY(call->job, nw_value *, self.input_count);
    nw_value **results = batched ? scan_batch(call, &self) : scan_tensors(call, &self, call->in);
    for (int i = 0; i < call->output_count; i++)
        call->out[i] = results[i];
    return results[0];
}

const nw_onnx_operator nw_onnx_loops[] = {
    {"Loop", 0, NW_ONNX_ANY, loop, NW_ONNX_ON_ITEMS},
    {"Scan", 0, NW_ONNX_ANY, scan, 0},
    {0},
};
