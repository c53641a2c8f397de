/* A quantized node's tensors, as import/quantized.h takes them. */
#ifndef NW_IMPORT_TFLITE_QUANTIZED_OPERANDS_H
#define NW_IMPORT_TFLITE_QUANTIZED_OPERANDS_H

#include "import/quantized.h"
#include "import/tflite/operator.h"

/* Fails unless the input has a scale. The second also fails if each channel has its own. */
nw_quantized nw_tflite_per_channel(const nw_tflite_call *call, int input);
nw_quantized nw_tflite_per_tensor(const nw_tflite_call *call, int input);

/* The output. The second reads the fused activation too. */
nw_quantized_type nw_tflite_result(const nw_tflite_call *call);
nw_quantized_type nw_tflite_activated_result(nw_tflite_call *call);

/* For an operator whose arithmetic fixes the quantization of its output. */
void nw_tflite_expect_result(const nw_tflite_call *call, nw_quantization expected);

/* Whether TensorFlow Lite takes the scale for a power of two, and for which. */
bool nw_tflite_is_power_of_two(float scale, int *exponent);

/* The centered x, times a real number. */
nw_value *nw_tflite_scaled(nw_graph *graph, nw_value *x, double by);

#endif
