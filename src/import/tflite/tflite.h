/* The importer of TensorFlow Lite, and of Circle, which is Samsung ONE's extension of it. */
#ifndef NW_IMPORT_TFLITE_TFLITE_H
#define NW_IMPORT_TFLITE_TFLITE_H

#include "base/os.h"
#include "import/catalog.h"
#include "import/import.h"

bool nw_tflite_recognizes(nw_job *job, nw_bytes file);
bool nw_circle_recognizes(nw_job *job, nw_bytes file);

/* The path of the model in an nnpackage folder. Any other path comes back as it is. */
const char *nw_nnpackage_model(nw_job *job, const char *given);

void nw_tflite_import(nw_graph *graph, nw_bytes file, nw_import_options *options);
void nw_tflite_list(nw_job *job, nw_catalog *catalog);

#endif
