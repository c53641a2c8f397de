/* TensorFlow Lite's integer LSTM: int8 data and weights, with gates and cells of int16. */
#ifndef NW_IMPORT_TFLITE_INTEGER_LSTM_H
#define NW_IMPORT_TFLITE_INTEGER_LSTM_H

#include "import/quantized.h"
#include "import/recurrent.h"

/* What is left out has no value. */
typedef struct {
    nw_quantized input_weights, recurrent_weights, peephole, bias, norm_scale;
    float sum_scale; /* Of the integer sum before normalization. */
} nw_tflite_gate;

/* An LSTM in any arithmetic, whose operands' shapes fit each other. */
typedef struct {
    nw_quantized sequence; /* As in nw_recurrence. */
    int axis;
    nw_tflite_gate gates[NW_GATE_COUNT];
    nw_quantized projection, projection_bias;
    nw_quantized hidden, cell; /* Their values are replaced by the last ones. */
    float cell_clip, projection_clip;
    nw_quantization unprojected; /* Of the product of the output gate and the cell. */
    float output_scale;
} nw_tflite_lstm;

nw_value *nw_integer_lstm(nw_graph *graph, nw_tflite_lstm *lstm);

/* x @ transpose(weights) + bias, rescaled. The weights have one scale, and no zero point. */
nw_value *nw_integer_dense(nw_graph *graph, nw_quantized x, nw_value *weights, nw_value *bias,
                           float multiplier, nw_dtype dtype, int zero_point);

#endif
