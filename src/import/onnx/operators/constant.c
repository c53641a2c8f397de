/* Operators whose result is known while compiling. */
#include "import/onnx/operator.h"

static nw_value *tensor_attribute(nw_onnx_call *call, const nw_onnx_attribute *attribute) {
    return nw_onnx_read_constant(call->graph, nw_pb_nested(&attribute->content), call->storage);
}

/* An attribute that holds one number, or a list of them. */
static nw_value *numeric_attribute(nw_onnx_call *call, const nw_onnx_attribute *attribute) {
    bool real = attribute->type == NW_ONNX_FLOAT || attribute->type == NW_ONNX_FLOATS;
    bool single = attribute->type == NW_ONNX_FLOAT || attribute->type == NW_ONNX_INT;
    int count = real ? attribute->floats.count : attribute->integers.count;
    nw_type type = {real ? NW_F32 : NW_I64, single ? (nw_shape){0} : NW_SHAPE(count)};
    const void *numbers = real ? (const void *)attribute->floats.items : attribute->integers.items;
    return nw_constant(call->graph, type, nw_duplicate(call->job, numbers, nw_type_bytes(&type)));
}

static nw_value *constant(nw_onnx_call *call) {
    static const struct {
        const char *name;
        nw_onnx_attribute_type type;
    } forms[] = {{"value", NW_ONNX_TENSOR},
                 {"value_float", NW_ONNX_FLOAT},
                 {"value_floats", NW_ONNX_FLOATS},
                 {"value_int", NW_ONNX_INT},
                 {"value_ints", NW_ONNX_INTS}};
    for (int i = 0; i < NW_COUNT_OF(forms); i++) {
        const nw_onnx_attribute *value = nw_onnx_attribute_of(call, forms[i].name, forms[i].type);
        if (value)
            return (value->type == NW_ONNX_TENSOR ? tensor_attribute : numeric_attribute)(call,
                                                                                          value);
    }
    nw_unsupported(call->job, "a constant that is not a dense tensor of numbers");
}

static nw_value *constant_of_shape(nw_onnx_call *call) {
    const nw_onnx_attribute *value = nw_onnx_attribute_of(call, "value", NW_ONNX_TENSOR);
    nw_value *fill = value ? tensor_attribute(call, value) : nw_scalar(call->graph, NW_F32, 0);
    nw_value *y = nw_reshape(call->graph, fill, (nw_shape){0});
    y = nw_expand(call->graph, y, nw_shape_of(call->job, nw_onnx_known_ints(call, 0)));
    return nw_onnx_mark(call, y, nw_onnx_narrow_type(call, fill));
}

static int clamped_axis(int64_t axis, int rank) {
    if (axis < 0)
        return axis < -rank ? 0 : (int)axis + rank;
    return axis > rank ? rank : (int)axis;
}

static nw_value *shape(nw_onnx_call *call) {
    const nw_shape *of = &call->in[0]->type.shape;
    int begin = clamped_axis(nw_onnx_int(call, "start", 0), of->rank);
    int count = nw_max(clamped_axis(nw_onnx_int(call, "end", of->rank), of->rank) - begin, 0);
    int64_t *sizes = NW_NEW_ARRAY(call->job, int64_t, count);
    for (int i = 0; i < count; i++)
        sizes[i] = of->dims[begin + i];
    return nw_constant(call->graph, (nw_type){NW_I64, NW_SHAPE(count)}, sizes);
}

static nw_value *size(nw_onnx_call *call) {
    return nw_scalar(call->graph, NW_I64, nw_shape_count(&call->in[0]->type.shape));
}

static nw_value *range(nw_onnx_call *call) {
    nw_onnx_ignore(call, "stash_type"); /* Reals are computed as doubles, the widest choice. */
    for (int i = 0; i < call->input_count; i++)
        nw_onnx_known(call, i);
    return nw_progression(call->graph, call->in, false);
}

const nw_onnx_operator nw_onnx_constants[] = {
    {"Constant", 0, 0, constant, 0}, {"ConstantOfShape", 1, 1, constant_of_shape, 0},
    {"Range", 3, 3, range, 0},       {"Shape", 1, 1, shape, 0},
    {"Size", 1, 1, size, 0},         {0},
};
