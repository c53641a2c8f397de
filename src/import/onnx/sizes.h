/* Sizes that are constants, or follow from lengths. Each is an int64 scalar. See graph/lengths.h.
 */
#ifndef NW_IMPORT_ONNX_SIZES_H
#define NW_IMPORT_ONNX_SIZES_H

#include "import/onnx/operator.h"

/* The numbers of an input, and the one number of an input. */
nw_values nw_onnx_sizes(const nw_onnx_call *call, int input);
nw_value *nw_onnx_size(const nw_onnx_call *call, int input);

/* Whether it is this constant. */
bool nw_onnx_size_is(const nw_value *size, int64_t number);

/* A few integers as a constant, if their bounds leave one choice. Else x. */
nw_value *nw_onnx_settled(nw_graph *graph, nw_value *x);

/* start, start + step... while short of `end`. */
nw_value *nw_onnx_steps_between(nw_graph *graph, nw_value *start, nw_value *end, int64_t step);

#endif
