/* Nodes that meet a size which depends on the data. See graph/lengths.h. */
#ifndef NW_IMPORT_ONNX_SIZED_H
#define NW_IMPORT_ONNX_SIZED_H

#include "import/onnx/operator.h"

/* Builds any node, and returns its first output. Most operators read sizes from types, and would
 * take a room for the true size. So one that meets lengths is built in another way, or is known to
 * leave sizes to the builders, or is refused. */
nw_value *nw_onnx_build_sized(nw_onnx_call *call);

/* The other way for Slice, which lies beside the usual one. */
nw_value *nw_onnx_sized_slice(nw_onnx_call *call);

#endif
