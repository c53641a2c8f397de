#include "import/caffe2/net.h"

#include "base/table.h"
#include "import/caffe2/caffe2.h"

/* The fields of caffe2.proto. Those left out say where and how to run, not what to compute. */
enum { NET_NAME = 1, NET_OPERATOR = 2, NET_INPUT = 7, NET_OUTPUT = 8 };
enum { OP_INPUT = 1, OP_OUTPUT, OP_NAME, OP_TYPE, OP_ARGUMENT };
enum { ARG_NAME = 1, ARG_FLOAT, ARG_INT, ARG_STRING, ARG_FLOATS, ARG_INTS };

/* An old caffemodel has its layers in the same field, but with a number where arguments belong. */
static bool is_operator(nw_pb_message message) {
    bool has_type = false;
    nw_pb_field field;
    nw_pb_status status;
    while ((status = nw_pb_probe(&message, &field)) == NW_PB_FIELD) {
        if (field.number <= OP_ARGUMENT && field.wire != NW_PB_BYTES)
            return false;
        has_type |= field.number == OP_TYPE;
    }
    return has_type && status == NW_PB_END;
}

bool nw_caffe2_recognizes(nw_job *job, nw_bytes file) {
    nw_pb_message message = {job, file, 0};
    for (nw_pb_field field; nw_pb_probe(&message, &field) == NW_PB_FIELD;) {
        if (field.wire != NW_PB_BYTES || field.number > NET_OPERATOR)
            return false;
        if (field.number == NET_OPERATOR)
            return is_operator(field.content);
    }
    return false;
}

/* Nothing but the field that is set tells an argument's type. */
static nw_onnx_attribute decode_argument(nw_pb_message message) {
    static const nw_onnx_attribute_type types[] = {[ARG_FLOAT] = NW_ONNX_FLOAT,
                                                   [ARG_INT] = NW_ONNX_INT,
                                                   [ARG_STRING] = NW_ONNX_STRING,
                                                   [ARG_FLOATS] = NW_ONNX_FLOATS,
                                                   [ARG_INTS] = NW_ONNX_INTS};
    nw_job *job = message.job;
    nw_onnx_attribute argument = {.name = "", .type = NW_ONNX_INTS};
    int set = 0;
    for (nw_pb_field field; nw_pb_next(&message, &field);) {
        if (field.number == ARG_NAME) {
            argument.name = nw_pb_string(&field);
            continue;
        }
        bool single = field.number == ARG_FLOAT || field.number == ARG_INT;
        if ((set && (set != field.number || single)) || (single && field.wire == NW_PB_BYTES))
            nw_fail(job, "an argument has several values; download or export the file again");
        set = field.number;
        argument.type = set < NW_COUNT_OF(types) ? types[set] : 0;
        argument.content = field;
        nw_onnx_decode_numbers(job, &argument, field);
    }
    return argument;
}

/* Caffe2 lets an argument be repeated word for word. */
static bool is_repeat(nw_job *job, nw_table *seen, nw_bytes argument) {
    void **slot = nw_table_slot(job, seen, argument.data, argument.size);
    bool repeat = *slot != NULL;
    *slot = seen;
    return repeat;
}

static nw_onnx_node decode_operator(nw_pb_message message) {
    nw_job *job = message.job;
    nw_onnx_node node = {.name = "", .op_type = "", .domain = ""};
    nw_table arguments = {0};
    for (nw_pb_field field; nw_pb_next(&message, &field);) {
        if (field.number == OP_INPUT || field.number == OP_OUTPUT) {
            nw_names *blobs = field.number == OP_INPUT ? &node.inputs : &node.outputs;
            const char *name = nw_pb_string(&field);
            if (!*name)
                nw_fail(job, "a blob has no name; download or export the file again");
            NW_PUSH(job, *blobs, name);
        } else if (field.number == OP_NAME || field.number == OP_TYPE) {
            *(field.number == OP_NAME ? &node.name : &node.op_type) = nw_pb_string(&field);
        } else if (field.number == OP_ARGUMENT &&
                   !is_repeat(job, &arguments, nw_pb_bytes(&field))) {
            NW_PUSH(job, node.attributes, decode_argument(nw_pb_nested(&field)));
        }
    }
    if (!*node.name)
        node.name = nw_format(job, "%s:%s", node.op_type,
                              node.outputs.count > 0 ? node.outputs.items[0] : "");
    return node;
}

nw_caffe2_net nw_caffe2_decode(nw_job *job, const char *path, nw_bytes file) {
    nw_caffe2_net net = {.path = path};
    nw_pb_message message = {job, file, 0};
    for (nw_pb_field field; nw_pb_next(&message, &field);) {
        if (field.number == NET_OPERATOR)
            NW_PUSH(job, net.nodes, decode_operator(nw_pb_nested(&field)));
        else if (field.number == NET_INPUT)
            NW_PUSH(job, net.inputs, nw_pb_string(&field));
        else if (field.number == NET_OUTPUT)
            NW_PUSH(job, net.outputs, nw_pb_string(&field));
    }
    return net;
}
