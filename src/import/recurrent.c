#include "import/recurrent.h"

#include "graph/ops.h"
#include "graph/scan.h"
#include "import/arrange.h"
#include "import/formulas.h"

#include <string.h>

enum { HIDDEN, CELL, MAX_STATES };

typedef struct layer layer;

struct layer {
    nw_recurrence *recurrence;

    /* Replaces the states, given the input's share of the gates. All are [batch, channels]. */
    void (*step)(nw_graph *graph, const layer *self, nw_value *of_input, nw_value **states);
    const void *spec;
    int state_count, gate_channels;
};

static void check_rank(nw_graph *graph, const nw_value *value, int rank, const char *what) {
    if (value->type.shape.rank != rank)
        nw_fail(graph->job, "%s must have %d axes, not the shape %s", what, rank,
                nw_shape_text(graph->job, &value->type.shape));
}

static nw_value *multiply(nw_graph *graph, const nw_recurrence *recurrence, nw_value *x,
                          nw_value *weights) {
    check_rank(graph, weights, 2, "its weights");
    return recurrence->multiply ? recurrence->multiply(graph, x, weights, recurrence->context)
                                : nw_times_transposed(graph, x, weights);
}

/* The term may be NULL, and must not make the sum larger than x. */
static nw_value *plus(nw_graph *graph, nw_value *x, nw_value *term) {
    return term ? nw_reshape(graph, nw_binary(graph, NW_FN_ADD, x, term), x->type.shape) : x;
}

static nw_value *times(nw_graph *graph, nw_value *a, nw_value *b) {
    return nw_binary(graph, NW_FN_MULTIPLY, a, b);
}

static nw_value *activate(nw_graph *graph, const nw_recurrence *recurrence, nw_activation_role role,
                          nw_operation usual, nw_value *x) {
    if (recurrence->activate)
        return recurrence->activate(graph, role, x, recurrence->context);
    return usual.function == NW_FN_IDENTITY ? x : nw_map(graph, usual, &x);
}

static nw_value *clip(nw_graph *graph, nw_value *x, float bound) {
    return bound > 0 ? nw_map(graph, (nw_operation){NW_FN_CLAMP, -bound, bound}, &x) : x;
}

static nw_value *share_of_state(nw_graph *graph, const layer *self, nw_value *const *states) {
    return multiply(graph, self->recurrence, states[HIDDEN], self->recurrence->recurrent_weights);
}

/* An item holds the gates, and after them what with_step_flags() has added. */
static nw_value *scan_step(nw_graph *graph, nw_value *item, nw_value **states, void *context) {
    const layer *self = context;
    const nw_recurrence *recurrence = self->recurrence;
    nw_shape shape = item->type.shape;
    item = nw_reshape(graph, item, NW_SHAPE(shape.dims[!recurrence->axis], shape.dims[2]));

    nw_value *before[MAX_STATES];
    memcpy(before, states, (size_t)self->state_count * sizeof(nw_value *));
    for (int i = 0; recurrence->continues && i < self->state_count; i++)
        states[i] = times(graph, states[i], nw_slice_channels(graph, item, self->gate_channels, 1));
    self->step(graph, self, nw_slice_channels(graph, item, 0, self->gate_channels), states);

    nw_value *output = states[HIDDEN];
    if (recurrence->lengths) {
        nw_value *within =
            nw_cast(graph, nw_slice_channels(graph, item, shape.dims[2] - 1, 1), NW_BOOL);
        output = nw_select(graph, within, output, nw_scalar(graph, output->type.dtype, 0));
        for (int i = 0; i < self->state_count; i++)
            states[i] = nw_select(graph, within, states[i], before[i]);
    }
    shape.dims[2] = nw_channels(output);
    return nw_reshape(graph, output, shape);
}

static nw_value *with_step_flags(nw_graph *graph, const nw_recurrence *recurrence,
                                 nw_value *gates) {
    nw_shape column = gates->type.shape;
    column.dims[2] = 1;
    nw_value *parts[3] = {gates};
    int count = 1;
    if (recurrence->continues)
        parts[count++] = nw_reshape(graph, recurrence->continues, column);
    if (recurrence->lengths) {
        nw_type steps = {NW_I32, column};
        nw_shape items = column;
        steps.shape.dims[!recurrence->axis] = items.dims[recurrence->axis] = 1;
        int32_t *positions = NW_NEW_ARRAY(graph->job, int32_t, column.dims[recurrence->axis]);
        for (int i = 0; i < column.dims[recurrence->axis]; i++)
            positions[i] = i;
        nw_value *lengths = nw_cast(graph, nw_reshape(graph, recurrence->lengths, items), NW_I32);
        parts[count++] =
            nw_binary(graph, NW_FN_LESS, nw_constant(graph, steps, positions), lengths);
    }
    for (int i = 1; i < count; i++)
        parts[i] = nw_cast(graph, parts[i], gates->type.dtype);
    return nw_concat(graph, parts, count, 2);
}

static int checked_units(nw_graph *graph, const nw_recurrence *recurrence, int gate_count) {
    check_rank(graph, recurrence->sequence, 3, "its input");
    check_rank(graph, recurrence->input_weights, 2, "its weights");
    check_rank(graph, recurrence->recurrent_weights, 2, "its recurrent weights");
    int rows = recurrence->input_weights->type.shape.dims[0];
    if (rows != recurrence->recurrent_weights->type.shape.dims[0])
        nw_fail(graph->job, "its weights have %d rows, but its recurrent weights %d", rows,
                recurrence->recurrent_weights->type.shape.dims[0]);
    if (rows % gate_count != 0)
        nw_fail(graph->job, "its weights have %d rows, which %d gates cannot share", rows,
                gate_count);
    return rows / gate_count;
}

static nw_value *first_state(nw_graph *graph, const nw_recurrence *recurrence, nw_value *given,
                             int size) {
    const nw_type *sequence = &recurrence->sequence->type;
    nw_type type = {sequence->dtype, NW_SHAPE(sequence->shape.dims[!recurrence->axis], size)};
    return given ? nw_reshape(graph, given, type.shape) : nw_constant(graph, type, NULL);
}

/* The caller fills in the states after the hidden one. */
static nw_value *run_layer(nw_graph *graph, layer self, nw_value **states) {
    nw_recurrence *recurrence = self.recurrence;
    states[HIDDEN] = first_state(graph, recurrence, recurrence->hidden,
                                 nw_channels(recurrence->recurrent_weights));
    nw_value *gates = multiply(graph, recurrence, recurrence->sequence, recurrence->input_weights);
    gates = plus(graph, gates, recurrence->bias);
    self.gate_channels = nw_channels(gates);
    nw_value *outputs = nw_scan(graph, &(nw_scan_spec){with_step_flags(graph, recurrence, gates),
                                                       recurrence->axis, recurrence->backward,
                                                       states, self.state_count, scan_step, &self});
    recurrence->hidden = states[HIDDEN];
    return outputs;
}

static void rnn_step(nw_graph *graph, const layer *self, nw_value *of_input, nw_value **states) {
    nw_value *x = plus(graph, share_of_state(graph, self, states), of_input);
    states[HIDDEN] =
        activate(graph, self->recurrence, NW_OF_GATES, *(const nw_operation *)self->spec, x);
}

nw_value *nw_rnn(nw_graph *graph, nw_recurrence *recurrence, nw_operation activation) {
    checked_units(graph, recurrence, 1);
    nw_value *hidden = NULL;
    return run_layer(graph, (layer){recurrence, rnn_step, &activation, .state_count = 1}, &hidden);
}

enum { UPDATE, RESET, CANDIDATE, GRU_GATES };

typedef struct {
    bool resets_first;
    nw_value *recurrent_bias;
} gru_spec;

static nw_value *times_rows(nw_graph *graph, const nw_recurrence *recurrence, nw_value *x,
                            int start, int count) {
    nw_slice_attrs rows = {0, start, count, 1};
    return multiply(graph, recurrence, x, nw_slice(graph, recurrence->recurrent_weights, rows));
}

static void gru_step(nw_graph *graph, const layer *self, nw_value *of_input, nw_value **states) {
    const gru_spec *spec = self->spec;
    const nw_recurrence *recurrence = self->recurrence;
    int units = nw_channels(of_input) / GRU_GATES, true_gates = CANDIDATE * units;
    nw_value *of_state =
        spec->resets_first ? times_rows(graph, recurrence, states[HIDDEN], 0, true_gates)
                           : plus(graph, share_of_state(graph, self, states), spec->recurrent_bias);
    nw_value *gates = nw_slice_channels(graph, of_state, 0, true_gates);
    gates = plus(graph, gates, nw_slice_channels(graph, of_input, 0, true_gates));
    gates =
        activate(graph, recurrence, NW_OF_GATES, (nw_operation){.function = NW_FN_SIGMOID}, gates);

    nw_value *reset = nw_slice_channels(graph, gates, RESET * units, units);
    nw_value *candidate =
        spec->resets_first
            ? times_rows(graph, recurrence, times(graph, states[HIDDEN], reset), true_gates, units)
            : times(graph, nw_slice_channels(graph, of_state, true_gates, units), reset);
    candidate = plus(graph, candidate, nw_slice_channels(graph, of_input, true_gates, units));
    candidate = activate(graph, recurrence, NW_OF_CANDIDATE, (nw_operation){.function = NW_FN_TANH},
                         candidate);
    nw_value *kept = nw_binary(graph, NW_FN_SUBTRACT, states[HIDDEN], candidate);
    kept = times(graph, kept, nw_slice_channels(graph, gates, UPDATE * units, units));
    states[HIDDEN] = plus(graph, candidate, kept);
}

static nw_value *run_gru(nw_graph *graph, nw_recurrence *recurrence, gru_spec spec) {
    checked_units(graph, recurrence, GRU_GATES);
    nw_value *hidden = NULL;
    return run_layer(graph, (layer){recurrence, gru_step, &spec, .state_count = 1}, &hidden);
}

nw_value *nw_gru(nw_graph *graph, nw_recurrence *recurrence, nw_value *recurrent_bias) {
    return run_gru(graph, recurrence, (gru_spec){.recurrent_bias = recurrent_bias});
}

nw_value *nw_gru_resetting_first(nw_graph *graph, nw_recurrence *recurrence) {
    return run_gru(graph, recurrence, (gru_spec){.resets_first = true});
}

static nw_value *lstm_gate(nw_graph *graph, const nw_lstm_spec *spec, nw_gate which,
                           nw_value *gates, nw_value *cell) {
    const nw_gate_spec *gate = &spec->gates[which];
    int units = nw_channels(cell);
    nw_value *x = nw_slice_channels(graph, gates, gate->place * units, units);
    if (gate->peephole)
        x = plus(graph, x, times(graph, cell, gate->peephole));
    if (gate->norm_scale)
        x = nw_norm(graph, x, nw_reshape(graph, gate->norm_scale, NW_SHAPE(1, units)),
                    gate->norm_bias ? nw_reshape(graph, gate->norm_bias, NW_SHAPE(1, units)) : NULL,
                    (nw_norm_attrs){{1, 1}, spec->norm_epsilon});
    if (which == NW_CELL_GATE)
        return activate(graph, &spec->recurrence, NW_OF_CANDIDATE, spec->cell_activation, x);
    return activate(graph, &spec->recurrence, NW_OF_GATES, spec->gate_activation, x);
}

static nw_value *one_minus(nw_graph *graph, nw_value *gate) {
    return nw_binary(graph, NW_FN_SUBTRACT, nw_scalar(graph, gate->type.dtype, 1), gate);
}

static void lstm_step(nw_graph *graph, const layer *self, nw_value *of_input, nw_value **states) {
    const nw_lstm_spec *spec = self->spec;
    nw_value *gates = plus(graph, share_of_state(graph, self, states), of_input);
    nw_value *cell = states[CELL];
    nw_value *forget = lstm_gate(graph, spec, NW_FORGET_GATE, gates, cell);
    nw_value *input = spec->gates[NW_INPUT_GATE].place >= 0
                          ? lstm_gate(graph, spec, NW_INPUT_GATE, gates, cell)
                          : one_minus(graph, forget);
    if (spec->forgets_as_it_learns)
        forget = one_minus(graph, input);
    nw_value *update = times(graph, input, lstm_gate(graph, spec, NW_CELL_GATE, gates, cell));
    cell = clip(graph, plus(graph, times(graph, forget, cell), update), spec->cell_clip);

    nw_value *hidden = lstm_gate(graph, spec, NW_OUTPUT_GATE, gates, cell);
    hidden = times(graph, hidden,
                   activate(graph, &spec->recurrence, NW_OF_CELL, spec->output_activation, cell));
    if (spec->projection) {
        hidden = multiply(graph, &spec->recurrence, hidden, spec->projection);
        hidden = clip(graph, plus(graph, hidden, spec->projection_bias), spec->projection_clip);
    }
    states[HIDDEN] = hidden;
    states[CELL] = cell;
}

nw_value *nw_lstm(nw_graph *graph, nw_lstm_spec *spec) {
    nw_recurrence *recurrence = &spec->recurrence;
    int units =
        checked_units(graph, recurrence, NW_GATE_COUNT - (spec->gates[NW_INPUT_GATE].place < 0));
    nw_value *states[] = {[CELL] = first_state(graph, recurrence, spec->cell, units)};
    nw_value *outputs =
        run_layer(graph, (layer){recurrence, lstm_step, spec, .state_count = MAX_STATES}, states);
    spec->cell = states[CELL];
    return outputs;
}
