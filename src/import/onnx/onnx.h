/* The ONNX importer. */
#ifndef NW_IMPORT_ONNX_ONNX_H
#define NW_IMPORT_ONNX_ONNX_H

#include "base/os.h"
#include "import/catalog.h"
#include "import/import.h"

/* True of a model that is cut short too, so that the error can say so. */
bool nw_onnx_recognizes(nw_job *job, nw_bytes file);

void nw_onnx_import(nw_graph *graph, nw_bytes file, nw_import_options *options);
void nw_onnx_list(nw_job *job, nw_catalog *catalog);

#endif
