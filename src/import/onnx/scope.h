/* Building the nodes of a graph: the model's own, a branch, a loop's body or a function. */
#ifndef NW_IMPORT_ONNX_SCOPE_H
#define NW_IMPORT_ONNX_SCOPE_H

#include "import/onnx/symbols.h"

/* What the scopes of one model share. */
typedef struct {
    nw_graph *graph;
    nw_onnx_model model;
    nw_onnx_storage storage;
    const nw_custom_operator *operators;
} nw_onnx_importer;

/* A graph while it is being built, which an inner one may be many times. */
struct nw_onnx_scope {
    nw_onnx_importer *importer;
    nw_onnx_symbols symbols;
    const nw_onnx_scope *parent; /* That of the node for which it is built. */

    /* The function that spells it, if any, and that function's attributes in this call. */
    const nw_onnx_function *function;
    nw_onnx_attributes arguments;
};

/* The nodes that the outputs need. Fails with all their unsupported operators at once. */
nw_onnx_nodes nw_onnx_plan(const nw_onnx_scope *scope, nw_names outputs);

/* The inputs must have their items. */
void nw_onnx_build_nodes(const nw_onnx_scope *scope, nw_onnx_nodes nodes);

/* Builds the graph in an attribute, and returns an item for each output. */
nw_onnx_item *nw_onnx_build_graph(nw_onnx_call *call, const nw_onnx_attribute *attribute,
                                  const nw_onnx_item *inputs, int input_count);

#endif
