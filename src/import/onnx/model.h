/* An ONNX file, decoded but not yet understood. Tensors stay encoded until something needs them. */
#ifndef NW_IMPORT_ONNX_MODEL_H
#define NW_IMPORT_ONNX_MODEL_H

#include "format/protobuf.h"
#include "import/operands.h"
#include "import/ports.h"

typedef NW_LIST(float) nw_floats;

/* AttributeProto.AttributeType, as far as operators read it. */
typedef enum {
    NW_ONNX_FLOAT = 1,
    NW_ONNX_INT = 2,
    NW_ONNX_STRING = 3,
    NW_ONNX_TENSOR = 4,
    NW_ONNX_FLOATS = 6,
    NW_ONNX_INTS = 7
} nw_onnx_attribute_type;

typedef struct {
    const char *name;
    int64_t type;
    nw_integers integers; /* A single number is a list of one. */
    nw_floats floats;
    nw_pb_field content; /* A string or a tensor. */
    bool understood;
} nw_onnx_attribute;

typedef struct {
    const char *name; /* Made up if the file gives none. */
    const char *op_type;
    const char *domain;       /* "" is the default one. */
    nw_names inputs, outputs; /* "" where one is left out. */
    NW_LIST(nw_onnx_attribute) attributes;
} nw_onnx_node;

typedef struct {
    const char *name;
    nw_pb_message type;
} nw_onnx_port;

typedef struct {
    NW_LIST(nw_onnx_node) nodes;
    NW_LIST(nw_pb_message) initializers;
    NW_LIST(nw_onnx_port) inputs, outputs;
} nw_onnx_graph;

typedef struct {
    int opset; /* Of the default domain. */
    nw_onnx_graph graph;
} nw_onnx_model;

nw_onnx_model nw_onnx_decode(nw_job *job, nw_bytes file);

/* The name and shape of a port. Returns its element type's code, or zero if it is no tensor. */
int64_t nw_onnx_decode_port(const nw_onnx_port *port, nw_declared *declared);

#endif
