/* ONNX states a quantized network in floats, between DequantizeLinear and QuantizeLinear. */
#ifndef NW_IMPORT_ONNX_QDQ_QDQ_H
#define NW_IMPORT_ONNX_QDQ_QDQ_H

#include "graph/integer.h"

/* Dequantizes, but keeps a constant from folding into floats until nw_onnx_find_integer_ops(). */
nw_value *nw_onnx_dequantize(nw_graph *graph, nw_value *x, nw_value *scales, nw_value *zero_points);

/* Gives the ports their scales and zero points, and does in integers what can be done so. */
void nw_onnx_find_integer_ops(nw_graph *graph);

#endif
