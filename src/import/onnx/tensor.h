/* ONNX's TensorProto. */
#ifndef NW_IMPORT_ONNX_TENSOR_H
#define NW_IMPORT_ONNX_TENSOR_H

#include "format/protobuf.h"
#include "import/onnx/narrow.h"

/* The files that hold external data, and the types that no value says. */
typedef struct {
    const char *owner; /* The path of the file that refers to them. */
    nw_table mapped, counted, narrow_marks;
} nw_onnx_storage;

/* From a TensorProto.DataType. False, or a failure, for a type that we lack. */
bool nw_onnx_find_dtype(int64_t code, nw_dtype *dtype);
nw_dtype nw_onnx_dtype(nw_job *job, int64_t code);

/* True of a tensor that is cut short too. */
bool nw_onnx_is_tensor(nw_pb_message message);

const char *nw_onnx_tensor_name(nw_pb_message message);
nw_tensor nw_onnx_read_tensor(nw_pb_message message, nw_onnx_storage *storage);

/* The same as a constant, which may also be of a narrow type. */
nw_value *nw_onnx_read_constant(nw_graph *graph, nw_pb_message message, nw_onnx_storage *storage);

/* Opens the file that a tensor lies in, if it has one, and fails unless the tensor is there. */
void nw_onnx_open_external_data(nw_pb_message message, nw_onnx_storage *storage);

/* Fails for a value of a narrow type. */
void nw_onnx_check_output(nw_job *job, const nw_onnx_storage *storage, const nw_value *value);

/* With the elements after it, a whole message. */
nw_bytes nw_onnx_tensor_header(nw_job *job, const char *name, const nw_type *type);

#endif
