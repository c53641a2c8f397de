/* Caffe2's NetDef, decoded but not yet understood. ONNX grew out of this format, so its operators
 * and their arguments fit ONNX's nodes and attributes. */
#ifndef NW_IMPORT_CAFFE2_NET_H
#define NW_IMPORT_CAFFE2_NET_H

#include "import/onnx/model.h"

typedef struct {
    const char *path;
    NW_LIST(nw_onnx_node) nodes;
    nw_names inputs, outputs; /* The external ones. Inputs include the weights. */
} nw_caffe2_net;

nw_caffe2_net nw_caffe2_decode(nw_job *job, const char *path, nw_bytes file);

#endif
