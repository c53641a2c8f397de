/* An ONNX file, decoded but not yet understood. Tensors stay encoded until something needs them. */
#ifndef NW_IMPORT_ONNX_MODEL_H
#define NW_IMPORT_ONNX_MODEL_H

#include "base/table.h"
#include "format/protobuf.h"
#include "import/declared.h"
#include "import/operands.h"

typedef NW_LIST(float) nw_floats;

/* AttributeProto.AttributeType, as far as operators read it. */
typedef enum {
    NW_ONNX_FLOAT = 1,
    NW_ONNX_INT = 2,
    NW_ONNX_STRING = 3,
    NW_ONNX_TENSOR = 4,
    NW_ONNX_GRAPH = 5,
    NW_ONNX_FLOATS = 6,
    NW_ONNX_INTS = 7,
    NW_ONNX_STRINGS = 8
} nw_onnx_attribute_type;

typedef struct nw_onnx_graph nw_onnx_graph;
typedef struct nw_onnx_scope nw_onnx_scope;

typedef struct {
    const char *name;
    int64_t type;
    nw_integers integers; /* A single number is a list of one. */
    nw_floats floats;
    nw_pb_field content; /* A string or a tensor. */
    nw_names strings;
    const nw_onnx_graph *graph;
    const char *reference; /* In a function: the attribute that it stands for, or "". */

    /* Set in the copy that is made when its node is built. */
    const nw_onnx_scope *scope; /* Whose names its graph sees. */
    bool understood;
} nw_onnx_attribute;

typedef NW_LIST(nw_onnx_attribute) nw_onnx_attributes;

typedef struct {
    const char *name; /* Made up if the file gives none. */
    const char *op_type;
    const char *domain; /* "" is the default one. */
    const char *overload;
    nw_names inputs, outputs; /* "" where one is left out. */
    nw_names captures;        /* What its graphs read from outside themselves. */
    nw_onnx_attributes attributes;
    nw_origin *origin;
} nw_onnx_node;

typedef struct {
    const char *name;
    nw_pb_message type;
} nw_onnx_port;

struct nw_onnx_graph {
    NW_LIST(nw_onnx_node) nodes;
    NW_LIST(nw_pb_message) initializers;
    NW_LIST(nw_onnx_port) inputs, outputs;
};

typedef struct {
    const char *domain;
    int version;
} nw_onnx_opset;

typedef NW_LIST(nw_onnx_opset) nw_onnx_opsets;

typedef struct {
    nw_onnx_graph body;
    nw_onnx_opsets opsets;
    nw_onnx_attributes attributes; /* With their defaults. One without has the type zero. */
} nw_onnx_function;

typedef struct {
    nw_onnx_graph graph;
    nw_onnx_opsets opsets;
    nw_table functions;

    /* Of the whole file, with its inner graphs and its functions. */
    int node_count;
    NW_LIST(nw_pb_message) tensors;
} nw_onnx_model;

nw_onnx_model nw_onnx_decode(nw_job *job, nw_bytes file);

/* Zero if the domain is not among them. */
int nw_onnx_version(nw_onnx_opsets opsets, const char *domain);

/* The model's own function that a node calls, or NULL. */
const nw_onnx_function *nw_onnx_find_function(nw_job *job, const nw_onnx_model *model,
                                              const nw_onnx_node *node);

/* NULL if it is absent. This does not mark it as understood. */
nw_onnx_attribute *nw_onnx_find_attribute(nw_onnx_attributes attributes, const char *name);

/* Adds the numbers of a field, if the attribute's type is one of numbers. */
void nw_onnx_decode_numbers(nw_job *job, nw_onnx_attribute *attribute, nw_pb_field field);

nw_names nw_onnx_output_names(nw_job *job, const nw_onnx_graph *graph);

/* The name and shape of a port. Returns its element type's code, or zero if it is no tensor. */
int64_t nw_onnx_decode_port(const nw_onnx_port *port, nw_declared *declared);

#endif
