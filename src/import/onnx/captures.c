#include "import/onnx/captures.h"

#include "import/onnx/tensor.h"

#include <string.h>

/* Says whether the name is new. */
static bool meet(nw_job *job, nw_table *met, const char *name) {
    void **slot = nw_table_slot(job, met, name, strlen(name));
    bool is_new = !*slot;
    *slot = met;
    return is_new;
}

static void capture(nw_job *job, nw_table *met, nw_names read, nw_names *captures) {
    NW_FOR_EACH (name, read)
        if (**name && meet(job, met, *name))
            NW_PUSH(job, *captures, *name);
}

void nw_onnx_add_captures(nw_job *job, const nw_onnx_graph *graph, nw_names *captures) {
    nw_table met = {0};
    NW_FOR_EACH (input, graph->inputs)
        meet(job, &met, input->name);
    NW_FOR_EACH (initializer, graph->initializers)
        meet(job, &met, nw_onnx_tensor_name(*initializer));
    NW_FOR_EACH (node, graph->nodes)
        NW_FOR_EACH (name, node->outputs)
            meet(job, &met, *name);
    NW_FOR_EACH (node, graph->nodes) {
        capture(job, &met, node->inputs, captures);
        capture(job, &met, node->captures, captures);
    }
    capture(job, &met, nw_onnx_output_names(job, graph), captures);
}
