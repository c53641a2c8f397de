/* The weights in a caffemodel, found by the names of their layers. */
#ifndef NW_IMPORT_CAFFE_WEIGHTS_H
#define NW_IMPORT_CAFFE_WEIGHTS_H

#include "import/caffe/net.h"

/* Its file is opened when a layer first asks for weights. */
typedef struct {
    const nw_caffe_net *net;
    const nw_import_options *options;
    const char *path;   /* Printable. NULL until it is open. */
    nw_table by_layer;  /* Lists of BlobProto messages. */
    nw_table by_shared; /* Single ones, by the name under which layers share them. */
} nw_caffe_store;

bool nw_caffe_recognizes_weights(nw_job *job, nw_bytes file);

/* Does nothing if it is open. */
void nw_caffe_open_store(nw_caffe_store *store);

/* The layer's weights of this index, which must have this shape. */
nw_tensor nw_caffe_stored(nw_caffe_store *store, const nw_caffe_layer *layer, int index,
                          nw_shape shape);

/* Fails if the file has more for the layer than it took. */
void nw_caffe_check_all_taken(const nw_caffe_store *store, const nw_caffe_layer *layer, int taken);

/* Whether a caffemodel is named, or lies beside the model. */
bool nw_caffe_has_store(nw_job *job, const nw_import_options *options);

#endif
