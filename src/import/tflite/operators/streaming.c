/* Operators whose state is a window over the latest runs. */
#include "import/tflite/cell.h"
#include "import/tflite/integer_lstm.h"

enum { DATA, FEATURE_WEIGHTS, TIME_WEIGHTS, BIAS, MEMORY };

/* Drops the oldest entry along the axis. */
static nw_value *shift_in(nw_graph *graph, nw_value *window, nw_value *latest, int axis) {
    nw_slice_attrs rest = {axis, 1, window->type.shape.dims[axis] - 1, 1};
    return nw_concat(graph, (nw_value *[]){nw_slice(graph, window, rest), latest}, 2, axis);
}

/* Takes this run's features, [batch, filters]. Returns [batch, filters, runs]. */
static nw_value *remember(const nw_tflite_call *call, nw_value *features, int runs) {
    nw_graph *graph = call->graph;
    int batch = features->type.shape.dims[0];
    int filters = nw_channels(features);
    nw_shape flat = NW_SHAPE(batch, filters * runs);
    nw_value *memory = nw_tflite_cell_input(call, MEMORY, features->type.dtype, flat).value;
    memory = shift_in(graph, nw_reshape(graph, memory, NW_SHAPE(batch, filters, runs)),
                      nw_reshape(graph, features, NW_SHAPE(batch, filters, 1)), 2);
    nw_tflite_variable_of(call, MEMORY)->value = nw_reshape(graph, memory, flat);
    return memory;
}

/* Each unit sums over its neighbouring filters, and over the runs. */
static nw_value *filter_in_time(const nw_tflite_call *call, nw_value *memory, nw_value *weights,
                                int units) {
    nw_graph *graph = call->graph;
    const nw_shape *shape = &memory->type.shape;
    nw_value *y = nw_binary(graph, NW_FN_MULTIPLY, memory, weights);
    y = nw_reshape(graph, y, NW_SHAPE(shape->dims[0], units, nw_shape_span(shape, 1, 3) / units));
    y = nw_reshape(graph, nw_reduce(graph, y, NW_SUM, 1U << 2), NW_SHAPE(shape->dims[0], units));
    if (!call->in[BIAS])
        return y;
    return nw_binary(graph, NW_FN_ADD, y,
                     nw_tflite_cell_input(call, BIAS, y->type.dtype, NW_SHAPE(units)).value);
}

/* TensorFlow Lite has a memory of int16, and TFLite Micro one of int8 too. */
static nw_value *integer_svdf(const nw_tflite_call *call, nw_quantized x, nw_quantized weights,
                              nw_shape times, int units) {
    nw_graph *graph = call->graph;
    nw_dtype dtype = nw_tflite_variable_of(call, MEMORY)->value->type.dtype;
    nw_quantized memory = nw_tflite_cell_input(call, MEMORY, dtype == NW_I8 ? NW_I8 : NW_I16,
                                               call->in[MEMORY]->type.shape);
    nw_quantization kept = memory.quantization;
    NW_SUPPORTED(call->job, dtype == NW_I8 || kept.zero_point == 0, "a zero point in its state");
    nw_value *features = nw_integer_dense(
        graph, x, weights.value, NULL,
        x.quantization.scale * weights.quantization.scale / kept.scale, dtype, kept.zero_point);
    memory.value = remember(call, features, times.dims[1]);

    weights = nw_tflite_cell_weights(call, TIME_WEIGHTS, dtype, times);
    nw_value *y =
        filter_in_time(call, nw_centered(graph, memory), nw_centered(graph, weights), units);
    nw_quantized_type to = {NW_I8, .quantization = call->outputs[0]->quantization};
    float scale = kept.scale * weights.quantization.scale / to.quantization.scale;
    return nw_uncentered(graph, nw_rescale(graph, y, nw_multiplier_of(call->job, scale)), to);
}

static nw_value *svdf(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_shape data = nw_tflite_matrix_shape(call, DATA);
    nw_shape times = nw_tflite_matrix_shape(call, TIME_WEIGHTS);
    int filters = times.dims[0];
    int rank = nw_tflite_int(call, "rank", 0);
    NW_VALID(call->job, rank > 0 && filters % rank == 0, "its rank %d does not divide %d filters",
             rank, filters);
    bool asymmetric = nw_tflite_flag(call, "asymmetric_quantize_inputs", false);
    nw_operation activation = nw_tflite_activation(call);
    nw_dtype dtype = call->in[DATA]->type.dtype == NW_I8 ? NW_I8 : NW_F32;
    nw_quantized x = nw_tflite_cell_input(call, DATA, dtype, data);
    nw_quantized weights =
        nw_tflite_cell_weights(call, FEATURE_WEIGHTS, dtype, NW_SHAPE(filters, data.dims[1]));
    if (dtype == NW_I8) /* Neither runtime applies the activation to integers. */
        return integer_svdf(call, x, weights, times, filters / rank);

    nw_value *memory =
        remember(call, nw_tflite_real_dense(graph, x.value, weights, asymmetric), times.dims[1]);
    weights = nw_tflite_cell_weights(call, TIME_WEIGHTS, dtype, times);
    nw_value *y =
        filter_in_time(call, memory, nw_tflite_real_weights(graph, weights), filters / rank);
    return activation.function == NW_FN_IDENTITY ? y : nw_map(graph, activation, &y);
}

/* TFLite Micro's. Its output is a variable, which holds the latest inputs along axis 1. */
static nw_value *circular_buffer(nw_tflite_call *call) {
    nw_tflite_read_custom_options(call);
    NW_SUPPORTED(call->job, nw_tflite_int(call, "cycles_max", 0) == 1,
                 "a circular buffer that may end a run early, as one does unless cycles_max is 1,");
    NW_VALID(call->job, call->outputs[0]->is_variable, "its output is not a variable");
    nw_value *x = nw_tflite_ranked(call, 0, 4);
    nw_value *window = nw_tflite_variable_at(call->importer, call->outputs[0])->value;
    const nw_shape *shape = &window->type.shape;
    NW_VALID(call->job,
             nw_shape_span(&x->type.shape, 0, 2) == 1 && shape->rank == 4 && shape->dims[1] > 0,
             "%s is not one entry of its buffer %s", nw_shape_text(call->job, &x->type.shape),
             nw_shape_text(call->job, shape));
    return shift_in(call->graph, window, x, 1);
}

const nw_tflite_operator nw_tflite_streams[] = {
    {"CIRCULAR_BUFFER", NW_TFLITE_ANY, 1, 1, circular_buffer, 0},
    {"SVDF", NW_TFLITE_ANY, 3, 5, svdf, 0},
    {0},
};
