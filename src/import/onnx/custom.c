#include "import/onnx/custom.h"

#include "import/custom.h"
#include "import/names.h"

static nw_tensor list_of(nw_job *job, nw_dtype dtype, const void *items, size_t count) {
    return (nw_tensor){{dtype, NW_SHAPE(nw_narrow(job, (int64_t)count))}, items};
}

static nw_tensor value_of(nw_onnx_call *call, const nw_onnx_attribute *attribute) {
    nw_job *job = call->job;
    nw_bytes text;
    switch (attribute->type) {
    case NW_ONNX_FLOAT: return (nw_tensor){{.dtype = NW_F32}, attribute->floats.items};
    case NW_ONNX_INT: return (nw_tensor){{.dtype = NW_I64}, attribute->integers.items};
    case NW_ONNX_FLOATS:
        return list_of(job, NW_F32, attribute->floats.items, (size_t)attribute->floats.count);
    case NW_ONNX_INTS:
        return list_of(job, NW_I64, attribute->integers.items, (size_t)attribute->integers.count);
    case NW_ONNX_STRING:
        text = nw_pb_bytes(&attribute->content);
        return list_of(job, NW_U8, text.data, text.size);
    case NW_ONNX_TENSOR:
        return nw_onnx_read_tensor(nw_pb_nested(&attribute->content), call->storage);
    default:
        nw_unsupported(
            job, nw_format(job, "the type of the attribute %s", nw_quote(job, attribute->name)));
    }
}

static nw_value *build(nw_onnx_call *call) {
    for (int i = 0; i < call->input_count; i++)
        NW_ONNX_SUPPORTED(call, !nw_onnx_narrow_type(call, call->in[i]),
                          "a float8 input, or one of under 8 bits,");
    nnweld_node *node =
        nw_custom_node_new(call->graph, call->in, call->input_count, call->output_count);
    NW_FOR_EACH (attribute, call->node->attributes) {
        nw_add_custom_attribute(node, attribute->name, value_of(call, attribute));
        attribute->understood = true;
    }
    nw_value **outputs = nw_build_custom(node, call->custom);
    for (int i = 0; i < call->output_count; i++)
        call->out[i] = outputs[i];
    return call->out[0];
}

const nw_onnx_operator nw_onnx_custom = {"a custom operator", 0, NW_ONNX_ANY, build, 0};
