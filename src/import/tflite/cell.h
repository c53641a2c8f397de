/* What the recurrent operators share, in their three arithmetics. */
#ifndef NW_IMPORT_TFLITE_CELL_H
#define NW_IMPORT_TFLITE_CELL_H

#include "import/quantized.h"
#include "import/tflite/subgraph.h"

/* An input, which must be present and of this type. If it holds integers, it has one scale. */
nw_quantized nw_tflite_cell_input(const nw_tflite_call *call, int input, nw_dtype dtype,
                                  nw_shape shape);

/* The same for weights, which have no zero point. In a node of float32 data they may be of 8 bits
 * instead, and are then int8. */
nw_quantized nw_tflite_cell_weights(const nw_tflite_call *call, int input, nw_dtype dtype,
                                    nw_shape shape);

/* The shape of an input, which must be present and have two axes that are not empty. */
nw_shape nw_tflite_matrix_shape(const nw_tflite_call *call, int input);

/* Float32 weights as they are, and others dequantized. */
nw_value *nw_tflite_real_weights(nw_graph *graph, nw_quantized weights);

/* Float32 x @ transpose(weights). Against integer weights, each row of x is quantized first. */
nw_value *nw_tflite_real_dense(nw_graph *graph, nw_value *x, nw_quantized weights, bool asymmetric);

#endif
