/* The names that an inner graph reads from outside itself. */
#ifndef NW_IMPORT_ONNX_CAPTURES_H
#define NW_IMPORT_ONNX_CAPTURES_H

#include "import/onnx/model.h"

/* Adds each once. The graph's nodes must have their own captures. */
void nw_onnx_add_captures(nw_job *job, const nw_onnx_graph *graph, nw_names *captures);

#endif
