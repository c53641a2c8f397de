#include "graph/type.h"

#include "base/limits.h"
#include "base/text.h"
#include "kernel/generic/element.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

const nw_dtype_info nw_dtypes[NW_DTYPE_COUNT] = {
    [NW_F32] = {"float32", "float", 4, NW_REAL},
    [NW_F64] = {"float64", "double", 8, NW_REAL},
    [NW_F16] = {"float16", "uint16_t", 2, NW_REAL},
    [NW_BF16] = {"bfloat16", "uint16_t", 2, NW_REAL},
    [NW_I8] = {"int8", "int8_t", 1, NW_SIGNED},
    [NW_U8] = {"uint8", "uint8_t", 1, NW_UNSIGNED},
    [NW_I16] = {"int16", "int16_t", 2, NW_SIGNED},
    [NW_U16] = {"uint16", "uint16_t", 2, NW_UNSIGNED},
    [NW_I32] = {"int32", "int32_t", 4, NW_SIGNED},
    [NW_U32] = {"uint32", "uint32_t", 4, NW_UNSIGNED},
    [NW_I64] = {"int64", "int64_t", 8, NW_SIGNED},
    [NW_U64] = {"uint64", "uint64_t", 8, NW_UNSIGNED},
    [NW_BOOL] = {"bool", "uint8_t", 1, NW_LOGICAL},
};

char nw_numpy_kind(nw_dtype dtype) {
    static const char letters[] = {
        [NW_REAL] = 'f', [NW_SIGNED] = 'i', [NW_UNSIGNED] = 'u', [NW_LOGICAL] = 'b'};
    return (char)(dtype == NW_BF16 ? 'V' : letters[nw_dtypes[dtype].kind]);
}

int nw_narrow(nw_job *job, int64_t number) {
    if (number < -INT_MAX || number > INT_MAX)
        nw_fail(job, "the size %" PRId64 " is beyond the limit of %d", number, INT_MAX);
    return (int)number;
}

void nw_shape_append(nw_job *job, nw_shape *shape, int64_t size) {
    if (size < 0)
        nw_fail(job, "a dimension would be %" PRId64 "; check the shapes of the inputs", size);
    if (shape->rank == NW_MAX_RANK)
        nw_fail(job, "a tensor has more than the limit of %d axes", NW_MAX_RANK);
    shape->dims[shape->rank++] = nw_narrow(job, size);
}

/* Zeros count as ones, so that any span of an empty shape fits too. */
void nw_shape_check(nw_job *job, const nw_shape *shape) {
    int64_t count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        if (shape->dims[axis] < 0)
            nw_fail(job, "the shape %s has a negative size", nw_shape_text(job, shape));
        count *= nw_max(shape->dims[axis], 1);
        if (count > NW_MAX_ELEMENTS)
            nw_fail(job, "the shape %s has more than the limit of %d elements",
                    nw_shape_text(job, shape), NW_MAX_ELEMENTS);
    }
}

int nw_shape_span(const nw_shape *shape, int begin, int end) {
    int count = 1;
    for (int axis = begin; axis < end; axis++)
        count *= shape->dims[axis];
    return count;
}

int nw_shape_count(const nw_shape *shape) { return nw_shape_span(shape, 0, shape->rank); }

bool nw_shape_equal(const nw_shape *a, const nw_shape *b) {
    return a->rank == b->rank && memcmp(a->dims, b->dims, (size_t)a->rank * sizeof(int)) == 0;
}

nw_shape nw_shape_raise(const nw_shape *shape, int rank) {
    nw_shape raised = {nw_max(rank, shape->rank), {0}};
    int added = raised.rank - shape->rank;
    for (int axis = 0; axis < raised.rank; axis++)
        raised.dims[axis] = axis < added ? 1 : shape->dims[axis - added];
    return raised;
}

nw_shape nw_shape_broadcast(nw_job *job, const nw_shape *a, const nw_shape *b) {
    nw_shape result = nw_shape_raise(a, b->rank);
    nw_shape other = nw_shape_raise(b, a->rank);
    for (int axis = 0; axis < result.rank; axis++) {
        if (result.dims[axis] == 1)
            result.dims[axis] = other.dims[axis];
        else if (other.dims[axis] != 1 && other.dims[axis] != result.dims[axis])
            nw_fail(job, "the shapes %s and %s do not broadcast; check the shapes of the inputs",
                    nw_shape_text(job, a), nw_shape_text(job, b));
    }
    return result;
}

size_t nw_type_bytes(const nw_type *type) {
    return (size_t)nw_shape_count(&type->shape) * (size_t)nw_dtypes[type->dtype].size;
}

bool nw_type_equal(const nw_type *a, const nw_type *b) {
    return a->dtype == b->dtype && nw_shape_equal(&a->shape, &b->shape);
}

const char *nw_shape_text(nw_job *job, const nw_shape *shape) {
    nw_text text = nw_text_new(job);
    for (int axis = 0; axis < shape->rank; axis++)
        nw_text_print(&text, "%s%d", axis > 0 ? "x" : "", shape->dims[axis]);
    return shape->rank > 0 ? text.chars : "scalar";
}

const char *nw_type_text(nw_job *job, const nw_type *type) {
    return nw_format(job, "%s[%s]", nw_dtypes[type->dtype].name, nw_shape_text(job, &type->shape));
}

double nw_tensor_real(const nw_tensor *tensor, int index) {
    return nw_load_real(tensor->type.dtype, tensor->data, index);
}

int64_t nw_tensor_integer(const nw_tensor *tensor, int index) {
    if (nw_is_real(tensor->type.dtype))
        return nw_truncate(nw_tensor_real(tensor, index));
    return nw_load_integer(tensor->type.dtype, tensor->data, index);
}

const char *nw_element_text(nw_job *job, const nw_tensor *tensor, int index) {
    switch (nw_dtypes[tensor->type.dtype].kind) {
    case NW_SIGNED: return nw_format(job, "%" PRId64, nw_tensor_integer(tensor, index));
    case NW_UNSIGNED: return nw_format(job, "%" PRIu64, (uint64_t)nw_tensor_integer(tensor, index));
    case NW_LOGICAL: return nw_tensor_integer(tensor, index) ? "true" : "false";
    default: return nw_format(job, "%g", nw_tensor_real(tensor, index));
    }
}

const char *nw_position_text(nw_job *job, const nw_shape *shape, int index) {
    nw_text text = nw_text_new(job);
    for (int axis = 0; axis < shape->rank; axis++)
        nw_text_print(&text, "%s%d", axis ? "," : "",
                      index / nw_shape_span(shape, axis + 1, shape->rank) % shape->dims[axis]);
    return text.chars;
}
