#include "import/onnx/model.h"

#include "import/lookalike.h"
#include "import/names.h"
#include "import/onnx/captures.h"
#include "import/onnx/onnx.h"

#include <string.h>

/* The numbers of the fields in onnx.proto. */
enum { MODEL_IR_VERSION = 1, MODEL_VERSION = 5, MODEL_GRAPH = 7, MODEL_OPSET = 8 };
enum { MODEL_FUNCTION = 25 };
enum { FUNCTION_NAME = 1, FUNCTION_INPUT = 4, FUNCTION_OUTPUT, FUNCTION_ATTRIBUTE, FUNCTION_NODE };
enum { FUNCTION_OPSET = 9, FUNCTION_DOMAIN, FUNCTION_DEFAULT, FUNCTION_OVERLOAD = 13 };
enum { OPSET_DOMAIN = 1, OPSET_VERSION = 2 };
enum { GRAPH_NODE = 1, GRAPH_INITIALIZER = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT, GRAPH_SPARSE = 15 };
enum { NODE_INPUT = 1, NODE_OUTPUT, NODE_NAME, NODE_OP_TYPE, NODE_ATTRIBUTE };
enum { NODE_DOMAIN = 7, NODE_OVERLOAD };
enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_F, ATTRIBUTE_I, ATTRIBUTE_S, ATTRIBUTE_T, ATTRIBUTE_G };
enum { ATTRIBUTE_FLOATS = 7, ATTRIBUTE_INTS, ATTRIBUTE_STRINGS };
enum { ATTRIBUTE_TYPE = 20, ATTRIBUTE_REFERENCE };
enum { PORT_NAME = 1, PORT_TYPE = 2 };
enum { TYPE_TENSOR = 1, TENSOR_ELEMENT = 1, TENSOR_SHAPE = 2, SHAPE_DIM = 1 };
enum { DIM_VALUE = 1, DIM_PARAM = 2 };

enum { FIRST_IR_WITH_OPSETS = 3, NEWEST_OPSET = 27 };

/* Protocol Buffers have no signature, so the outermost fields must look like a ModelProto's. */
bool nw_onnx_recognizes(nw_job *job, nw_bytes file) {
    nw_pb_message message = {job, file, 0};
    bool has_version = false;
    nw_pb_field field;
    nw_pb_status status;
    while ((status = nw_pb_probe(&message, &field)) == NW_PB_FIELD) {
        bool numeric = field.number == MODEL_IR_VERSION || field.number == MODEL_VERSION;
        if (field.wire != (numeric ? NW_PB_VARINT : NW_PB_BYTES))
            return false;
        has_version |= field.number == MODEL_IR_VERSION;
        if (has_version && field.number == MODEL_GRAPH)
            return true;
    }
    /* It may be cut short before its graph. But a SavedModel starts in the same way. */
    return has_version && status != NW_PB_MALFORMED && !nw_is_lookalike(file);
}

/* The last field of this number. An absent one reads as empty. */
static nw_pb_field find_field(nw_pb_message message, int number) {
    nw_pb_field found = {.wire = NW_PB_BYTES,
                         .content = {message.job, {(const uint8_t *)"", 0}, 0}};
    for (nw_pb_field field; nw_pb_next(&message, &field);)
        if (field.number == number)
            found = field;
    return found;
}

static const char *find_string(nw_pb_message message, int number) {
    nw_pb_field field = find_field(message, number);
    return nw_pb_string(&field);
}

static int64_t find_integer(nw_pb_message message, int number) {
    nw_pb_field field = find_field(message, number);
    return field.number ? nw_pb_integer(&field) : 0;
}

static nw_pb_message find_message(nw_pb_message message, int number) {
    nw_pb_field field = find_field(message, number);
    return nw_pb_nested(&field);
}

static const char *find_domain(nw_pb_message message, int number) {
    const char *domain = find_string(message, number);
    return strcmp(domain, "ai.onnx") == 0 ? "" : domain;
}

void nw_onnx_decode_numbers(nw_job *job, nw_onnx_attribute *attribute, nw_pb_field field) {
    bool is_whole = attribute->type == NW_ONNX_INT || attribute->type == NW_ONNX_INTS;
    bool is_real = attribute->type == NW_ONNX_FLOAT || attribute->type == NW_ONNX_FLOATS;
    uint64_t bits;
    while (is_whole && nw_pb_next_number(&field, NW_PB_VARINT, &bits))
        NW_PUSH(job, attribute->integers, (int64_t)bits);
    while (is_real && nw_pb_next_number(&field, NW_PB_FIXED32, &bits)) {
        float number;
        memcpy(&number, &(uint32_t){(uint32_t)bits}, sizeof number);
        NW_PUSH(job, attribute->floats, number);
    }
}

/* Graphs nest as deeply as their messages may. */
static nw_onnx_graph decode_graph(nw_pb_message message, nw_onnx_model *model);

static nw_onnx_attribute decode_attribute(nw_pb_message message, nw_onnx_model *model) {
    /* The oldest files leave an attribute's type to be told from the field that holds its value. */
    static const int types[] = {
        [ATTRIBUTE_F] = NW_ONNX_FLOAT,       [ATTRIBUTE_I] = NW_ONNX_INT,
        [ATTRIBUTE_S] = NW_ONNX_STRING,      [ATTRIBUTE_T] = NW_ONNX_TENSOR,
        [ATTRIBUTE_FLOATS] = NW_ONNX_FLOATS, [ATTRIBUTE_INTS] = NW_ONNX_INTS,
        [ATTRIBUTE_G] = NW_ONNX_GRAPH,       [ATTRIBUTE_STRINGS] = NW_ONNX_STRINGS};
    nw_onnx_attribute attribute = {.name = find_string(message, ATTRIBUTE_NAME),
                                   .type = find_integer(message, ATTRIBUTE_TYPE),
                                   .reference = find_string(message, ATTRIBUTE_REFERENCE)};
    nw_pb_message rest = message;
    for (nw_pb_field field; nw_pb_next(&rest, &field);) {
        int type = field.number < NW_COUNT_OF(types) ? types[field.number] : 0;
        if (attribute.type == 0)
            attribute.type = type;
        if (type != attribute.type)
            continue;
        if (type == NW_ONNX_STRINGS)
            NW_PUSH(message.job, attribute.strings, nw_pb_string(&field));
        nw_onnx_decode_numbers(message.job, &attribute, field);
    }
    /* Some writers leave out a zero. */
    if (attribute.type == NW_ONNX_INT && attribute.integers.count == 0)
        NW_PUSH(message.job, attribute.integers, 0);
    if (attribute.type == NW_ONNX_FLOAT && attribute.floats.count == 0)
        NW_PUSH(message.job, attribute.floats, 0);
    if (attribute.type == NW_ONNX_GRAPH) {
        nw_onnx_graph graph = decode_graph(find_message(message, ATTRIBUTE_G), model);
        attribute.graph = nw_duplicate(message.job, &graph, sizeof graph);
    }
    attribute.content =
        find_field(message, attribute.type == NW_ONNX_TENSOR ? ATTRIBUTE_T : ATTRIBUTE_S);
    if (attribute.type == NW_ONNX_TENSOR)
        NW_PUSH(message.job, model->tensors, nw_pb_nested(&attribute.content));
    return attribute;
}

static nw_onnx_node decode_node(nw_pb_message message, nw_onnx_model *model) {
    nw_job *job = message.job;
    nw_onnx_node node = {.name = find_string(message, NODE_NAME),
                         .op_type = find_string(message, NODE_OP_TYPE),
                         .domain = find_domain(message, NODE_DOMAIN),
                         .overload = find_string(message, NODE_OVERLOAD)};
    int position = model->node_count++;
    for (nw_pb_field field; nw_pb_next(&message, &field);) {
        if (field.number == NODE_INPUT)
            NW_PUSH(job, node.inputs, nw_pb_string(&field));
        else if (field.number == NODE_OUTPUT)
            NW_PUSH(job, node.outputs, nw_pb_string(&field));
        else if (field.number == NODE_ATTRIBUTE)
            NW_PUSH(job, node.attributes, decode_attribute(nw_pb_nested(&field), model));
    }
    NW_FOR_EACH (output, node.outputs)
        if (!*node.name && **output)
            node.name = nw_format(job, "%s:%s", node.op_type, *output);
    node.origin = nw_origin_new(job, node.name, node.op_type, position);
    NW_FOR_EACH (attribute, node.attributes)
        if (attribute->graph)
            nw_onnx_add_captures(job, attribute->graph, &node.captures);
    return node;
}

static nw_onnx_port decode_port(nw_pb_message message) {
    return (nw_onnx_port){find_string(message, PORT_NAME), find_message(message, PORT_TYPE)};
}

static nw_onnx_graph decode_graph(nw_pb_message message, nw_onnx_model *model) {
    nw_job *job = message.job;
    nw_onnx_graph graph = {0};
    for (nw_pb_field field; nw_pb_next(&message, &field);) {
        switch (field.number) {
        case GRAPH_NODE: NW_PUSH(job, graph.nodes, decode_node(nw_pb_nested(&field), model)); break;
        case GRAPH_INITIALIZER:
            NW_PUSH(job, graph.initializers, nw_pb_nested(&field));
            NW_PUSH(job, model->tensors, nw_pb_nested(&field));
            break;
        case GRAPH_INPUT: NW_PUSH(job, graph.inputs, decode_port(nw_pb_nested(&field))); break;
        case GRAPH_OUTPUT: NW_PUSH(job, graph.outputs, decode_port(nw_pb_nested(&field))); break;
        case GRAPH_SPARSE:
            nw_fail(job, "sparse weights are not supported; save them as dense ones");
        default: break;
        }
    }
    return graph;
}

static nw_onnx_opsets decode_opsets(nw_pb_message message, int number) {
    nw_job *job = message.job;
    nw_onnx_opsets opsets = {0};
    for (nw_pb_field field; nw_pb_next(&message, &field);) {
        if (field.number != number)
            continue;
        const char *domain = find_domain(nw_pb_nested(&field), OPSET_DOMAIN);
        int64_t version = find_integer(nw_pb_nested(&field), OPSET_VERSION);
        if (!*domain && (version < 0 || version > NEWEST_OPSET))
            nw_fail(job, "opset %lld is not supported; export the model for opset %d or lower",
                    (long long)version, NEWEST_OPSET);
        NW_PUSH(job, opsets, (nw_onnx_opset){domain, nw_narrow(job, version)});
    }
    return opsets;
}

int nw_onnx_version(nw_onnx_opsets opsets, const char *domain) {
    int version = 0;
    NW_FOR_EACH (opset, opsets)
        if (strcmp(opset->domain, domain) == 0)
            version = opset->version;
    return version;
}

static nw_onnx_function decode_function(nw_pb_message message, nw_onnx_model *model) {
    nw_job *job = message.job;
    nw_onnx_function function = {.opsets = decode_opsets(message, FUNCTION_OPSET)};
    nw_onnx_graph *body = &function.body;
    for (nw_pb_field field; nw_pb_next(&message, &field);) {
        if (field.number == FUNCTION_INPUT)
            NW_PUSH(job, body->inputs, (nw_onnx_port){.name = nw_pb_string(&field)});
        else if (field.number == FUNCTION_OUTPUT)
            NW_PUSH(job, body->outputs, (nw_onnx_port){.name = nw_pb_string(&field)});
        else if (field.number == FUNCTION_NODE)
            NW_PUSH(job, body->nodes, decode_node(nw_pb_nested(&field), model));
        else if (field.number == FUNCTION_ATTRIBUTE)
            NW_PUSH(job, function.attributes, (nw_onnx_attribute){.name = nw_pb_string(&field)});
        else if (field.number == FUNCTION_DEFAULT)
            NW_PUSH(job, function.attributes, decode_attribute(nw_pb_nested(&field), model));
    }
    nw_names captures = {0};
    NW_FOR_EACH (attribute, function.attributes)
        if (attribute->graph)
            nw_onnx_add_captures(job, attribute->graph, &captures);
    if (captures.count > 0)
        nw_fail(job, "a function's default graph reads %s from outside; export the model again",
                nw_quote_all(job, captures));
    return function;
}

static const char *function_key(nw_job *job, const char *domain, const char *name,
                                const char *overload) {
    return nw_format(job, "%zu %zu %s%s%s", strlen(domain), strlen(name), domain, name, overload);
}

static void add_function(nw_pb_message message, nw_onnx_model *model) {
    nw_job *job = message.job;
    const char *name = find_string(message, FUNCTION_NAME);
    const char *key = function_key(job, find_domain(message, FUNCTION_DOMAIN), name,
                                   find_string(message, FUNCTION_OVERLOAD));
    void **slot = nw_table_slot(job, &model->functions, key, strlen(key));
    if (*slot)
        nw_fail(job, "function %s is defined twice; export the model again", nw_quote(job, name));
    nw_onnx_function function = decode_function(message, model);
    *slot = nw_duplicate(job, &function, sizeof function);
}

const nw_onnx_function *nw_onnx_find_function(nw_job *job, const nw_onnx_model *model,
                                              const nw_onnx_node *node) {
    const char *key = function_key(job, node->domain, node->op_type, node->overload);
    return nw_table_get(&model->functions, key, strlen(key));
}

nw_onnx_model nw_onnx_decode(nw_job *job, nw_bytes file) {
    nw_pb_message message = {job, file, 0};
    bool has_opsets = find_field(message, MODEL_OPSET).number != 0;
    if (!find_field(message, MODEL_GRAPH).number ||
        (!has_opsets && find_integer(message, MODEL_IR_VERSION) >= FIRST_IR_WITH_OPSETS))
        nw_fail(job,
                "the file is cut short, or lacks its graph or opset; download or export it again");
    nw_onnx_model model = {.opsets = decode_opsets(message, MODEL_OPSET)};
    if (!has_opsets)
        NW_PUSH(job, model.opsets, (nw_onnx_opset){"", 1});
    model.graph = decode_graph(find_message(message, MODEL_GRAPH), &model);
    for (nw_pb_field field; nw_pb_next(&message, &field);)
        if (field.number == MODEL_FUNCTION)
            add_function(nw_pb_nested(&field), &model);
    return model;
}

nw_names nw_onnx_output_names(nw_job *job, const nw_onnx_graph *graph) {
    nw_names names = {0};
    NW_FOR_EACH (output, graph->outputs)
        NW_PUSH(job, names, output->name);
    return names;
}

int64_t nw_onnx_decode_port(const nw_onnx_port *port, nw_declared *declared) {
    nw_pb_message tensor = find_message(port->type, TYPE_TENSOR);
    nw_pb_message shape = find_message(tensor, TENSOR_SHAPE);
    bool has_rank = find_field(tensor, TENSOR_SHAPE).number != 0;
    *declared = (nw_declared){.name = port->name, .shape.rank = has_rank ? 0 : NW_OPEN};
    for (nw_pb_field field; nw_pb_next(&shape, &field);)
        if (field.number == SHAPE_DIM)
            nw_declare_axis(shape.job, declared, find_integer(nw_pb_nested(&field), DIM_VALUE),
                            find_string(nw_pb_nested(&field), DIM_PARAM));
    return find_integer(tensor, TENSOR_ELEMENT);
}

nw_onnx_attribute *nw_onnx_find_attribute(nw_onnx_attributes attributes, const char *name) {
    NW_FOR_EACH (attribute, attributes)
        if (strcmp(attribute->name, name) == 0)
            return attribute;
    return NULL;
}
