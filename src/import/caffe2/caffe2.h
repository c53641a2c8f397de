/* The Caffe2 importer. */
#ifndef NW_IMPORT_CAFFE2_CAFFE2_H
#define NW_IMPORT_CAFFE2_CAFFE2_H

#include "base/os.h"
#include "import/catalog.h"
#include "import/import.h"

/* True of a predict_net and of an init_net, even if it is cut short after its first operator. */
bool nw_caffe2_recognizes(nw_job *job, nw_bytes file);

void nw_caffe2_import(nw_graph *graph, nw_bytes file, nw_import_options *options);
void nw_caffe2_list(nw_job *job, nw_catalog *catalog);

#endif
