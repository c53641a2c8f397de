/* Caffe models: a prototxt, with its weights in a caffemodel. */
#ifndef NW_IMPORT_CAFFE_CAFFE_H
#define NW_IMPORT_CAFFE_CAFFE_H

#include "base/os.h"
#include "import/catalog.h"
#include "import/import.h"

/* Either of the two files. Importing a caffemodel says how to name them. */
bool nw_caffe_recognizes(nw_job *job, nw_bytes file);
void nw_caffe_import(nw_graph *graph, nw_bytes file, nw_import_options *options);
void nw_caffe_list(nw_job *job, nw_catalog *catalog);

#endif
