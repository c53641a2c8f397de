#include "import/onnx/tensor.h"

#include "import/lookalike.h"
#include "import/names.h"
#include "import/source.h"

#include <stdlib.h>
#include <string.h>

enum {
    DIMS = 1,
    DATA_TYPE = 2,
    SEGMENT = 3,
    FLOAT_DATA = 4,
    INT32_DATA = 5,
    INT64_DATA = 7,
    NAME = 8,
    RAW_DATA = 9,
    DOUBLE_DATA = 10,
    UINT64_DATA = 11,
    EXTERNAL_DATA = 13,
    DATA_LOCATION = 14
};
enum { ENTRY_KEY = 1, ENTRY_VALUE = 2 };
enum { LOCATION_EXTERNAL = 1 };

/* Each type's code, and the field that holds its elements when they are not raw. */
static const struct {
    int code, field;
    nw_pb_wire wire;
} encodings[NW_DTYPE_COUNT] = {
    [NW_F32] = {1, FLOAT_DATA, NW_PB_FIXED32},  [NW_U8] = {2, INT32_DATA, NW_PB_VARINT},
    [NW_I8] = {3, INT32_DATA, NW_PB_VARINT},    [NW_U16] = {4, INT32_DATA, NW_PB_VARINT},
    [NW_I16] = {5, INT32_DATA, NW_PB_VARINT},   [NW_I32] = {6, INT32_DATA, NW_PB_VARINT},
    [NW_I64] = {7, INT64_DATA, NW_PB_VARINT},   [NW_BOOL] = {9, INT32_DATA, NW_PB_VARINT},
    [NW_F16] = {10, INT32_DATA, NW_PB_VARINT},  [NW_F64] = {11, DOUBLE_DATA, NW_PB_FIXED64},
    [NW_U32] = {12, UINT64_DATA, NW_PB_VARINT}, [NW_U64] = {13, UINT64_DATA, NW_PB_VARINT},
    [NW_BF16] = {16, INT32_DATA, NW_PB_VARINT},
};

static const char *const other_types[] = {
    [0] = "undefined", [8] = "string", [14] = "complex64", [15] = "complex128"};

/* Where external data lies, as the file spells it. */
typedef struct {
    const char *location, *offset, *length;
} reference;

bool nw_onnx_find_dtype(int64_t code, nw_dtype *dtype) {
    for (int i = 0; i < NW_DTYPE_COUNT; i++)
        if (encodings[i].code == code) {
            *dtype = (nw_dtype)i;
            return true;
        }
    return false;
}

static void refuse_narrow(nw_job *job, const nw_narrow_type *narrow) {
    if (narrow)
        nw_fail(
            job,
            "the element type %s is only supported inside a model; cast it to or from a wider one",
            narrow->name);
}

void nw_onnx_check_output(nw_job *job, const nw_onnx_storage *storage, const nw_value *value) {
    refuse_narrow(job, nw_narrow_type_of(&storage->narrow_marks, value));
}

nw_dtype nw_onnx_dtype(nw_job *job, int64_t code) {
    nw_dtype dtype;
    if (nw_onnx_find_dtype(code, &dtype))
        return dtype;
    refuse_narrow(job, nw_find_narrow_type(code));
    bool named = code >= 0 && code < NW_COUNT_OF(other_types) && other_types[code];
    nw_fail(job, "the element type %s is not supported; export the model with plain numeric types",
            named ? other_types[code] : nw_format(job, "%lld", (long long)code));
}

bool nw_onnx_is_tensor(nw_pb_message message) {
    nw_pb_field field;
    while (nw_pb_probe(&message, &field) == NW_PB_FIELD && field.number == DIMS)
        continue;
    return field.number == DATA_TYPE && field.wire == NW_PB_VARINT;
}

const char *nw_onnx_tensor_name(nw_pb_message message) {
    const char *name = "";
    for (nw_pb_field field; nw_pb_next(&message, &field);)
        if (field.number == NAME)
            name = nw_pb_string(&field);
    return name;
}

static void read_entry(nw_pb_message message, reference *external) {
    const char *key = "", *value = "";
    for (nw_pb_field field; nw_pb_next(&message, &field);)
        if (field.number == ENTRY_KEY || field.number == ENTRY_VALUE)
            *(field.number == ENTRY_KEY ? &key : &value) = nw_pb_string(&field);
    if (strcmp(key, "location") == 0)
        external->location = value;
    else if (strcmp(key, "offset") == 0)
        external->offset = value;
    else if (strcmp(key, "length") == 0)
        external->length = value;
}

static bool is_beside(nw_job *job, const char *real_path, const char *owner) {
    return owner && nw_is_inside(job, real_path, nw_os_folder_of(job, owner));
}

static const char *path_of(nw_job *job, const char *owner, const char *location) {
    if (nw_is_in_memory(job, location))
        return location;
    if (nw_is_in_memory(job, owner))
        nw_fail(job,
                "its external data %s is missing; load the model by its path, or add that file to "
                "the setup",
                nw_quote(job, location));
    const char *path =
        nw_find_file(job, nw_format(job, "%s/%s", nw_os_folder_of(job, owner), location));
    if (!path && location[0] != '/')
        nw_fail(job, "its external data %s is missing; put that file beside the model",
                nw_quote(job, location));
    /* Download caches link the model and its data to files that share another folder. */
    if (location[0] == '/' ||
        !(is_beside(job, path, owner) || is_beside(job, path, nw_find_file(job, owner))))
        nw_fail(job,
                "its external data %s lies outside the model's folder; save the model with "
                "its data beside it",
                nw_quote(job, location));
    return path;
}

static nw_bytes map_location(nw_job *job, nw_onnx_storage *storage, const char *location) {
    void **slot = nw_table_slot(job, &storage->mapped, location, strlen(location));
    if (!*slot) {
        const char *path = path_of(job, storage->owner, location);
        nw_bytes file = nw_read_file_as(job, path, location);
        nw_refuse_lfs_pointer(job, file, location);
        *slot = nw_duplicate(job, &file, sizeof file);
        void **earlier = nw_table_slot(job, &storage->counted, path, strlen(path));
        if (*earlier) /* Another spelling of its name must not raise the limits again. */
            job->budget.file_bytes -= file.size;
        *earlier = *slot;
    }
    return *(const nw_bytes *)*slot;
}

/* Saturates, which is past the end of any file. */
static uint64_t parse_size(nw_job *job, const char *digits) {
    if (!*digits || digits[strspn(digits, "0123456789")])
        nw_fail(job, "%s is no offset or length for external data; export the model again",
                nw_quote(job, digits));
    return strtoull(digits, NULL, 10);
}

static nw_bytes external_bytes(nw_job *job, nw_onnx_storage *storage, const reference *external,
                               const nw_type *type) {
    nw_bytes file = map_location(job, storage, external->location);
    uint64_t offset = parse_size(job, external->offset), length = parse_size(job, external->length);
    if (length == 0)
        length = nw_type_bytes(type);
    if (offset > file.size || length > file.size - offset)
        nw_fail(job, "its external data %s is cut short; download or export it again",
                nw_quote(job, external->location));
    return (nw_bytes){file.data + offset, (size_t)length};
}

/* The elements from their typed field, where each is in the low bytes of a number. */
static nw_bytes typed_bytes(nw_pb_message message, const nw_type *type) {
    nw_pb_wire wire = encodings[type->dtype].wire;
    size_t size = (size_t)nw_dtypes[type->dtype].size;
    nw_text bytes = nw_text_new(message.job);
    for (nw_pb_field field; nw_pb_next(&message, &field);) {
        if (field.number != encodings[type->dtype].field)
            continue;
        if (wire != NW_PB_VARINT && field.wire == NW_PB_BYTES &&
            field.content.rest.size == nw_type_bytes(type))
            return field.content.rest; /* Packed floats are raw already. */
        for (uint64_t bits; nw_pb_next_number(&field, wire, &bits);)
            nw_text_append(&bytes, &bits, size);
    }
    return (nw_bytes){(const uint8_t *)bytes.chars, bytes.size};
}

/* A narrow type is refused unless there is a place to report it. */
static nw_tensor read_tensor(nw_pb_message message, nw_onnx_storage *storage,
                             const nw_narrow_type **narrow) {
    nw_job *job = message.job;
    nw_type type = {0};
    nw_bytes bytes = {0};
    reference external = {"", "0", "0"};
    int64_t code = 0, location = 0;
    nw_pb_message rest = message;
    for (nw_pb_field field; nw_pb_next(&rest, &field);) {
        switch (field.number) {
        case DIMS:
            for (uint64_t size; nw_pb_next_number(&field, NW_PB_VARINT, &size);)
                nw_shape_append(job, &type.shape, (int64_t)size);
            break;
        case DATA_TYPE: code = nw_pb_integer(&field); break;
        case SEGMENT: nw_fail(job, "tensors in segments are not supported; save each one whole");
        case RAW_DATA: bytes = nw_pb_bytes(&field); break;
        case EXTERNAL_DATA: read_entry(nw_pb_nested(&field), &external); break;
        case DATA_LOCATION: location = nw_pb_integer(&field); break;
        default: break;
        }
    }
    nw_shape shape = type.shape;
    nw_shape_check(job, &shape);
    const nw_narrow_type *packing = narrow ? *narrow = nw_find_narrow_type(code) : NULL;
    if (packing)
        type = (nw_type){NW_U8, NW_SHAPE(nw_divide_up(nw_shape_count(&shape), 8 / packing->bits))};
    else
        type.dtype = nw_onnx_dtype(job, code);
    if (location == LOCATION_EXTERNAL)
        bytes = external_bytes(job, storage, &external, &type);
    else if (bytes.size == 0)
        bytes = typed_bytes(message, &type);
    nw_tensor tensor = nw_tensor_from_bytes(job, type, bytes);
    return packing ? nw_unpack_narrow(job, packing, shape, tensor.data) : tensor;
}

void nw_onnx_open_external_data(nw_pb_message message, nw_onnx_storage *storage) {
    nw_pb_message rest = message;
    for (nw_pb_field field; nw_pb_next(&rest, &field);)
        if (field.number == DATA_LOCATION && nw_pb_integer(&field) == LOCATION_EXTERNAL)
            read_tensor(message, storage, &(const nw_narrow_type *){NULL});
}

nw_tensor nw_onnx_read_tensor(nw_pb_message message, nw_onnx_storage *storage) {
    return read_tensor(message, storage, NULL);
}

nw_value *nw_onnx_read_constant(nw_graph *graph, nw_pb_message message, nw_onnx_storage *storage) {
    const nw_narrow_type *narrow = NULL;
    nw_tensor tensor = read_tensor(message, storage, &narrow);
    return nw_mark_narrow(graph->job, &storage->narrow_marks,
                          nw_constant(graph, tensor.type, tensor.data), narrow);
}

nw_bytes nw_onnx_tensor_header(nw_job *job, const char *name, const nw_type *type) {
    nw_text out = nw_text_new(job);
    for (int axis = 0; axis < type->shape.rank; axis++)
        nw_pb_put_integer(&out, DIMS, type->shape.dims[axis]);
    nw_pb_put_integer(&out, DATA_TYPE, encodings[type->dtype].code);
    nw_pb_put_length(&out, NAME, strlen(name));
    nw_text_append(&out, name, strlen(name));
    nw_pb_put_length(&out, RAW_DATA, nw_type_bytes(type));
    return (nw_bytes){(const uint8_t *)out.chars, out.size};
}
