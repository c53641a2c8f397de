/* A prototxt as a list of layers, whatever the version of its syntax. */
#ifndef NW_IMPORT_CAFFE_NET_H
#define NW_IMPORT_CAFFE_NET_H

#include "base/table.h"
#include "format/prototxt.h"
#include "import/declared.h"

/* What a layer, or the user, writes. A layer that works in place makes another of the same name. */
typedef struct {
    const char *name;
    bool read, needed;
    nw_value *value;
    nw_value *true_shape; /* Where the size depends on the data. */
} nw_caffe_blob;

typedef NW_LIST(nw_caffe_blob *) nw_caffe_blobs;

typedef struct {
    const char *name; /* Layers that give one name share the weights. Empty for none. */
    bool any_shape;
} nw_caffe_sharing;

typedef struct {
    const char *name, *type;
    bool is_v1; /* The type is then an enumerator, such as INNER_PRODUCT. */
    nw_prototxt *source;
    nw_caffe_blobs bottoms, tops;
    NW_LIST(nw_caffe_sharing) sharing; /* For the first of its weights. */
} nw_caffe_layer;

typedef struct {
    nw_job *job;
    NW_LIST(nw_caffe_layer) layers; /* Those of the test phase, less the ones that are inputs. */
    nw_caffe_blobs blobs;           /* In the order of writing. */
    nw_table latest;                /* The last blob of each name. */
    nw_caffe_blobs inputs;
    nw_declared_list declared; /* One for each input. */
} nw_caffe_net;

nw_caffe_net nw_caffe_read_net(nw_job *job, nw_bytes file);

/* NULL if there is none. */
nw_caffe_blob *nw_caffe_find_blob(const nw_caffe_net *net, const char *name);

/* Makes it the layer that messages name. */
void nw_caffe_locate(nw_job *job, const nw_caffe_layer *layer);

#endif
