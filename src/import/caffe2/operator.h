/* Caffe2's operators. Most differ from ONNX's early ones only in how their arguments are spelled,
 * so they restate those, and leave the building to ONNX's operator. */
#ifndef NW_IMPORT_CAFFE2_OPERATOR_H
#define NW_IMPORT_CAFFE2_OPERATOR_H

#include "import/onnx/operator.h"

/* The opset of ONNX that is closest to Caffe2. */
enum { NW_CAFFE2_OPSET = 9 };

extern const nw_onnx_operator nw_caffe2_arithmetic[], nw_caffe2_fills[], nw_caffe2_images[],
    nw_caffe2_shaping[], nw_caffe2_windows[];

/* NULL if we lack it. It may rename an argument of the node. */
const nw_onnx_operator *nw_caffe2_find_operator(nw_onnx_node *node);

/* Fails if the operator did not read every argument. */
void nw_caffe2_build(nw_onnx_call *call);

/* Give the node an attribute for ONNX's operator to read, in place of any of that name. */
void nw_caffe2_set_int(nw_onnx_call *call, const char *name, int64_t integer);
void nw_caffe2_set_ints(nw_onnx_call *call, const char *name, nw_integers integers);

/* Whether the argument `order` is NHWC. */
bool nw_caffe2_channels_are_last(nw_onnx_call *call);

/* Calls a builder that needs channels first, whatever the order. That many inputs have the order.
 */
nw_value *nw_caffe2_in_order(nw_onnx_call *call, int inputs, nw_value *(*build)(nw_onnx_call *));

/* An argument for each spatial axis: as `strides`, as `stride`, or as `stride_h` and `stride_w`.
 * Pads have two for each axis. Empty if it is absent. */
nw_integers nw_caffe2_spatial(nw_onnx_call *call, const char *name);

/* From a TensorProto.DataType. */
nw_dtype nw_caffe2_dtype(const nw_onnx_call *call, int64_t code);

#endif
