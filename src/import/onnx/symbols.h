/* The names of one graph, and the order in which its nodes are built. */
#ifndef NW_IMPORT_ONNX_SYMBOLS_H
#define NW_IMPORT_ONNX_SYMBOLS_H

#include "import/onnx/operator.h"

/* What a name stands for: an input, an initializer or a node's output. */
typedef struct {
    nw_onnx_item item;
    const nw_pb_message *initializer;
    const nw_onnx_node *producer;
    bool needed;
} nw_onnx_symbol;

typedef struct nw_onnx_symbols {
    nw_job *job;
    const nw_onnx_graph *source;
    const struct nw_onnx_symbols *outer; /* Those that it sees beyond its own, or NULL. */
    nw_table table;
    nw_names names;
} nw_onnx_symbols;

typedef NW_LIST(const nw_onnx_node *) nw_onnx_nodes;

/* Defines every name of the graph. None has an item yet. */
nw_onnx_symbols nw_onnx_symbols_of(nw_job *job, const nw_onnx_graph *source,
                                   const nw_onnx_symbols *outer);

/* Its own or an outer one. NULL if there is none. */
nw_onnx_symbol *nw_onnx_find_symbol(const nw_onnx_symbols *symbols, const char *name);

/* The nodes that the outputs need, in the order of the file wherever that is a valid one. Marks the
 * symbols that they read. */
nw_onnx_nodes nw_onnx_needed_nodes(const nw_onnx_symbols *symbols, nw_names outputs);

/* Makes messages name the node, and after it the place that they name now. */
void nw_onnx_locate(nw_job *job, const nw_onnx_node *node);

#endif
