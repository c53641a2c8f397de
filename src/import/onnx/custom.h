/* An ONNX node of a user's operator. */
#ifndef NW_IMPORT_ONNX_CUSTOM_H
#define NW_IMPORT_ONNX_CUSTOM_H

#include "import/onnx/operator.h"

/* It builds the call's `custom`. */
extern const nw_onnx_operator nw_onnx_custom;

#endif
