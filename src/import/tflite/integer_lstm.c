/* Multipliers are worked out in float, as TensorFlow Lite does, since their last bits show. */
#include "import/tflite/integer_lstm.h"

#include "graph/scan.h"
#include "import/arrange.h"
#include "import/formulas.h"

#include <math.h>

enum { HIDDEN, CELL, STATE_COUNT };
enum { GATE_WHOLE_BITS = 3, GATE_FRACTION_BITS = 12, FRACTION_BITS = 15, MOST_CELL_BITS = 6 };

/* The gates in the order of their rows. Those that can share one sigmoid are neighbours. */
static const nw_gate ORDER[] = {NW_CELL_GATE, NW_OUTPUT_GATE, NW_FORGET_GATE, NW_INPUT_GATE};
enum { CELL_PLACE, OUTPUT_PLACE, FORGET_PLACE, INPUT_PLACE };

typedef struct {
    nw_graph *graph;
    const nw_tflite_lstm *lstm;
    int gate_count, units, cell_exponent;
} layer;

static nw_value *multiply(nw_graph *graph, nw_quantized x, nw_integer_operands operands,
                          nw_dtype dtype, int zero_point) {
    nw_range limits = nw_integer_limits(dtype);
    nw_integer_product_attrs attrs = {
        .zero_point = x.quantization.zero_point,
        .output = {dtype, NW_ROUND_TWICE, zero_point, limits.begin, limits.end}};
    operands.data = x.value;
    operands.weights = nw_transpose_matrices(graph, operands.weights);
    return nw_integer_matmul(graph, operands, attrs);
}

static void set_multipliers(nw_job *job, nw_filter *filters, int count, float real) {
    nw_multiplier multiplier = nw_multiplier_of(job, real);
    for (int i = 0; i < count; i++)
        filters[i].multiplier = multiplier;
}

nw_value *nw_integer_dense(nw_graph *graph, nw_quantized x, nw_value *weights, nw_value *bias,
                           float multiplier, nw_dtype dtype, int zero_point) {
    int rows = weights->type.shape.dims[0];
    nw_filter *filters = NW_NEW_ARRAY(graph->job, nw_filter, rows);
    set_multipliers(graph->job, filters, rows, multiplier);
    return multiply(graph, x, (nw_integer_operands){NULL, weights, bias, filters}, dtype,
                    zero_point);
}

static float sum_scale(const nw_tflite_gate *gate) {
    return gate->norm_scale.value ? gate->sum_scale : ldexpf(1, -GATE_FRACTION_BITS);
}

/* The share of all the gates. That of the input saturates by itself, and holds the bias. */
static nw_value *gate_shares(const layer *self, nw_quantized x, bool recurrent) {
    nw_graph *graph = self->graph;
    nw_value *weights[NW_GATE_COUNT];
    nw_value *biases[NW_GATE_COUNT];
    nw_filter *filters = nw_allocate(graph->job, self->units, NW_GATE_COUNT * sizeof *filters);
    for (int place = 0; place < self->gate_count; place++) {
        const nw_tflite_gate *gate = &self->lstm->gates[ORDER[place]];
        nw_quantized part = recurrent ? gate->recurrent_weights : gate->input_weights;
        weights[place] = part.value;
        biases[place] = gate->bias.value;
        set_multipliers(graph->job, filters + (ptrdiff_t)place * self->units, self->units,
                        part.quantization.scale * x.quantization.scale / sum_scale(gate));
    }
    nw_integer_operands operands = {.weights = nw_concat(graph, weights, self->gate_count, 0),
                                    .filters = filters};
    if (!recurrent && !self->lstm->gates[NW_FORGET_GATE].norm_scale.value)
        operands.bias = nw_concat(graph, biases, self->gate_count, 0);
    return multiply(graph, x, operands, recurrent ? NW_I32 : NW_I16, 0);
}

static nw_value *wide(nw_graph *graph, nw_function function, nw_value *a, nw_value *b) {
    a = nw_cast(graph, a, NW_I32);
    return nw_binary(graph, function, a, nw_cast(graph, b, NW_I32));
}

static nw_value *saturating_add(nw_graph *graph, nw_value *a, nw_value *b) {
    return nw_saturate(graph, wide(graph, NW_FN_ADD, a, b), NW_I16);
}

static nw_value *row_sums(nw_graph *graph, nw_value *x) {
    return nw_reduce(graph, x, NW_SUM, 1U << 1);
}

/* The mean has 10 bits of fraction. The variance divides by the count only roughly. */
static nw_value *normalize(const layer *self, const nw_tflite_gate *gate, nw_value *x) {
    enum { BITS = 10, ONE = 1 << BITS };
    nw_graph *graph = self->graph;
    float scale = gate->norm_scale.quantization.scale;
    int share = ONE * ONE / self->units;
    x = nw_cast(graph, x, NW_I64);
    nw_value *raised = nw_with_scalar(graph, NW_FN_MULTIPLY, x, ONE);
    nw_value *mean = nw_with_scalar(graph, NW_FN_DIVIDE, row_sums(graph, raised), self->units);
    nw_value *variance = row_sums(graph, nw_square(graph, x));
    variance = nw_with_scalar(graph, NW_FN_MULTIPLY, variance, share);
    variance = nw_binary(graph, NW_FN_SUBTRACT, variance, nw_square(graph, mean));
    variance = nw_cast(graph, nw_with_scalar(graph, NW_FN_DIVIDE, variance, ONE * ONE), NW_I32);
    variance = nw_select(graph, nw_with_scalar(graph, NW_FN_LESS, variance, 1),
                         nw_scalar(graph, NW_I32, fmaxf(1, 10000 * scale)), variance);

    x = wide(graph, NW_FN_SUBTRACT, raised, mean);
    x = nw_rescale_each(graph, x, nw_inverse_root_multipliers(graph, variance));
    x = wide(graph, NW_FN_MULTIPLY, x, gate->norm_scale.value);
    x = nw_scale_by_power(graph, wide(graph, NW_FN_ADD, x, gate->bias.value), -BITS);
    x = nw_rescale(graph, x, nw_multiplier_of(graph->job, ldexp(scale, GATE_FRACTION_BITS)));
    return nw_saturate(graph, x, NW_I16);
}

/* TensorFlow Lite takes the cells of a step for rows as long as the projected output. Where that is
 * shorter, weights meet other cells than their own, and the last cells meet none. */
static nw_value *peephole_weights(const layer *self, nw_value *weights) {
    nw_graph *graph = self->graph;
    const nw_shape *hidden = &self->lstm->hidden.value->type.shape;
    int rows = self->lstm->axis == 0 ? hidden->dims[0] : 1;
    int length = hidden->dims[1];
    if (length > self->units)
        nw_fail(graph->job, "TensorFlow Lite reads past the peephole weights of an integer LSTM "
                            "with more outputs than cells; convert it without quantization");
    weights = nw_slice(graph, weights, (nw_slice_attrs){0, 0, length, 1});
    weights = nw_expand(graph, nw_raise(graph, weights, 2), NW_SHAPE(rows, length));
    weights = nw_pad(graph, nw_reshape(graph, weights, NW_SHAPE(rows * length)), NULL,
                     (nw_pad_attrs){.end = {rows * (self->units - length)}});
    return nw_reshape(graph, weights, NW_SHAPE(rows, self->units));
}

static nw_value *places(const layer *self, nw_value *x, int first, int count) {
    return nw_slice(self->graph, x,
                    (nw_slice_attrs){1, first * self->units, count * self->units, 1});
}

/* A gate before its activation. */
static nw_value *gate_sum(const layer *self, int place, nw_value *sums, nw_value *cell) {
    nw_graph *graph = self->graph;
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): there are four places.
    const nw_tflite_gate *gate = &self->lstm->gates[ORDER[place]];
    nw_value *x = places(self, sums, place, 1);
    if (gate->peephole.value) {
        float scale = (float)(ldexp(gate->peephole.quantization.scale, self->cell_exponent) /
                              sum_scale(gate));
        nw_value *seen =
            wide(graph, NW_FN_MULTIPLY, cell, peephole_weights(self, gate->peephole.value));
        x = saturating_add(graph, x, nw_rescale(graph, seen, nw_multiplier_of(graph->job, scale)));
    }
    return gate->norm_scale.value ? normalize(self, gate, x) : x;
}

/* The gates from one place up to another, side by side. */
static nw_value *sigmoids(const layer *self, int first, int end, nw_value *sums, nw_value *cell) {
    nw_value *parts[NW_GATE_COUNT];
    for (int place = first; place < end; place++)
        parts[place - first] = gate_sum(self, place, sums, cell);
    return nw_squash(self->graph, nw_concat(self->graph, parts, end - first, 1), NW_FN_SIGMOID,
                     GATE_WHOLE_BITS);
}

static nw_value *clip(nw_graph *graph, nw_value *x, float real_bound, float scale) {
    nw_dtype dtype = x->type.dtype;
    int bound = (int)fminf(fmaxf(real_bound / scale, 0), (float)nw_integer_limits(dtype).end);
    return bound > 0 ? nw_clamp_to(graph, x, (nw_range){-bound, bound}, dtype) : x;
}

static nw_value *next_cell(const layer *self, nw_value *cell, nw_value *forget, nw_value *input,
                           nw_value *candidate) {
    nw_graph *graph = self->graph;
    nw_value *kept =
        nw_scale_by_power(graph, wide(graph, NW_FN_MULTIPLY, forget, cell), -FRACTION_BITS);
    nw_value *added = nw_scale_by_power(graph, wide(graph, NW_FN_MULTIPLY, input, candidate),
                                        -2 * FRACTION_BITS - self->cell_exponent);
    return clip(graph, saturating_add(graph, kept, added), self->lstm->cell_clip,
                self->lstm->cell.quantization.scale);
}

static nw_value *next_hidden(const layer *self, nw_value *cell, nw_value *output_gate) {
    nw_graph *graph = self->graph;
    const nw_tflite_lstm *lstm = self->lstm;
    nw_quantization unprojected = lstm->unprojected;
    if (lstm->projection.value) /* TensorFlow Lite turns the sign, on both sides. */
        unprojected.zero_point = -unprojected.zero_point;

    nw_value *x = nw_squash(graph, cell, NW_FN_TANH, FRACTION_BITS + self->cell_exponent);
    float scale = (float)(ldexp(1, -2 * FRACTION_BITS) / unprojected.scale);
    x = nw_rescale(graph, wide(graph, NW_FN_MULTIPLY, output_gate, x),
                   nw_multiplier_of(graph->job, scale));
    x = nw_saturate(graph, nw_with_scalar(graph, NW_FN_ADD, x, unprojected.zero_point), NW_I8);
    if (!lstm->projection.value)
        return x;

    nw_quantization hidden = lstm->hidden.quantization;
    x = nw_integer_dense(graph, (nw_quantized){.value = x, .quantization = unprojected},
                         lstm->projection.value, lstm->projection_bias.value,
                         lstm->projection.quantization.scale * unprojected.scale / hidden.scale,
                         NW_I8, hidden.zero_point);
    return clip(graph, x, lstm->projection_clip, lstm->output_scale);
}

static nw_value *step(nw_graph *graph, nw_value *item, nw_value **states, void *context) {
    const layer *self = context;
    nw_quantized hidden = self->lstm->hidden;
    hidden.value = states[HIDDEN];
    nw_value *sums = gate_shares(self, hidden, true);
    sums = saturating_add(graph, nw_reshape(graph, item, sums->type.shape), sums);

    /* With a peephole, the output gate must wait for the new cell. */
    bool waits = self->lstm->gates[NW_OUTPUT_GATE].peephole.value;
    int first = waits ? FORGET_PLACE : OUTPUT_PLACE;
    nw_value *gates = sigmoids(self, first, self->gate_count, sums, states[CELL]);
    nw_value *forget = places(self, gates, FORGET_PLACE - first, 1);
    nw_value *input =
        self->gate_count > INPUT_PLACE
            ? places(self, gates, INPUT_PLACE - first, 1)
            : nw_binary(graph, NW_FN_SUBTRACT, nw_scalar(graph, NW_I16, INT16_MAX), forget);
    nw_value *candidate =
        nw_squash(graph, gate_sum(self, CELL_PLACE, sums, NULL), NW_FN_TANH, GATE_WHOLE_BITS);
    states[CELL] = next_cell(self, states[CELL], forget, input, candidate);

    nw_value *output = waits ? sigmoids(self, OUTPUT_PLACE, FORGET_PLACE, sums, states[CELL])
                             : places(self, gates, 0, 1);
    states[HIDDEN] = next_hidden(self, states[CELL], output);
    nw_shape shape = item->type.shape;
    shape.dims[2] = nw_channels(states[HIDDEN]);
    return nw_reshape(graph, states[HIDDEN], shape);
}

static int cell_exponent(nw_job *job, float scale) {
    float exponent = roundf(log2f(scale));
    if (!(fabsf(log2f(scale) - exponent) < 1e-3F) || exponent < -FRACTION_BITS ||
        exponent > MOST_CELL_BITS - FRACTION_BITS)
        nw_fail(job, "its cell's scale is %g, but must be a power of two from 2^-15 to 2^-9",
                scale);
    return (int)exponent;
}

nw_value *nw_integer_lstm(nw_graph *graph, nw_tflite_lstm *lstm) {
    layer self = {graph, lstm, NW_GATE_COUNT - !lstm->gates[NW_INPUT_GATE].input_weights.value,
                  nw_channels(lstm->cell.value),
                  cell_exponent(graph->job, lstm->cell.quantization.scale)};
    nw_value *states[STATE_COUNT] = {lstm->hidden.value, lstm->cell.value};
    nw_value *outputs =
        nw_scan(graph, &(nw_scan_spec){gate_shares(&self, lstm->sequence, false), lstm->axis, false,
                                       states, STATE_COUNT, step, &self});
    lstm->hidden.value = states[HIDDEN];
    lstm->cell.value = states[CELL];
    return outputs;
}
