/* Builds the layers that the outputs need, in the order of the prototxt. */
#include "import/caffe/caffe.h"

#include "import/caffe/layer.h"
#include "import/inputs.h"
#include "import/missing.h"
#include "import/outputs.h"

#include <string.h>

bool nw_caffe_recognizes(nw_job *job, nw_bytes file) {
    return nw_caffe_recognizes_weights(job, file) || nw_prototxt_recognizes(job, file);
}

static nw_names chosen_outputs(const nw_caffe_net *net, const nw_import_options *options) {
    nw_names unread = {0}, all = {0};
    NW_FOR_EACH (blob, net->blobs) {
        if (!(*blob)->read)
            NW_PUSH(net->job, unread, (*blob)->name);
        if (nw_caffe_find_blob(net, (*blob)->name) == *blob)
            NW_PUSH(net->job, all, (*blob)->name);
    }
    return nw_chosen_outputs(net->job, options, unread, all);
}

static bool is_needed(const nw_caffe_layer *layer) {
    bool needed = false;
    NW_FOR_EACH (top, layer->tops)
        needed |= (*top)->needed;
    return needed;
}

/* Without --output, a layer with no tops counts too: it may be one whose 'top' is misspelled. */
static bool *needed_layers(const nw_caffe_net *net, nw_names outputs, bool whole) {
    bool *needed = NW_NEW_ARRAY(net->job, bool, net->layers.count);
    NW_FOR_EACH (name, outputs)
        nw_caffe_find_blob(net, *name)->needed = true;
    for (int i = net->layers.count - 1; i >= 0; i--) {
        const nw_caffe_layer *layer = &net->layers.items[i];
        bool silences = strcmp(layer->type, layer->is_v1 ? "SILENCE" : "Silence") == 0;
        needed[i] = is_needed(layer) || (whole && layer->tops.count == 0 && !silences);
        NW_FOR_EACH (bottom, layer->bottoms)
            (*bottom)->needed |= needed[i];
    }
    return needed;
}

static bool is_for_training(nw_names types) {
    static const char *const marks[] = {"Data", "DATA", "Loss", "LOSS"};
    NW_FOR_EACH (type, types)
        for (int i = 0; i < NW_COUNT_OF(marks); i++)
            if (strstr(*type, marks[i]))
                return true;
    return false;
}

static void refuse_unsupported(const nw_caffe_net *net, const bool *needed) {
    nw_missing missing = {0};
    for (int i = 0; i < net->layers.count; i++) {
        const nw_caffe_layer *layer = &net->layers.items[i];
        if (needed[i] && !nw_caffe_find_kind(layer))
            nw_note_missing(net->job, &missing, layer->type, layer->name);
    }
    if (is_for_training(missing.operators))
        nw_notice(net->job,
                  "data and loss layers are for training; a prototxt for inference, often "
                  "called deploy.prototxt, has an Input layer and no loss");
    nw_refuse_missing(net->job, &missing);
}

/* Caffe's users resize an input as they like, so --shape may change any size. */
static void add_inputs(nw_graph *graph, const nw_caffe_net *net, nw_import_options *options) {
    NW_FOR_EACH (declared, net->declared)
        NW_FOR_EACH (fixed, options->shapes)
            if (strcmp(fixed->input, declared->name) == 0)
                declared->shape = (nw_shape){.rank = NW_OPEN};
    nw_value **values = nw_add_declared_inputs(graph, net->declared, options);
    for (int i = 0; i < net->inputs.count; i++)
        net->inputs.items[i]->value = values[i];
}

void nw_caffe_import(nw_graph *graph, nw_bytes file, nw_import_options *options) {
    nw_job *job = graph->job;
    if (nw_caffe_recognizes_weights(job, file))
        nw_fail(job, "this is a caffemodel, which holds only the weights; name the network's "
                     "prototxt as the model, and this file with --params");
    nw_caffe_net net = nw_caffe_read_net(job, file);
    nw_names outputs = chosen_outputs(&net, options);
    const bool *needed = needed_layers(&net, outputs, options->outputs.count == 0);
    refuse_unsupported(&net, needed);

    nw_caffe_store store = {.net = &net, .options = options};
    if (options->params_path || (options->outline && nw_caffe_has_store(job, options)))
        nw_caffe_open_store(&store);
    add_inputs(graph, &net, options);
    for (int i = 0; i < net.layers.count; i++) {
        const nw_caffe_layer *layer = &net.layers.items[i];
        if (!needed[i])
            continue;
        nw_caffe_locate(job, layer);
        graph->origin = nw_origin_new(job, layer->name, layer->type, i);
        nw_caffe_build(graph, &store, layer);
    }
    job->node = NULL;
    NW_FOR_EACH (name, outputs) {
        const nw_caffe_blob *blob = nw_caffe_find_blob(&net, *name);
        nw_graph_add_output(graph, *name, blob->value);
        if (blob->true_shape)
            nw_graph_add_output_shape(graph, blob->true_shape);
    }
}
