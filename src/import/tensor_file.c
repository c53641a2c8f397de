#include "import/tensor_file.h"

#include "format/npy.h"
#include "import/import.h"
#include "import/lookalike.h"
#include "import/onnx/tensor.h"
#include "import/source.h"

static nw_dtype npy_dtype(nw_job *job, const nw_npy *array) {
    for (int dtype = 0; dtype < NW_DTYPE_COUNT; dtype++)
        if (nw_numpy_kind((nw_dtype)dtype) == array->kind &&
            nw_dtypes[dtype].size == array->item_size)
            return (nw_dtype)dtype;
    nw_fail(job, "the type '%c%d' is not supported; convert the array with astype()", array->kind,
            array->item_size);
}

static nw_tensor read_npy(nw_job *job, nw_bytes file) {
    nw_npy array = nw_npy_read(job, file);
    nw_type type = {.dtype = npy_dtype(job, &array)};
    for (int axis = 0; axis < array.rank; axis++)
        nw_shape_append(job, &type.shape, array.dims[axis]);
    return nw_tensor_from_bytes(job, type, array.data);
}

static _Noreturn void refuse_foreign(nw_job *job, nw_bytes file) {
    nw_refuse_lookalike(job, file, NW_WANTS_TENSOR);
    nw_fail(job, "this is neither a .npy file nor an ONNX tensor; write it with numpy.save(), or "
                 "name it first if it is the model");
}

nw_tensor nw_import_tensor(nw_job *job, const char *path) {
    const char *outer_file = job->file;
    nw_bytes file = nw_open_source(job, path);
    nw_pb_message message = {job, file, 0};
    nw_tensor tensor;
    if (nw_npy_recognizes(file))
        tensor = read_npy(job, file);
    else if (nw_onnx_is_tensor(message))
        tensor = nw_onnx_read_tensor(message, &(nw_onnx_storage){.owner = path});
    else
        refuse_foreign(job, file);
    job->file = outer_file;
    return tensor;
}

static void write_after(nw_files *files, nw_bytes header, const nw_tensor *tensor) {
    nw_files_write(files, header.data, header.size);
    nw_files_write(files, tensor->data, nw_type_bytes(&tensor->type));
}

void nw_write_npy(nw_job *job, nw_files *files, const nw_tensor *tensor) {
    const nw_type *type = &tensor->type;
    nw_npy array = {nw_numpy_kind(type->dtype), nw_dtypes[type->dtype].size,
                    .rank = type->shape.rank};
    for (int axis = 0; axis < array.rank; axis++)
        array.dims[axis] = type->shape.dims[axis];
    write_after(files, nw_npy_header(job, &array), tensor);
}

void nw_write_onnx_tensor(nw_job *job, nw_files *files, const char *name, const nw_tensor *tensor) {
    write_after(files, nw_onnx_tensor_header(job, name, &tensor->type), tensor);
}
