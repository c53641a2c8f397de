#include "import/description.h"

#define SAME(public, own) ((int)NNWELD_##public == (int)NW_##own)
_Static_assert(SAME(FLOAT32, F32) && SAME(FLOAT64, F64) && SAME(FLOAT16, F16) &&
                   SAME(BFLOAT16, BF16) && SAME(INT8, I8) && SAME(UINT8, U8) && SAME(INT16, I16) &&
                   SAME(UINT16, U16) && SAME(INT32, I32) && SAME(UINT32, U32) && SAME(INT64, I64) &&
                   SAME(UINT64, U64) && SAME(BOOL, BOOL),
               "the public types keep their numbers");

void nw_describe(nw_description *told, const char *name, nw_type type,
                 nw_quantization quantization) {
    told->tensor = (nnweld_tensor){.name = name,
                                   .capacity = nw_type_bytes(&type),
                                   .shape = told->shape,
                                   .rank = type.shape.rank,
                                   .dtype = (int32_t)type.dtype,
                                   .scale = quantization.scale,
                                   .zero_point = quantization.zero_point};
    nw_redescribe(told, type);
}

void nw_redescribe(nw_description *told, nw_type type) {
    told->tensor.bytes = nw_type_bytes(&type);
    for (int axis = 0; axis < type.shape.rank; axis++)
        told->shape[axis] = type.shape.dims[axis];
}
