/* What Slice reads in the same way, whether or not its bounds depend on the data. */
#ifndef NW_IMPORT_ONNX_OPERATORS_SLICING_H
#define NW_IMPORT_ONNX_OPERATORS_SLICING_H

#include "import/onnx/operator.h"

typedef struct {
    int axis;
    int64_t step; /* Not zero. */
} nw_onnx_cut;

/* One for each start, given the counts of the node's starts and ends. */
const nw_onnx_cut *nw_onnx_slice_cuts(nw_onnx_call *call, int starts, int ends);

#endif
