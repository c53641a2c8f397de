/* The operators that make constants, as an init_net does. */
#include "import/caffe2/operator.h"

enum { FLOAT_CODE = 1 };

static nw_value *given_tensor(nw_onnx_call *call) {
    nw_dtype dtype = (nw_dtype)call->definition->variant;
    if (dtype == NW_F32)
        dtype = nw_caffe2_dtype(call, nw_onnx_int(call, "dtype", FLOAT_CODE));
    nw_shape shape = nw_shape_of(call->job, nw_onnx_ints(call, "shape"));
    if (nw_shape_count(&shape) == 0) { /* An empty list has no type. */
        nw_onnx_ignore(call, "values");
        return nw_constant(call->graph, (nw_type){dtype, shape}, NULL);
    }
    bool real = nw_dtypes[dtype].kind == NW_REAL;
    const nw_onnx_attribute *values =
        nw_onnx_required(call, "values", real ? NW_ONNX_FLOATS : NW_ONNX_INTS);
    int count = real ? values->floats.count : values->integers.count;
    NW_ONNX_VALID(call, count == nw_shape_count(&shape), "%d values do not fill the shape %s",
                  count, nw_shape_text(call->job, &shape));
    const void *data = real ? (const void *)values->floats.items : values->integers.items;
    nw_value *stored = nw_constant(call->graph, (nw_type){real ? NW_F32 : NW_I64, shape}, data);
    return nw_cast(call->graph, stored, dtype);
}

static nw_shape filled_shape(nw_onnx_call *call) {
    if (!call->in[0])
        return nw_shape_of(call->job, nw_onnx_ints(call, "shape"));
    nw_shape shape = nw_onnx_flag(call, "input_as_shape", false)
                         ? nw_shape_of(call->job, nw_onnx_known_ints(call, 0))
                         : call->in[0]->type.shape;
    nw_integers extra = nw_onnx_ints(call, "extra_shape");
    NW_FOR_EACH (size, extra)
        nw_shape_append(call->job, &shape, *size);
    nw_shape_check(call->job, &shape);
    return shape;
}

/* Without a `dtype`, the value's own type decides. */
static nw_value *constant_fill(nw_onnx_call *call) {
    const nw_onnx_attribute *value = nw_onnx_find_attribute(call->node->attributes, "value");
    const nw_onnx_attribute *code = nw_onnx_attribute_of(call, "dtype", NW_ONNX_INT);
    bool whole = value && value->type == NW_ONNX_INT;
    nw_value *fill = whole
                         ? nw_constant(call->graph, (nw_type){.dtype = NW_I64},
                                       nw_onnx_required(call, "value", NW_ONNX_INT)->integers.items)
                         : nw_scalar(call->graph, NW_F32, nw_onnx_float(call, "value", 0));
    if (code)
        fill = nw_cast(call->graph, fill, nw_caffe2_dtype(call, code->integers.items[0]));
    return nw_expand(call->graph, fill, filled_shape(call));
}

const nw_onnx_operator nw_caffe2_fills[] = {
    {"ConstantFill", 0, 1, constant_fill, 0},
    {"GivenTensorFill", 0, 0, given_tensor, NW_F32},
    {"GivenTensorInt64Fill", 0, 0, given_tensor, NW_I64},
    {"GivenTensorIntFill", 0, 0, given_tensor, NW_I32},
    {0},
};
