/* LSTM, RNN and GRU. */
#include "import/tflite/cell.h"
#include "import/tflite/integer_lstm.h"

typedef enum { ONE_STEP, SEQUENCE, BOTH_WAYS } form;

/* The inputs of one direction, counted from its first. Gates come in the order of nw_gate. */
enum { INPUT_WEIGHTS = 0, RECURRENT_WEIGHTS = 4, PEEPHOLES = 8, BIASES = 11 };
enum { PROJECTION = 15, PROJECTION_BIAS, LSTM_WEIGHTS };
enum { RNN_WEIGHTS, RNN_RECURRENT_WEIGHTS, RNN_BIAS, RNN_STATE, RNN_INPUTS };

/* And those of the node. */
enum { NORM_SCALES = 20, LSTM_AUXILIARY = 39, RNN_AUXILIARY = 9 };

enum { UNPROJECTED = NW_GATE_COUNT, INTERMEDIATE_COUNT };

typedef struct {
    nw_tflite_call *call;
    nw_value *sequence; /* With three axes. */
    int axis;
    bool backward, asymmetric;
    nw_operation activation;
    nw_quantized matrices[3]; /* All that the layer multiplies by. */
} direction;

static nw_value *multiply(nw_graph *graph, nw_value *x, nw_value *weights, void *context) {
    const direction *way = context;
    const nw_quantized *matrix = way->matrices;
    while (matrix->value != weights)
        matrix++;
    return nw_tflite_real_dense(graph, x, *matrix, way->asymmetric);
}

static nw_recurrence recurrence_of(direction *way, nw_value *bias, nw_value *hidden) {
    return (nw_recurrence){.sequence = way->sequence,
                           .axis = way->axis,
                           .backward = way->backward,
                           .input_weights = way->matrices[0].value,
                           .recurrent_weights = way->matrices[1].value,
                           .hidden = hidden,
                           .bias = bias,
                           .multiply = multiply,
                           .context = way};
}

static int batch_of(const direction *way) { return way->sequence->type.shape.dims[!way->axis]; }

static nw_value *rnn_direction(direction *way) {
    nw_tflite_call *call = way->call;
    int first = 1 + way->backward * RNN_INPUTS;
    int units = nw_tflite_matrix_shape(call, first + RNN_WEIGHTS).dims[0];
    way->matrices[0] = nw_tflite_cell_weights(call, first + RNN_WEIGHTS, NW_F32,
                                              NW_SHAPE(units, nw_channels(way->sequence)));
    way->matrices[1] =
        nw_tflite_cell_weights(call, first + RNN_RECURRENT_WEIGHTS, NW_F32, NW_SHAPE(units, units));
    nw_recurrence recurrence = recurrence_of(
        way, nw_tflite_cell_input(call, first + RNN_BIAS, NW_F32, NW_SHAPE(units)).value,
        nw_tflite_cell_input(call, first + RNN_STATE, NW_F32, NW_SHAPE(batch_of(way), units))
            .value);
    nw_value *outputs = nw_rnn(call->graph, &recurrence, way->activation);
    nw_tflite_variable_of(call, first + RNN_STATE)->value = recurrence.hidden;
    return outputs;
}

/* The types of an LSTM's operands. */
typedef struct {
    nw_dtype data, vectors, bias;
} lstm_types;

static nw_tflite_gate read_gate(const direction *way, int first, nw_gate which, lstm_types types,
                                const nw_shape *recurrent) {
    nw_tflite_call *call = way->call;
    int at = first + (int)which;
    nw_shape vector = NW_SHAPE(recurrent->dims[0]);
    nw_tflite_gate gate = {.input_weights = nw_tflite_cell_weights(
                               call, at + INPUT_WEIGHTS, types.data,
                               NW_SHAPE(vector.dims[0], nw_channels(way->sequence))),
                           .recurrent_weights = nw_tflite_cell_weights(call, at + RECURRENT_WEIGHTS,
                                                                       types.data, *recurrent),
                           .bias = nw_tflite_cell_input(call, at + BIASES, types.bias, vector)};

    /* The cell gate has no peephole. The forget gate tells what all the others must have. */
    int peephole = at + PEEPHOLES - (which > NW_CELL_GATE);
    if (which != NW_CELL_GATE &&
        (call->in[peephole] || call->in[first + PEEPHOLES + NW_FORGET_GATE]))
        gate.peephole = nw_tflite_cell_weights(call, peephole, types.vectors, vector);
    if (call->definition->variant != BOTH_WAYS && call->in[NORM_SCALES + NW_FORGET_GATE])
        gate.norm_scale =
            nw_tflite_cell_input(call, NORM_SCALES + (int)which, types.vectors, vector);
    return gate;
}

/* A state may have any shape of the right size. */
static nw_quantized read_state(const direction *way, int input, nw_dtype dtype, int size) {
    nw_tflite_call *call = way->call;
    nw_shape shape = nw_tflite_variable_of(call, input)->value->type.shape;
    nw_quantized state = nw_tflite_cell_input(call, input, dtype, shape);
    state.value = nw_reshape(call->graph, state.value, NW_SHAPE(batch_of(way), size));
    return state;
}

static void write_state(const nw_tflite_call *call, int input, nw_value *value) {
    nw_tflite_variable *variable = nw_tflite_variable_of(call, input);
    variable->value = nw_reshape(call->graph, value, variable->value->type.shape);
}

static nw_tflite_lstm read_lstm(const direction *way, int first, int states, lstm_types types) {
    nw_tflite_call *call = way->call;
    nw_shape recurrent = nw_tflite_matrix_shape(call, first + RECURRENT_WEIGHTS + NW_OUTPUT_GATE);
    int units = recurrent.dims[0];
    int outputs = recurrent.dims[1];
    nw_tflite_lstm lstm = {
        .sequence = {.value = way->sequence, .quantization = call->inputs[0]->quantization},
        .axis = way->axis,
        .hidden = read_state(way, states, types.data, outputs),
        .cell = read_state(way, states + 1, types.vectors, units),
        .cell_clip = nw_tflite_float(call, "cell_clip", 0),
        .projection_clip = nw_tflite_float(call, "proj_clip", 0)};
    bool coupled = !call->in[first + INPUT_WEIGHTS] && !call->in[first + RECURRENT_WEIGHTS];
    for (nw_gate gate = coupled ? NW_FORGET_GATE : NW_INPUT_GATE; gate < NW_GATE_COUNT; gate++)
        lstm.gates[gate] = read_gate(way, first, gate, types, &recurrent);
    if (outputs != units || call->in[first + PROJECTION] || call->in[first + PROJECTION_BIAS])
        lstm.projection =
            nw_tflite_cell_weights(call, first + PROJECTION, types.data, NW_SHAPE(outputs, units));
    if (call->in[first + PROJECTION_BIAS])
        lstm.projection_bias =
            nw_tflite_cell_input(call, first + PROJECTION_BIAS, types.bias, NW_SHAPE(outputs));
    return lstm;
}

/* One below the other, each row with the scale of its part. */
static nw_quantized stacked(nw_graph *graph, const nw_quantized *parts, int count) {
    nw_value *values[NW_GATE_COUNT];
    for (int i = 0; i < count; i++)
        values[i] = parts[i].value;
    nw_value *whole = nw_concat(graph, values, count, 0);
    int rows = whole->type.shape.dims[0];
    nw_quantization *channels = NW_NEW_ARRAY(graph->job, nw_quantization, rows);
    for (int row = 0; row < rows; row++)
        channels[row] = parts[row / (rows / count)].quantization;
    return (nw_quantized){.value = whole, .channels = channels};
}

static nw_value *real_lstm(direction *way, nw_tflite_lstm *lstm) {
    nw_graph *graph = way->call->graph;
    nw_lstm_spec spec = {.cell = lstm->cell.value,
                         .gates[NW_INPUT_GATE].place = -1,
                         .gate_activation.function = NW_FN_SIGMOID,
                         .cell_activation = way->activation,
                         .output_activation = way->activation,
                         .norm_epsilon = 1e-8F,
                         .projection = lstm->projection.value,
                         .projection_bias = lstm->projection_bias.value,
                         .cell_clip = lstm->cell_clip,
                         .projection_clip = lstm->projection_clip};
    nw_quantized weights[2][NW_GATE_COUNT];
    nw_value *biases[NW_GATE_COUNT];
    int count = 0;
    for (int i = 0; i < NW_GATE_COUNT; i++) {
        const nw_tflite_gate *gate = &lstm->gates[i];
        if (!gate->input_weights.value)
            continue;
        spec.gates[i] = (nw_gate_spec){count, nw_tflite_real_weights(graph, gate->peephole),
                                       gate->norm_scale.value, gate->bias.value};
        weights[0][count] = gate->input_weights;
        weights[1][count] = gate->recurrent_weights;
        biases[count++] = gate->bias.value;
    }
    for (int i = 0; i < 2; i++)
        way->matrices[i] = stacked(graph, weights[i], count);
    way->matrices[2] = lstm->projection;
    bool normalizes = lstm->gates[NW_FORGET_GATE].norm_scale.value;
    spec.recurrence = recurrence_of(way, normalizes ? NULL : nw_concat(graph, biases, count, 0),
                                    lstm->hidden.value);
    nw_value *outputs = nw_lstm(graph, &spec);
    lstm->hidden.value = spec.recurrence.hidden;
    lstm->cell.value = spec.cell;
    return outputs;
}

static nw_quantization intermediate(const nw_tflite_call *call, int index) {
    const nw_tflite_tensor *tensor = call->node->intermediates.items[index];
    NW_VALID(call->job, tensor && tensor->channels.count == 1,
             "its intermediate tensor %d has no scale", index);
    return tensor->quantization;
}

static nw_value *integer_lstm(const direction *way, nw_tflite_lstm *lstm) {
    nw_tflite_call *call = way->call;
    int count = call->node->intermediates.count;
    NW_SUPPORTED(call->job, count == INTERMEDIATE_COUNT && call->definition->variant != BOTH_WAYS,
                 "an integer LSTM that is bidirectional, or has not %d intermediate tensors,",
                 INTERMEDIATE_COUNT);
    /* TensorFlow Lite would take tanh all the same. */
    NW_SUPPORTED(call->job, way->activation.function == NW_FN_TANH,
                 "an integer LSTM whose activation is not tanh");
    nw_tflite_cell_input(call, 0, NW_I8, call->in[0]->type.shape);
    for (int i = 0; i < NW_GATE_COUNT; i++)
        if (lstm->gates[i].norm_scale.value)
            lstm->gates[i].sum_scale = intermediate(call, i).scale;
    lstm->unprojected = intermediate(call, UNPROJECTED);
    lstm->output_scale = call->outputs[0]->quantization.scale;
    return nw_integer_lstm(call->graph, lstm);
}

static nw_value *lstm_direction(direction *way) {
    nw_tflite_call *call = way->call;
    nw_dtype dtype = way->sequence->type.dtype;
    NW_SUPPORTED(call->job, dtype == NW_F32 || dtype == NW_I8, "an LSTM on %s",
                 nw_dtypes[dtype].name);
    int directions = call->definition->variant == BOTH_WAYS ? 2 : 1;
    int states = 1 + directions * LSTM_WEIGHTS + 2 * way->backward;
    nw_tflite_lstm lstm = read_lstm(way, 1 + way->backward * LSTM_WEIGHTS, states,
                                    dtype == NW_F32 ? (lstm_types){NW_F32, NW_F32, NW_F32}
                                                    : (lstm_types){NW_I8, NW_I16, NW_I32});
    nw_value *outputs = dtype == NW_F32 ? real_lstm(way, &lstm) : integer_lstm(way, &lstm);
    write_state(call, states, lstm.hidden.value);
    write_state(call, states + 1, lstm.cell.value);
    return outputs;
}

static nw_value *sequence_of(const nw_tflite_call *call) {
    bool is_step = call->definition->variant == ONE_STEP;
    nw_value *x = nw_tflite_ranked(call, 0, is_step ? 2 : 3);
    NW_SUPPORTED(call->job, nw_shape_count(&x->type.shape) > 0, "an empty sequence");
    return nw_raise(call->graph, x, 3);
}

static nw_value *layer(nw_tflite_call *call, nw_value *(*run)(direction *), bool time_major,
                       int auxiliary) {
    form kind = (form)call->definition->variant;
    direction way = {.call = call,
                     .sequence = sequence_of(call),
                     .axis = kind != ONE_STEP && !nw_tflite_flag(call, "time_major", time_major),
                     .asymmetric = nw_tflite_flag(call, "asymmetric_quantize_inputs", false),
                     .activation = nw_tflite_activation(call)};
    nw_value *outputs[2] = {run(&way)};
    const nw_shape *shape = &outputs[0]->type.shape;
    if (kind == ONE_STEP)
        return nw_reshape(call->graph, outputs[0], NW_SHAPE(shape->dims[1], shape->dims[2]));
    if (kind == SEQUENCE)
        return outputs[0];

    for (int i = auxiliary; i < call->input_count; i++)
        NW_SUPPORTED(call->job, !call->in[i], "an auxiliary input");
    way.backward = true;
    outputs[1] = run(&way);
    if (nw_tflite_flag(call, "merge_outputs", false))
        return nw_concat(call->graph, outputs, 2, 2);
    NW_VALID(call->job, call->output_count == 2, "it needs an output for each direction");
    call->out[1] = outputs[1];
    return outputs[0];
}

static nw_value *rnn(nw_tflite_call *call) {
    return layer(call, rnn_direction, false, RNN_AUXILIARY);
}

static nw_value *lstm(nw_tflite_call *call) {
    NW_SUPPORTED(call->job, nw_tflite_int(call, "kernel_type", 0) == 0, "the basic LSTM kernel");
    NW_SUPPORTED(call->job, !nw_tflite_flag(call, "diagonal_recurrent_tensors", false),
                 "an LSTM with diagonal recurrent weights");
    return layer(call, lstm_direction, call->definition->variant == BOTH_WAYS, LSTM_AUXILIARY);
}

/* Circle's, as ONE's interpreter runs it: steps come first whatever `time_major` says, the state
 * is only read, and the output is the last step's. */
static nw_value *gru(nw_tflite_call *call) {
    enum { WEIGHTS = 1, BIAS, STATE_WEIGHTS, STATE_BIAS, STATE };
    nw_value *x = sequence_of(call);
    nw_function activation = nw_tflite_activation(call).function;
    nw_tflite_ignore(call, "time_major");
    NW_SUPPORTED(call->job,
                 x->type.shape.dims[1] == 1 && !nw_tflite_flag(call, "return_sequences", false) &&
                     (activation == NW_FN_IDENTITY || activation == NW_FN_TANH),
                 "a GRU with a batch, an output for each step, or an activation other than tanh");
    NW_VALID(call->job, call->in[STATE_WEIGHTS] && call->in[STATE], "it lacks weights or a state");
    nw_recurrence recurrence = {.sequence = x,
                                .input_weights = call->in[WEIGHTS],
                                .recurrent_weights = call->in[STATE_WEIGHTS],
                                .hidden = call->in[STATE],
                                .bias = call->in[BIAS]};
    nw_gru(call->graph, &recurrence, call->in[STATE_BIAS]);
    return nw_reshape(call->graph, recurrence.hidden, call->in[STATE]->type.shape);
}

const nw_tflite_operator nw_tflite_recurrences[] = {
    {"BIDIRECTIONAL_SEQUENCE_LSTM", NW_TFLITE_ANY, 1, 48, lstm, BOTH_WAYS},
    {"BIDIRECTIONAL_SEQUENCE_RNN", NW_TFLITE_ANY, 9, 12, rnn, BOTH_WAYS},
    {"GRU", NW_TFLITE_PLAIN, 2, 6, gru, SEQUENCE},
    {"LSTM", NW_TFLITE_ANY, 1, 24, lstm, ONE_STEP},
    {"RNN", NW_TFLITE_ANY, 5, 5, rnn, ONE_STEP},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", NW_TFLITE_ANY, 1, 24, lstm, SEQUENCE},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", NW_TFLITE_ANY, 5, 5, rnn, SEQUENCE},
    {0},
};
