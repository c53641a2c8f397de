/* Builds a subgraph's nodes into the graph, and follows the variables that they change. */
#ifndef NW_IMPORT_TFLITE_SUBGRAPH_H
#define NW_IMPORT_TFLITE_SUBGRAPH_H

#include "base/table.h"
#include "import/tflite/operator.h"

/* A variable tensor or a resource. When all is built, `value` becomes the next value of `state`. */
typedef struct {
    const char *name;
    const nw_value *handle; /* Of a resource: a constant that stands for it. */
    nw_value *state;        /* As a run finds it. NULL if it does not last from run to run. */
    nw_value *value;        /* At the node that is being built. */
} nw_tflite_variable;

struct nw_tflite_importer {
    nw_job *job;
    nw_graph *graph;
    nw_tflite_model model;

    NW_LIST(nw_tflite_variable *) variables;
    nw_table handles; /* By container and name. */

    /* Both by the address of a tensor. */
    nw_table constants, variable_tensors;
    int depth;
    bool is_resized; /* Some tensor so far has another shape than it declares. */
};

typedef NW_LIST(nw_value *) nw_tflite_values;

/* Fails with every operator that these tensors of the first subgraph need, and that we lack. */
void nw_tflite_check_operators(const nw_tflite_importer *importer, nw_tflite_tensors outputs);

/* Makes state of the variable tensors. */
void nw_tflite_add_variable_tensors(nw_tflite_importer *importer);

/* Builds what `outputs` need, and all that changes a variable. Returns their values. */
nw_tflite_values nw_tflite_build_subgraph(nw_tflite_importer *importer,
                                          const nw_tflite_subgraph *subgraph,
                                          nw_value *const *inputs, nw_tflite_tensors outputs);

/* Fails unless it is one that a node may call. */
const nw_tflite_subgraph *nw_tflite_subgraph_at(const nw_tflite_call *call, int index);

/* Builds a whole subgraph in place of a call to it. Checks the index and the inputs. */
nw_tflite_values nw_tflite_inline(nw_tflite_call *call, int index, nw_value *const *inputs,
                                  int count);

/* The variable tensor that is this input. An operator changes it by setting its `value`. */
nw_tflite_variable *nw_tflite_variable_of(const nw_tflite_call *call, int input);

/* NULL unless the tensor is a variable. */
nw_tflite_variable *nw_tflite_variable_at(nw_tflite_importer *importer,
                                          const nw_tflite_tensor *tensor);

#endif
