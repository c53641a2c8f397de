#include "import/tflite/model.h"

#include "import/declared.h"
#include "import/names.h"
#include "import/tflite/schema.h"

#include <math.h>
#include <string.h>

/* The slots of the schema's tables. */
enum { MODEL_VERSION, MODEL_CODES, MODEL_SUBGRAPHS, MODEL_BUFFERS = 4 };
enum { CODE_OLD_BUILTIN, CODE_CUSTOM, CODE_BUILTIN = 3 };
enum { BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE };
enum { GRAPH_TENSORS, GRAPH_INPUTS, GRAPH_OUTPUTS, GRAPH_NODES, GRAPH_DATA_FORMAT = 5 };
enum { QUANTIZATION_SCALES = 2, QUANTIZATION_ZEROS, QUANTIZATION_DETAILS, QUANTIZATION_AXIS = 6 };
enum {
    TENSOR_SHAPE,
    TENSOR_TYPE,
    TENSOR_BUFFER,
    TENSOR_NAME,
    TENSOR_QUANTIZATION,
    TENSOR_IS_VARIABLE,
    TENSOR_SPARSITY,
    TENSOR_SIGNATURE,
    TENSOR_HAS_RANK,
    TENSOR_ELSEWHERE = 10 /* Circle's compression, and TFLite's buffers in other files. */
};
enum {
    NODE_CODE,
    NODE_INPUTS,
    NODE_OUTPUTS,
    NODE_OPTIONS_CODE,
    NODE_OPTIONS,
    NODE_CUSTOM_OPTIONS,
    NODE_INTERMEDIATES = 8,
    NODE_CUSTOM_OFFSET,
    NODE_CUSTOM_SIZE
};

enum { SCHEMA_VERSION = 3, LEFT_OUT = -1 };

typedef struct {
    nw_job *job;
    bool is_circle;
    nw_fb_vector codes, buffers;
    int node_count;
} decoder;

static int checked_index(nw_job *job, int64_t index, int count, const char *what) {
    if (index < 0 || index >= count)
        nw_fail(job, "the file is damaged: it names %s %lld of %d; download or export it again",
                what, (long long)index, count);
    return (int)index;
}

static nw_fb_table entry_of(const nw_fb_vector *tables, int64_t index, const char *what) {
    return nw_fb_table_at(tables, checked_index(tables->job, index, tables->count, what));
}

/* Bytes that a large file keeps after the FlatBuffer. The offset 1 is a writer's placeholder. */
static nw_bytes bytes_of(const nw_fb_table *table, int slot, int offset_slot, int size_slot) {
    uint64_t offset = (uint64_t)nw_fb_integer(table, offset_slot, 8);
    uint64_t size = (uint64_t)nw_fb_integer(table, size_slot, 8);
    return offset > 1 ? nw_fb_span(table->job, table->file, offset, size)
                      : nw_fb_bytes(table, slot);
}

static void decode_shapes(const nw_fb_table *table, nw_tflite_tensor *tensor) {
    nw_fb_vector sizes = nw_fb_vector_of(table, TENSOR_SHAPE, 4);
    nw_fb_vector signature = nw_fb_vector_of(table, TENSOR_SIGNATURE, 4);
    if (sizes.count > NW_MAX_RANK) {
        tensor->refusal = nw_format(table->job, "a tensor of %d axes", sizes.count);
        return;
    }
    tensor->type.shape.rank = sizes.count;
    tensor->signature.rank = sizes.count;
    for (int axis = 0; axis < sizes.count; axis++) {
        int size = (int)nw_fb_integer_at(&sizes, axis);
        bool open =
            size < 0 || (signature.count == sizes.count && nw_fb_integer_at(&signature, axis) < 0);
        tensor->type.shape.dims[axis] = size < 0 ? 1 : size;
        tensor->signature.dims[axis] = open ? NW_OPEN : size;
    }
    if (sizes.count == 0 && !nw_fb_integer(table, TENSOR_HAS_RANK, 1))
        tensor->signature.rank = NW_OPEN;
}

static void decode_quantization(const nw_fb_table *table, nw_tflite_tensor *tensor) {
    nw_job *job = table->job;
    const nw_shape *shape = &tensor->type.shape;
    nw_fb_vector scales = nw_fb_vector_of(table, QUANTIZATION_SCALES, 4);
    nw_fb_vector zeros = nw_fb_vector_of(table, QUANTIZATION_ZEROS, 8);
    if (nw_fb_integer(table, QUANTIZATION_DETAILS, 1))
        tensor->refusal = "custom or blockwise quantization";
    if (scales.count == 0 || tensor->refusal)
        return;
    /* Old converters gave a bias the axis of its weights. */
    int64_t axis = shape->rank > 1 ? nw_fb_integer(table, QUANTIZATION_AXIS, 4) : 0;
    if (scales.count > 1) {
        NW_VALID(job, axis >= 0 && axis < shape->rank && shape->dims[axis] == scales.count,
                 "its %d scales do not fit axis %lld of %s", scales.count, (long long)axis,
                 nw_shape_text(job, shape));
        tensor->channel_axis = (int)axis;
    }
    NW_VALID(job, zeros.count <= 1 || zeros.count == scales.count,
             "it has %d scales, but %d zero points", scales.count, zeros.count);
    const nw_dtype_info *dtype = &nw_dtypes[tensor->type.dtype];
    int64_t values = (int64_t)1 << 8 * nw_min(dtype->size, 4);
    int64_t least = dtype->kind == NW_UNSIGNED ? 0 : -values / 2;
    for (int i = 0; i < scales.count; i++) {
        float scale = nw_fb_float_at(&scales, i);
        int64_t zero = zeros.count > 0 ? nw_fb_integer_at(&zeros, i % zeros.count) : 0;
        NW_VALID(job, isfinite(scale) && scale >= 0, "its scale is %g", (double)scale);
        NW_VALID(job, zero >= least && zero < least + values, "its zero point, %lld, is beyond %s",
                 (long long)zero, dtype->name);
        NW_PUSH(job, tensor->channels, (nw_quantization){scale, nw_narrow(job, zero)});
    }
    tensor->quantization = tensor->channels.items[0];
}

static nw_tflite_tensor decode_tensor(const decoder *in, const nw_fb_table *table, int index) {
    nw_job *job = in->job;
    nw_tflite_tensor tensor = {.name = nw_fb_string(table, TENSOR_NAME),
                               .type_code = (int)nw_fb_integer(table, TENSOR_TYPE, 1),
                               .is_variable = nw_fb_integer(table, TENSOR_IS_VARIABLE, 1) != 0,
                               .sparsity = nw_fb_child(table, TENSOR_SPARSITY)};
    if (!*tensor.name)
        tensor.name = nw_format(job, "tensor_%d", index);
    job->node = nw_format(job, "tensor %s", nw_quote(job, tensor.name));
    const char *lacking = nw_tflite_find_dtype(job, tensor.type_code, &tensor.type.dtype);
    if (lacking)
        tensor.refusal = nw_format(job, "the type %s", lacking);
    if (nw_fb_integer(table, TENSOR_ELSEWHERE, in->is_circle ? 1 : 4))
        tensor.refusal = in->is_circle ? "compression" : "data in another file";
    decode_shapes(table, &tensor);
    nw_dtype_kind kind = nw_dtypes[tensor.type.dtype].kind;
    nw_fb_table quantization = nw_fb_child(table, TENSOR_QUANTIZATION);
    if (kind == NW_SIGNED || kind == NW_UNSIGNED)
        decode_quantization(&quantization, &tensor);
    int64_t number = nw_fb_integer(table, TENSOR_BUFFER, 4);
    if (number != 0 || in->buffers.count > 0) {
        nw_fb_table buffer = entry_of(&in->buffers, number, "buffer");
        tensor.data = bytes_of(&buffer, BUFFER_DATA, BUFFER_OFFSET, BUFFER_SIZE);
    }
    job->node = NULL;
    return tensor;
}

static nw_tflite_tensors decode_tensors(const nw_fb_table *table, int slot,
                                        const nw_tflite_subgraph *subgraph, bool optional) {
    nw_fb_vector indices = nw_fb_vector_of(table, slot, 4);
    nw_tflite_tensors tensors = {0};
    for (int i = 0; i < indices.count; i++) {
        int64_t index = nw_fb_integer_at(&indices, i);
        const nw_tflite_tensor *tensor = NULL;
        if (!optional || index != LEFT_OUT)
            tensor = subgraph->tensors.items +
                     checked_index(table->job, index, subgraph->tensors.count, "tensor");
        NW_PUSH(table->job, tensors, tensor);
    }
    return tensors;
}

static nw_tflite_option decode_option(const nw_fb_table *table, int slot, char type) {
    nw_tflite_option option = {.is_number = true};
    if (type == 'b' || type == 'i')
        option.number = (double)nw_fb_integer(table, slot, type == 'b' ? 1 : 4);
    if (type == 'f')
        option.number = nw_fb_float(table, slot);
    if (type == 's')
        option = (nw_tflite_option){.text = nw_fb_string(table, slot)};
    if (type == 'l') {
        nw_fb_vector list = nw_fb_vector_of(table, slot, 4);
        option.is_number = false;
        for (int i = 0; i < list.count; i++)
            NW_PUSH(table->job, option.integers, nw_fb_integer_at(&list, i));
    }
    return option;
}

/* A field that the list lacks gets a name that no operator reads, and so is refused. */
static nw_tflite_options decode_options(const nw_fb_table *table, const char *fields) {
    nw_job *job = table->job;
    nw_tflite_options options = {0};
    for (int slot = 0; slot < table->slots; slot++) {
        int length = (int)strcspn(fields, " ");
        if (nw_fb_has(table, slot)) {
            nw_tflite_option option = decode_option(table, slot, fields[0]);
            option.name = length > 0 ? nw_format(job, "%.*s", length - 2, fields + 2)
                                     : nw_format(job, "field %d", slot);
            NW_PUSH(job, options, option);
        }
        fields += length + (fields[length] == ' ');
    }
    return options;
}

static nw_tflite_node decode_node(decoder *in, const nw_fb_table *table,
                                  const nw_tflite_subgraph *subgraph) {
    nw_fb_table entry = entry_of(&in->codes, nw_fb_integer(table, NODE_CODE, 4), "operator");
    int64_t code = nw_fb_integer(&entry, CODE_BUILTIN, 4);
    if (code == 0) /* Files from before there were 128 operators have only a byte for it. */
        code = nw_fb_integer(&entry, CODE_OLD_BUILTIN, 1);
    const nw_tflite_builtin *builtin = nw_tflite_find_builtin(code);
    nw_tflite_node node = {
        .op_type = builtin ? builtin->name : nw_format(in->job, "builtin %lld", (long long)code),
        .position = in->node_count++,
        .inputs = decode_tensors(table, NODE_INPUTS, subgraph, true),
        .outputs = decode_tensors(table, NODE_OUTPUTS, subgraph, false),
        .intermediates = decode_tensors(table, NODE_INTERMEDIATES, subgraph, true)};
    node.is_custom = code == NW_TFLITE_CUSTOM;
    if (node.is_custom) {
        node.op_type = nw_fb_string(&entry, CODE_CUSTOM);
        node.custom_options =
            bytes_of(table, NODE_CUSTOM_OPTIONS, NODE_CUSTOM_OFFSET, NODE_CUSTOM_SIZE);
    }
    node.name = node.outputs.count > 0 ? node.outputs.items[0]->name
                                       : nw_format(in->job, "%s_%d", node.op_type, node.position);
    nw_fb_table options = nw_fb_child(table, NODE_OPTIONS);
    int options_code = (uint8_t)nw_fb_integer(table, NODE_OPTIONS_CODE, 1);
    bool known = builtin && builtin->options_code == options_code;
    node.has_option_table = known && nw_fb_has(table, NODE_OPTIONS);
    node.options = decode_options(&options, known ? builtin->fields : "");
    return node;
}

static nw_tflite_subgraph decode_subgraph(decoder *in, const nw_fb_table *table) {
    NW_SUPPORTED(in->job, !in->is_circle || nw_fb_integer(table, GRAPH_DATA_FORMAT, 1) == 0,
                 "the data format CHANNELS_FIRST");
    nw_tflite_subgraph subgraph = {0};
    nw_fb_vector tensors = nw_fb_vector_of(table, GRAPH_TENSORS, NW_FB_OFFSET);
    nw_fb_vector nodes = nw_fb_vector_of(table, GRAPH_NODES, NW_FB_OFFSET);
    for (int i = 0; i < tensors.count; i++) {
        nw_fb_table tensor = nw_fb_table_at(&tensors, i);
        NW_PUSH(in->job, subgraph.tensors, decode_tensor(in, &tensor, i));
    }
    subgraph.inputs = decode_tensors(table, GRAPH_INPUTS, &subgraph, false);
    subgraph.outputs = decode_tensors(table, GRAPH_OUTPUTS, &subgraph, false);
    for (int i = 0; i < nodes.count; i++) {
        nw_fb_table node = nw_fb_table_at(&nodes, i);
        NW_PUSH(in->job, subgraph.nodes, decode_node(in, &node, &subgraph));
    }
    return subgraph;
}

nw_tflite_model nw_tflite_decode(nw_job *job, nw_bytes file) {
    nw_fb_table root = nw_fb_root(job, file);
    decoder in = {job, nw_fb_is(file, "CIR0"), nw_fb_vector_of(&root, MODEL_CODES, NW_FB_OFFSET),
                  .buffers = nw_fb_vector_of(&root, MODEL_BUFFERS, NW_FB_OFFSET)};
    int64_t version = nw_fb_integer(&root, MODEL_VERSION, 4);
    if (version != SCHEMA_VERSION && !(in.is_circle && version == 0))
        nw_fail(job, "version %lld of the schema is not supported; export the model again",
                (long long)version);
    nw_fb_vector subgraphs = nw_fb_vector_of(&root, MODEL_SUBGRAPHS, NW_FB_OFFSET);
    if (subgraphs.count == 0)
        nw_fail(job, "the model has no graph; download or export it again");
    nw_tflite_model model = {0};
    for (int i = 0; i < subgraphs.count; i++) {
        nw_fb_table subgraph = nw_fb_table_at(&subgraphs, i);
        NW_PUSH(job, model.subgraphs, decode_subgraph(&in, &subgraph));
    }
    return model;
}
