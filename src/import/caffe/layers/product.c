/* Dense and recurrent layers. */
#include "import/caffe/layer.h"
#include "import/formulas.h"
#include "import/operands.h"
#include "import/recurrent.h"

static nw_value *with_bias(nw_caffe_call *call, nw_value *y) {
    if (!nw_prototxt_flag(call->param, "bias_term", true))
        return y;
    return nw_binary(call->graph, NW_FN_ADD, y, nw_caffe_weights(call, NW_SHAPE(nw_channels(y))));
}

/* The axes before this one, and then one for all the rest. */
static nw_value *flatten_from(const nw_caffe_call *call, nw_value *x, int axis) {
    const nw_shape *from = &x->type.shape;
    nw_shape shape = {0};
    nw_append_axes(call->job, &shape, from, 0, axis);
    nw_shape_append(call->job, &shape, nw_shape_span(from, axis, from->rank));
    return nw_reshape(call->graph, x, shape);
}

static nw_value *dense(nw_caffe_call *call, nw_value *x, int outputs) {
    nw_value *weights = nw_caffe_weights(call, NW_SHAPE(outputs, nw_channels(x)));
    return nw_times_transposed(call->graph, x, weights);
}

static nw_value *inner_product(nw_caffe_call *call) {
    int outputs = nw_caffe_size(call, "num_output", 0);
    nw_value *x = flatten_from(call, call->in[0], nw_caffe_axis(call, "axis", 1));
    if (!nw_prototxt_flag(call->param, "transpose", false))
        return with_bias(call, dense(call, x, outputs));
    nw_value *weights = nw_caffe_weights(call, NW_SHAPE(nw_channels(x), outputs));
    return with_bias(call, nw_matmul(call->graph, x, weights));
}

static nw_value *embed(nw_caffe_call *call) {
    int rows = nw_caffe_size(call, "input_dim", 0), outputs = nw_caffe_size(call, "num_output", 0);
    nw_value *table = nw_caffe_weights(call, NW_SHAPE(rows, outputs));
    return with_bias(call, nw_caffe_take(call, table, call->in[0]));
}

/* The states are the last bottoms and tops if they are exposed, and else last from run to run. */
typedef struct {
    bool exposed;
    int count;
    nw_value *first[2];
} states;

static void find_states(nw_caffe_call *call, states *s, int units) {
    nw_type type = {NW_F32, NW_SHAPE(1, call->shape->dims[1], units)};
    for (int i = 0; i < s->count; i++) {
        const char *name = nw_format(call->job, "%s/%c", call->layer->name, "hc"[i]);
        s->first[i] = s->exposed ? call->in[call->in_count - s->count + i]
                                 : nw_graph_add_state(call->graph, name, (nw_tensor){.type = type});
        NW_CAFFE_VALID(call, nw_type_equal(&s->first[i]->type, &type), "a state must be %s",
                       nw_shape_text(call->job, &type.shape));
    }
}

static nw_value *state_rows(const nw_caffe_call *call, nw_value *state) {
    return nw_reshape(call->graph, state, NW_SHAPE(call->shape->dims[1], nw_channels(state)));
}

static void keep_state(nw_caffe_call *call, const states *s, int index, nw_value *last) {
    last = nw_raise(call->graph, last, 3);
    if (s->exposed)
        call->out[1 + index] = last;
    else
        nw_graph_set_next_state(call->graph, s->first[index], last);
}

/* The bottoms are the sequence, whether each step continues it, and maybe an input for all steps.
 */
static nw_recurrence read_recurrence(nw_caffe_call *call, states *s, int gates) {
    nw_caffe_check_rank(call, 2, NW_MAX_RANK);
    nw_prototxt_flag(call->param, "debug_info", false);
    s->exposed = nw_prototxt_flag(call->param, "expose_hidden", false);
    int units = nw_caffe_size(call, "num_output", 0), batch = call->shape->dims[1];
    int rows = nw_narrow(call->job, (int64_t)gates * units);
    int inputs = call->in_count - (s->exposed ? s->count : 0);
    NW_CAFFE_VALID(call, inputs == 2 || inputs == 3, "it has %d bottoms beside any states", inputs);
    nw_shape steps = NW_SHAPE(call->shape->dims[0], batch);
    NW_CAFFE_VALID(call, nw_shape_equal(&call->in[1]->type.shape, &steps),
                   "its second bottom must be %s", nw_shape_text(call->job, &steps));

    nw_recurrence r = {.sequence = flatten_from(call, call->in[0], 2), .continues = call->in[1]};
    r.input_weights = nw_caffe_weights(call, NW_SHAPE(rows, nw_channels(r.sequence)));
    r.bias = nw_caffe_weights(call, NW_SHAPE(rows));
    if (inputs == 3) {
        NW_CAFFE_VALID(call, call->in[2]->type.shape.dims[0] == batch,
                       "its third bottom must start with an axis of %d", batch);
        nw_value *share = dense(call, flatten_from(call, call->in[2], 1), rows);
        r.bias = nw_binary(call->graph, NW_FN_ADD, share, r.bias);
    }
    r.recurrent_weights = nw_caffe_weights(call, NW_SHAPE(rows, units));
    find_states(call, s, units);
    r.hidden = state_rows(call, s->first[0]);
    return r;
}

static nw_value *rnn(nw_caffe_call *call) {
    states s = {.count = 1};
    nw_recurrence recurrence = read_recurrence(call, &s, 1);
    nw_value *y = nw_rnn(call->graph, &recurrence, (nw_operation){.function = NW_FN_TANH});
    keep_state(call, &s, 0, recurrence.hidden);
    y = dense(call, y, nw_channels(y));
    y = nw_binary(call->graph, NW_FN_ADD, y, nw_caffe_weights(call, NW_SHAPE(nw_channels(y))));
    return nw_unary(call->graph, NW_FN_TANH, y);
}

static nw_value *lstm(nw_caffe_call *call) {
    states s = {.count = 2};
    nw_lstm_spec spec = {.recurrence = read_recurrence(call, &s, NW_GATE_COUNT),
                         .gates = {[NW_INPUT_GATE].place = 0,
                                   [NW_FORGET_GATE].place = 1,
                                   [NW_OUTPUT_GATE].place = 2,
                                   [NW_CELL_GATE].place = 3},
                         .gate_activation.function = NW_FN_SIGMOID,
                         .cell_activation.function = NW_FN_TANH,
                         .output_activation.function = NW_FN_TANH};
    spec.cell = state_rows(call, s.first[1]);
    nw_value *y = nw_lstm(call->graph, &spec);
    keep_state(call, &s, 0, spec.recurrence.hidden);
    keep_state(call, &s, 1, spec.cell);
    return y;
}

/* One step, from the cell, the gates before their activations, and whether it continues. */
static nw_value *lstm_unit(nw_caffe_call *call) {
    enum { INPUT, FORGET, OUTPUT, CANDIDATE };
    nw_graph *graph = call->graph;
    nw_caffe_check_rank(call, 3, 3);
    int batch = call->shape->dims[1], units = call->shape->dims[2];
    nw_shape all = NW_SHAPE(1, batch, nw_narrow(call->job, (int64_t)NW_GATE_COUNT * units));
    NW_CAFFE_VALID(call,
                   call->shape->dims[0] == 1 && nw_shape_equal(&call->in[1]->type.shape, &all),
                   "it takes one step, with gates of %s", nw_shape_text(call->job, &all));
    nw_value *gates[NW_GATE_COUNT];
    for (int i = 0; i < NW_GATE_COUNT; i++)
        gates[i] = nw_unary(graph, i == CANDIDATE ? NW_FN_TANH : NW_FN_SIGMOID,
                            nw_slice(graph, call->in[1], (nw_slice_attrs){2, i * units, units, 1}));
    nw_value *continues = nw_reshape(graph, call->in[2], NW_SHAPE(1, batch, 1));
    nw_value *kept = nw_binary(graph, NW_FN_MULTIPLY, gates[FORGET], continues);
    nw_value *cell =
        nw_binary(graph, NW_FN_ADD, nw_binary(graph, NW_FN_MULTIPLY, kept, call->in[0]),
                  nw_binary(graph, NW_FN_MULTIPLY, gates[INPUT], gates[CANDIDATE]));
    call->out[1] =
        nw_binary(graph, NW_FN_MULTIPLY, gates[OUTPUT], nw_unary(graph, NW_FN_TANH, cell));
    return cell;
}

const nw_caffe_kind nw_caffe_products[] = {
    {"Embed", "embed_param", 1, 1, embed, 0},
    {"InnerProduct", "inner_product_param", 1, 1, inner_product, 0},
    {"LSTM", "recurrent_param", 2, 5, lstm, 0},
    {"LSTMUnit", "", 3, 3, lstm_unit, 0},
    {"RNN", "recurrent_param", 2, 4, rnn, 0},
    {0},
};
