/* RNN, GRU and LSTM. */
#include "import/recurrent.h"
#include "import/names.h"
#include "import/onnx/repeat.h"

#include <math.h>
#include <string.h>

enum { X, W, R, B, LENGTHS, FIRST_HIDDEN, FIRST_CELL, PEEPHOLES };
enum { Y, LAST_HIDDEN, LAST_CELL, MOST_OUTPUTS };
enum { MOST_ACTIVATIONS = 3 };

typedef struct activation activation;

struct activation {
    const char *name;
    nw_value *(*apply)(nw_graph *graph, const activation *self, nw_value *x);
    nw_operation operation; /* A constant that has no default is NaN. */
    int constant_count;     /* How many of alpha and beta the node may give. */
};

static nw_value *mapped(nw_graph *graph, const activation *self, nw_value *x) {
    return nw_map(graph, self->operation, &x);
}

static nw_value *affine(nw_graph *graph, const activation *self, nw_value *x) {
    x = nw_with_scalar(graph, NW_FN_MULTIPLY, x, self->operation.alpha);
    return nw_with_scalar(graph, NW_FN_ADD, x, self->operation.beta);
}

static nw_value *scaled_tanh(nw_graph *graph, const activation *self, nw_value *x) {
    x = nw_unary(graph, NW_FN_TANH, nw_with_scalar(graph, NW_FN_MULTIPLY, x, self->operation.beta));
    return nw_with_scalar(graph, NW_FN_MULTIPLY, x, self->operation.alpha);
}

static nw_value *thresholded(nw_graph *graph, const activation *self, nw_value *x) {
    nw_value *low = nw_with_scalar(graph, NW_FN_LESS_EQUAL, x, self->operation.alpha);
    return nw_select(graph, low, nw_scalar(graph, x->type.dtype, 0), x);
}

static nw_value *softsign(nw_graph *graph, const activation *self, nw_value *x) {
    return nw_binary(graph, NW_FN_DIVIDE, x,
                     nw_with_scalar(graph, NW_FN_ADD, mapped(graph, self, x), 1));
}

static const activation activations[] = {
    {"Affine", affine, {NW_FN_IDENTITY, NAN, NAN}, 2},
    {"Elu", mapped, {NW_FN_ELU, 1, 0}, 1},
    {"HardSigmoid", mapped, {NW_FN_HARD_SIGMOID, 0.2F, 0.5F}, 2},
    {"LeakyRelu", mapped, {NW_FN_LEAKY_RELU, 0.01F, 0}, 1},
    {"Relu", mapped, {NW_FN_CLAMP, 0, INFINITY}, 0},
    {"ScaledTanh", scaled_tanh, {NW_FN_IDENTITY, NAN, NAN}, 2},
    {"Sigmoid", mapped, {NW_FN_SIGMOID, 0, 0}, 0},
    {"Softplus", mapped, {NW_FN_SOFTPLUS, 0, 0}, 0},
    {"Softsign", softsign, {NW_FN_ABS, 0, 0}, 0},
    {"Tanh", mapped, {NW_FN_TANH, 0, 0}, 0},
    {"ThresholdedRelu", thresholded, {NW_FN_IDENTITY, 1, 0}, 1},
};

/* One direction of a node. */
typedef struct {
    nw_onnx_call *call;
    int index, units, gate_rows;
    bool batch_first;
    float clip;
    const activation *activations; /* By role. */
    nw_recurrence recurrence;
    nw_value *out[MOST_OUTPUTS];
} direction;

static nw_value *activate(nw_graph *graph, nw_activation_role role, nw_value *x, void *context) {
    const direction *way = context;
    if (way->clip > 0 && role != NW_OF_CELL)
        x = nw_map(graph, (nw_operation){NW_FN_CLAMP, -way->clip, way->clip}, &x);
    return way->activations[role].apply(graph, &way->activations[role], x);
}

/* This direction's share of an input, or NULL. */
static nw_value *share_of(const direction *way, int input) {
    nw_graph *graph = way->call->graph;
    nw_value *all = way->call->in[input];
    int axis = way->batch_first && (input == FIRST_HIDDEN || input == FIRST_CELL);
    return all ? nw_gather(graph, all, nw_scalar(graph, NW_I64, way->index), axis) : NULL;
}

static nw_value *part_of(const direction *way, int input, int part, int size) {
    nw_value *parts = share_of(way, input);
    return parts ? nw_slice(way->call->graph, parts, (nw_slice_attrs){0, part * size, size, 1})
                 : NULL;
}

static nw_value *both_biases(const direction *way) {
    if (!way->call->in[B])
        return NULL;
    nw_value *of_input = part_of(way, B, 0, way->gate_rows);
    return nw_binary(way->call->graph, NW_FN_ADD, of_input, part_of(way, B, 1, way->gate_rows));
}

static void rnn(direction *way) {
    way->out[Y] = nw_rnn(way->call->graph, &way->recurrence, (nw_operation){0});
}

static void gru(direction *way) {
    nw_graph *graph = way->call->graph;
    if (nw_onnx_int(way->call, "linear_before_reset", 0)) {
        way->recurrence.bias = part_of(way, B, 0, way->gate_rows);
        way->out[Y] = nw_gru(graph, &way->recurrence, part_of(way, B, 1, way->gate_rows));
    } else {
        way->out[Y] = nw_gru_resetting_first(graph, &way->recurrence);
    }
}

static void lstm(direction *way) {
    static const int places[] = {
        [NW_INPUT_GATE] = 0, [NW_OUTPUT_GATE] = 1, [NW_FORGET_GATE] = 2, [NW_CELL_GATE] = 3};
    nw_lstm_spec spec = {way->recurrence, share_of(way, FIRST_CELL),
                         .forgets_as_it_learns = nw_onnx_flag(way->call, "input_forget", false)};
    for (nw_gate gate = 0; gate < NW_GATE_COUNT; gate++) {
        spec.gates[gate].place = places[gate];
        if (gate != NW_CELL_GATE)
            spec.gates[gate].peephole = part_of(way, PEEPHOLES, places[gate], way->units);
    }
    way->out[Y] = nw_lstm(way->call->graph, &spec);
    way->out[LAST_CELL] = spec.cell;
    way->recurrence = spec.recurrence;
}

typedef struct {
    void (*build)(direction *way);
    int gate_count, output_count, activation_count;
    const char *activations[MOST_ACTIVATIONS];
} cell;

enum { RNN, GRU, LSTM };

static const cell cells[] = {
    [RNN] = {rnn, 1, 2, 1, {"Tanh"}},
    [GRU] = {gru, 3, 2, 2, {"Sigmoid", "Tanh"}},
    [LSTM] = {lstm, 4, 3, 3, {"Sigmoid", "Tanh", "Tanh"}},
};

static activation activation_named(const nw_onnx_call *call, const char *name) {
    for (int i = 0; i < NW_COUNT_OF(activations); i++)
        if (strcmp(activations[i].name, name) == 0)
            return activations[i];
    nw_unsupported(call->job, nw_format(call->job, "the activation %s", nw_quote(call->job, name)));
}

/* Each activation that has the constant takes the next of the list. An RNN may instead list one for
 * every direction. */
static void deal_constants(nw_onnx_call *call, activation *chosen, int count, bool betas) {
    const char *name = betas ? "activation_beta" : "activation_alpha";
    const nw_onnx_attribute *attribute = nw_onnx_attribute_of(call, name, NW_ONNX_FLOATS);
    nw_floats given = attribute ? attribute->floats : (nw_floats){0};
    bool one_for_each = call->definition->variant == RNN && given.count >= count;
    for (int i = 0, next = 0; i < count; i++) {
        bool takes = chosen[i].constant_count > betas;
        float *constant = betas ? &chosen[i].operation.beta : &chosen[i].operation.alpha;
        if (takes && next < given.count)
            *constant = given.items[next];
        next += takes || one_for_each;
        NW_ONNX_VALID(call, !isnan(*constant), "%s has no value for %s", name, chosen[i].name);
    }
}

static const activation *read_activations(nw_onnx_call *call, const cell *kind, int directions) {
    const nw_onnx_attribute *names = nw_onnx_attribute_of(call, "activations", NW_ONNX_STRINGS);
    int count = directions * kind->activation_count;
    /* An RNN's default lists two, even for one direction. */
    NW_ONNX_VALID(
        call, !names || names->strings.count == count || (count == 1 && names->strings.count == 2),
        "it does not have %d activations", count);
    activation *chosen = NW_NEW_ARRAY(call->job, activation, count);
    for (int i = 0; i < count; i++)
        chosen[i] = activation_named(call, names ? names->strings.items[i]
                                                 : kind->activations[i % kind->activation_count]);
    deal_constants(call, chosen, count, false);
    deal_constants(call, chosen, count, true);
    return chosen;
}

static void check_shapes(const direction *way, int directions) {
    const nw_onnx_call *call = way->call;
    const nw_type *x = &call->in[X]->type;
    int batch = x->shape.dims[!way->batch_first], units = way->units, rows = way->gate_rows;
    nw_shape state =
        way->batch_first ? NW_SHAPE(batch, directions, units) : NW_SHAPE(directions, batch, units);
    const nw_shape shapes[] = {[W] = NW_SHAPE(directions, rows, x->shape.dims[2]),
                               [R] = NW_SHAPE(directions, rows, units),
                               [B] = NW_SHAPE(directions, nw_narrow(call->job, 2 * (int64_t)rows)),
                               [LENGTHS] = NW_SHAPE(batch),
                               [FIRST_HIDDEN] = state,
                               [FIRST_CELL] = state,
                               [PEEPHOLES] =
                                   NW_SHAPE(directions, nw_narrow(call->job, 3 * (int64_t)units))};
    for (int i = W; i < call->input_count; i++) {
        nw_type type = {i == LENGTHS ? NW_I32 : x->dtype, shapes[i]};
        NW_ONNX_VALID(call, !call->in[i] || nw_type_equal(&call->in[i]->type, &type),
                      "its input %d is %s, not %s", i, nw_type_text(call->job, &call->in[i]->type),
                      nw_type_text(call->job, &type));
    }
    NW_ONNX_SUPPORTED(call, x->shape.dims[way->batch_first] > 0, "a sequence of no steps");
}

/* Each length is looked up among those that exist, so that a run fails on any other. */
static nw_value *checked_lengths(const nw_onnx_call *call, int steps) {
    nw_graph *graph = call->graph;
    int count = nw_narrow(call->job, steps + 1LL);
    return nw_look_up(graph, nw_positions(graph, &NW_SHAPE(count), 0), call->in[LENGTHS]);
}

/* As in onnxruntime, a sequence of length zero leaves zeros, and not its first states. */
static nw_value *last_state(const direction *way, nw_value *state) {
    nw_graph *graph = way->call->graph;
    nw_value *lengths = way->recurrence.lengths;
    if (!lengths)
        return state;
    nw_value *has_steps = nw_cast(graph, nw_align(graph, lengths, 0, 2), NW_BOOL);
    return nw_select(graph, has_steps, state, nw_scalar(graph, state->type.dtype, 0));
}

static direction common_to_directions(nw_onnx_call *call, const cell *kind, int directions) {
    NW_ONNX_VALID(call, call->in[X]->type.shape.rank == 3 && call->in[R]->type.shape.rank == 3,
                  "its input and its weights need three axes");
    nw_onnx_ignore(call, "output_sequence"); /* It only allowed Y to be left out. */
    direction way = {
        call,
        .units = nw_narrow(call->job, nw_onnx_int(call, "hidden_size", nw_channels(call->in[R]))),
        .batch_first = nw_onnx_flag(call, "layout", false), .clip = nw_onnx_float(call, "clip", 0)};
    NW_ONNX_VALID(call, way.units > 0 && way.clip >= 0,
                  "its hidden size or its clip is not positive");
    way.gate_rows = nw_narrow(call->job, (int64_t)kind->gate_count * way.units);
    check_shapes(&way, directions);
    way.activations = read_activations(call, kind, directions);
    way.recurrence = (nw_recurrence){call->in[X], way.batch_first, .activate = activate};
    if (call->in[LENGTHS])
        way.recurrence.lengths =
            checked_lengths(call, call->in[X]->type.shape.dims[way.batch_first]);
    return way;
}

static nw_value *layer(nw_onnx_call *call) {
    nw_onnx_widen(call);
    enum { FORWARD, REVERSE, BOTH };
    static const char *const names[] = {"forward", "reverse", "bidirectional", NULL};
    const cell *kind = &cells[call->definition->variant];
    int chosen = nw_onnx_choice(call, "direction", names, FORWARD),
        directions = 1 + (chosen == BOTH);
    const direction common = common_to_directions(call, kind, directions);
    nw_values outputs[MOST_OUTPUTS] = {0};
    for (int index = 0; index < directions; index++) {
        direction way = common;
        way.index = index;
        way.activations += index * kind->activation_count;
        way.recurrence.context = &way;
        way.recurrence.backward = chosen == REVERSE || index == 1;
        way.recurrence.input_weights = share_of(&way, W);
        way.recurrence.recurrent_weights = share_of(&way, R);
        way.recurrence.hidden = share_of(&way, FIRST_HIDDEN);
        way.recurrence.bias = both_biases(&way);
        kind->build(&way);
        way.out[LAST_HIDDEN] = way.recurrence.hidden;
        for (int i = 0; i < kind->output_count; i++)
            NW_PUSH(call->job, outputs[i], i == Y ? way.out[i] : last_state(&way, way.out[i]));
    }
    for (int i = 0; i < nw_min(kind->output_count, call->output_count); i++)
        call->out[i] = nw_stack(call->graph, outputs[i].items, outputs[i].count,
                                (i == Y) + common.batch_first);
    return call->out[Y];
}

const nw_onnx_operator nw_onnx_recurrent[] = {
    {"GRU", 3, 6, layer, GRU},
    {"LSTM", 3, 8, layer, LSTM},
    {"RNN", 3, 6, layer, RNN},
    {0},
};
