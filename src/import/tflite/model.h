/* A TFLite or Circle file, decoded but not yet understood. Every index in it has been checked. */
#ifndef NW_IMPORT_TFLITE_MODEL_H
#define NW_IMPORT_TFLITE_MODEL_H

#include "format/flatbuffer.h"
#include "import/operands.h"

typedef struct {
    const char *name;
    int type_code;       /* The schema's TensorType. */
    const char *refusal; /* What it has that we lack, or NULL. It matters only if it is used. */
    nw_type type;        /* As declared. An int4 is an int8, and a resource an int32. */
    nw_shape signature;  /* The shape with NW_OPEN sizes. The rank is open if it is not stated. */
    bool is_variable;

    /* Only integers are quantized. `quantization` is that of the first channel. */
    nw_quantization quantization;
    NW_LIST(nw_quantization) channels; /* One entry, or one for each place on `channel_axis`. */
    int channel_axis;

    nw_bytes data;
    nw_fb_table sparsity;
} nw_tflite_tensor;

/* NULL where an optional one is left out. */
typedef NW_LIST(const nw_tflite_tensor *) nw_tflite_tensors;

typedef struct {
    const char *name;
    bool is_number;
    bool is_read; /* In the copy that an operator gets. */
    double number;
    nw_integers integers;
    const char *text;
} nw_tflite_option;

typedef NW_LIST(nw_tflite_option) nw_tflite_options;

typedef struct {
    const char *name;    /* That of its first output, since the format names no nodes. */
    const char *op_type; /* "CONV_2D", or the name of a custom operator. */
    int position;        /* Among the nodes of all subgraphs. */
    nw_tflite_tensors inputs, outputs, intermediates;
    nw_tflite_options options; /* The fields that are present. */
    bool has_option_table;
    bool is_custom; /* Rather than a builtin. */
    nw_bytes custom_options;
    const struct nw_custom_operator *custom; /* Where the user defines its operator. */
} nw_tflite_node;

typedef struct {
    NW_LIST(nw_tflite_tensor) tensors;
    nw_tflite_tensors inputs, outputs;
    NW_LIST(nw_tflite_node) nodes; /* In the order in which they run. */
} nw_tflite_subgraph;

typedef struct {
    NW_LIST(nw_tflite_subgraph) subgraphs; /* The first is the model. */
} nw_tflite_model;

nw_tflite_model nw_tflite_decode(nw_job *job, nw_bytes file);

#endif
