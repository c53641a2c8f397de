#include "import/caffe/weights.h"

#include "format/protobuf.h"
#include "import/lookalike.h"
#include "import/names.h"
#include "import/source.h"

#include <string.h>

/* The numbers of fields in caffe.proto. */
enum { NET_V1_LAYERS = 2, NET_LAYERS = 100 };
enum { LAYER_NAME = 1, LAYER_BLOBS = 7 };
enum { V1_V0_LAYER = 1, V1_NAME = 4, V1_TYPE = 5, V1_BLOBS = 6 };
enum { BLOB_NUM = 1, BLOB_WIDTH = 4, BLOB_DATA, BLOB_DIFF, BLOB_SHAPE, BLOB_DOUBLES, BLOB_DIFF_64 };
enum { SHAPE_DIM = 1 };

typedef struct {
    NW_LIST(nw_pb_message) blobs;
    const nw_caffe_layer *taker;
} stored_layer;

/* Caffe2 keeps its operators in the same field, but has a message where V1 has the type. */
static bool is_v1_layer(nw_pb_message layer) {
    for (nw_pb_field field; nw_pb_probe(&layer, &field) == NW_PB_FIELD;)
        if (field.number == V1_TYPE)
            return field.wire == NW_PB_VARINT;
    return false;
}

bool nw_caffe_recognizes_weights(nw_job *job, nw_bytes file) {
    nw_pb_message net = {job, file, 0};
    nw_pb_field field;
    while (nw_pb_probe(&net, &field) == NW_PB_FIELD)
        if (field.wire == NW_PB_BYTES &&
            (field.number == NET_LAYERS ||
             (field.number == NET_V1_LAYERS && is_v1_layer(field.content))))
            return true;
    return false;
}

static stored_layer *stored_for(const nw_caffe_store *store, const nw_caffe_layer *layer) {
    return nw_table_get(&store->by_layer, layer->name, strlen(layer->name));
}

static void index_layer(nw_caffe_store *store, nw_pb_message message, bool is_v1) {
    nw_job *job = message.job;
    stored_layer *layer = NW_NEW(job, stored_layer);
    const char *name = "";
    for (nw_pb_field field; nw_pb_next(&message, &field);)
        if (field.number == (is_v1 ? V1_NAME : LAYER_NAME))
            name = nw_pb_string(&field);
        else if (field.number == (is_v1 ? V1_BLOBS : LAYER_BLOBS))
            NW_PUSH(job, layer->blobs, nw_pb_nested(&field));
        else if (is_v1 && field.number == V1_V0_LAYER)
            nw_fail(job, "it has layers in the syntax of 2013; convert it with Caffe's "
                         "upgrade_net_proto_binary");
    if (layer->blobs.count > 0)
        *nw_table_slot(job, &store->by_layer, name, strlen(name)) = layer;
}

/* Caffe loads every copy into the same memory, so the last one counts. */
static void index_shared(nw_caffe_store *store, const nw_caffe_layer *layer) {
    const stored_layer *stored = stored_for(store, layer);
    for (int i = 0; stored && i < nw_min(stored->blobs.count, layer->sharing.count); i++) {
        const char *name = layer->sharing.items[i].name;
        if (*name)
            *nw_table_slot(store->net->job, &store->by_shared, name, strlen(name)) =
                &stored->blobs.items[i];
    }
}

static const char *path_beside(nw_job *job, const char *model) {
    const char *dot = strrchr(nw_os_name_of(model), '.');
    int stem = dot ? (int)(dot - model) : (int)strlen(model);
    return nw_format(job, "%.*s.caffemodel", stem, model);
}

bool nw_caffe_has_store(nw_job *job, const nw_import_options *options) {
    return options->params_path ||
           nw_has_companion(job, options->path, path_beside(job, options->path));
}

void nw_caffe_open_store(nw_caffe_store *store) {
    if (store->path)
        return;
    nw_job *job = store->net->job;
    const char *outer_file = job->file, *outer_node = job->node;
    const char *path = store->options->params_path;
    path = path ? path : path_beside(job, store->options->path);
    if (!nw_caffe_has_store(job, store->options))
        nw_fail(job, "it has weights, but there is no %s; name the caffemodel with --params",
                nw_quote(job, path));
    nw_pb_message net = {job, nw_open_source(job, path), 0};
    if (!nw_caffe_recognizes_weights(job, net.rest)) {
        nw_refuse_lookalike(job, net.rest, NW_WANTS_MODEL);
        nw_fail(job, "this is not a caffemodel, or it is cut short, or from before 2014; name the "
                     "trained weights with --params");
    }
    for (nw_pb_field field; nw_pb_next(&net, &field);)
        if (field.number == NET_LAYERS || field.number == NET_V1_LAYERS)
            index_layer(store, nw_pb_nested(&field), field.number == NET_V1_LAYERS);
    NW_FOR_EACH (layer, store->net->layers)
        index_shared(store, layer);
    store->path = job->file;
    job->file = outer_file;
    job->node = outer_node;
}

static void append_numbers(nw_text *floats, nw_pb_field field) {
    if (field.number == BLOB_DATA) {
        if (field.wire != NW_PB_FIXED32)
            nw_pb_bytes(&field);
        nw_text_append(floats, field.content.rest.data, field.content.rest.size);
        return;
    }
    for (uint64_t bits; nw_pb_next_number(&field, NW_PB_FIXED64, &bits);) {
        double number;
        memcpy(&number, &bits, sizeof number);
        nw_text_append(floats, &(float){(float)number}, sizeof(float));
    }
}

static nw_shape decode_shape(nw_pb_message message) {
    nw_shape shape = {0};
    for (nw_pb_field field; nw_pb_next(&message, &field);)
        for (uint64_t size;
             field.number == SHAPE_DIM && nw_pb_next_number(&field, NW_PB_VARINT, &size);)
            nw_shape_append(message.job, &shape, (int64_t)size);
    return shape;
}

/* Old files give four sizes in fields of their own, which then count in place of any shape. */
static nw_tensor decode_blob(nw_pb_message message) {
    nw_job *job = message.job;
    nw_shape shape = {0}, legacy = {0};
    int64_t sizes[BLOB_WIDTH] = {0};
    bool is_legacy = false;
    nw_text floats = nw_text_new(job);
    for (nw_pb_field field; nw_pb_next(&message, &field);) {
        is_legacy |= field.number <= BLOB_WIDTH;
        if (field.number <= BLOB_WIDTH)
            sizes[field.number - BLOB_NUM] = nw_pb_integer(&field);
        else if (field.number == BLOB_SHAPE)
            shape = decode_shape(nw_pb_nested(&field));
        else if (field.number == BLOB_DATA || field.number == BLOB_DOUBLES)
            append_numbers(&floats, field);
        else if (field.number != BLOB_DIFF && field.number != BLOB_DIFF_64)
            nw_fail(job,
                    "its weights have a field %d, which only a fork of Caffe writes; save them as "
                    "plain floats",
                    field.number);
    }
    for (int axis = 0; axis < BLOB_WIDTH; axis++)
        nw_shape_append(job, &legacy, sizes[axis]);
    return nw_tensor_from_bytes(job, (nw_type){NW_F32, is_legacy ? legacy : shape},
                                (nw_bytes){(const uint8_t *)floats.chars, floats.size});
}

static const nw_pb_message *find_blob(const nw_caffe_store *store, const nw_caffe_layer *layer,
                                      int index, const char *shared_name) {
    nw_job *job = store->net->job;
    stored_layer *stored = stored_for(store, layer);
    if (stored && stored->taker && stored->taker != layer)
        nw_fail(job, "an earlier layer with weights has the same name; give each its own");
    if (stored)
        stored->taker = layer;
    const nw_pb_message *shared = nw_table_get(&store->by_shared, shared_name, strlen(shared_name));
    if (shared)
        return shared;
    if (!stored)
        nw_fail(job, "%s has no weights for a layer of this name; check the name, and --params",
                store->path);
    if (index >= stored->blobs.count)
        nw_fail(job,
                "it takes more blobs of weights than the %d in %s; check that the two files "
                "belong together",
                stored->blobs.count, store->path);
    return &stored->blobs.items[index];
}

nw_tensor nw_caffe_stored(nw_caffe_store *store, const nw_caffe_layer *layer, int index,
                          nw_shape shape) {
    nw_job *job = store->net->job;
    nw_caffe_open_store(store);
    nw_shape_check(job, &shape);
    nw_caffe_sharing sharing = {.name = ""};
    if (index < layer->sharing.count)
        sharing = layer->sharing.items[index];
    const nw_pb_message *blob = find_blob(store, layer, index, sharing.name);

    const char *outer_file = job->file;
    job->file = store->path;
    nw_tensor tensor = decode_blob(*blob);
    job->file = outer_file;
    nw_shape found = nw_shape_raise(&tensor.type.shape, NW_MAX_RANK);
    nw_shape wanted = nw_shape_raise(&shape, NW_MAX_RANK);
    if (sharing.any_shape ? nw_shape_count(&found) != nw_shape_count(&wanted)
                          : !nw_shape_equal(&found, &wanted))
        nw_fail(job,
                "its blob %d of weights must be %s, but is %s in %s; check the shapes of the "
                "inputs, and that the two files belong together",
                index, nw_shape_text(job, &shape), nw_shape_text(job, &tensor.type.shape),
                store->path);
    tensor.type.shape = shape;
    return tensor;
}

void nw_caffe_check_all_taken(const nw_caffe_store *store, const nw_caffe_layer *layer, int taken) {
    const stored_layer *stored = stored_for(store, layer);
    if (taken > 0 && stored && stored->blobs.count > taken)
        nw_fail(store->net->job,
                "%s has %d blobs of weights for it, but it takes %d; check that the two files "
                "belong together",
                store->path, stored->blobs.count, taken);
}
