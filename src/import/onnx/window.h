/* What the operators that slide a window share. */
#ifndef NW_IMPORT_ONNX_WINDOW_H
#define NW_IMPORT_ONNX_WINDOW_H

#include "import/onnx/operator.h"

/* Over the first input, with any automatic padding. `weights` is NULL for a pool. */
nw_window nw_onnx_window(nw_onnx_call *call, const nw_value *weights);

/* Only the strides, dilations and pads. */
nw_window nw_onnx_window_steps(nw_onnx_call *call, int rank);

/* MaxPool's second output, given its first. */
nw_value *nw_onnx_pooled_indices(nw_onnx_call *call, const nw_window *window, nw_value *pooled);

#endif
