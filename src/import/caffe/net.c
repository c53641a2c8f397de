#include "import/caffe/net.h"

#include "import/names.h"

#include <string.h>

enum { TRAIN, TEST };
enum { LEGACY_RANK = 4 };

static const char *const phases[] = {[TRAIN] = "TRAIN", [TEST] = "TEST", NULL};

/* What the rules of the layers are held against. The phase is always TEST. */
typedef struct {
    int level;
    nw_names stages;
} net_state;

void nw_caffe_locate(nw_job *job, const nw_caffe_layer *layer) {
    job->node =
        nw_format(job, "layer %s (%s)", nw_quote(job, layer->name), nw_printable(job, layer->type));
}

static nw_names strings(nw_prototxt *message, const char *name) {
    nw_prototxt_list fields = nw_prototxt_all(message, name, NW_PROTOTXT_STRING);
    nw_names names = {0};
    NW_FOR_EACH (field, fields)
        NW_PUSH(message->job, names, (*field)->text);
    return names;
}

static bool meets(const net_state *state, nw_prototxt *rule) {
    bool met = nw_prototxt_enum(rule, "phase", phases, TEST) == TEST;
    met &= state->level >= nw_prototxt_int(rule, "min_level", state->level);
    met &= state->level <= nw_prototxt_int(rule, "max_level", state->level);
    nw_names wanted = strings(rule, "stage"), unwanted = strings(rule, "not_stage");
    NW_FOR_EACH (stage, wanted)
        met &= nw_names_find(state->stages, *stage) >= 0;
    NW_FOR_EACH (stage, unwanted)
        met &= nw_names_find(state->stages, *stage) < 0;
    nw_prototxt_refuse_unread(rule);
    return met;
}

static bool is_included(const net_state *state, nw_prototxt *layer) {
    nw_prototxt_list include = nw_prototxt_all(layer, "include", NW_PROTOTXT_MESSAGE);
    nw_prototxt_list exclude = nw_prototxt_all(layer, "exclude", NW_PROTOTXT_MESSAGE);
    if (include.count > 0 && exclude.count > 0)
        nw_prototxt_fail(exclude.items[0], "is given beside 'include'; keep one of the two");
    nw_prototxt_list rules = include.count > 0 ? include : exclude;
    bool met = false;
    NW_FOR_EACH (rule, rules)
        met |= meets(state, *rule);
    return met == (include.count > 0);
}

nw_caffe_blob *nw_caffe_find_blob(const nw_caffe_net *net, const char *name) {
    return nw_table_get(&net->latest, name, strlen(name));
}

static nw_caffe_blob *write_blob(nw_caffe_net *net, const char *name, bool in_place) {
    if (!in_place && nw_caffe_find_blob(net, name))
        nw_fail(net->job, "blob %s is written twice, and not in place; rename one of the two",
                nw_quote(net->job, name));
    nw_caffe_blob *blob = NW_NEW(net->job, nw_caffe_blob);
    blob->name = name;
    NW_PUSH(net->job, net->blobs, blob);
    *nw_table_slot(net->job, &net->latest, name, strlen(name)) = blob;
    return blob;
}

/* With no sizes, even the rank is open. */
static void add_input(nw_caffe_net *net, const char *name, nw_prototxt_list sizes) {
    nw_declared declared = {name, NW_F32, .shape.rank = sizes.count > 0 ? 0 : NW_OPEN};
    NW_FOR_EACH (size, sizes)
        nw_declare_axis(net->job, &declared, nw_prototxt_as_int(*size), NULL);
    NW_PUSH(net->job, net->declared, declared);
    NW_PUSH(net->job, net->inputs, write_blob(net, name, false));
}

static void add_shaped_inputs(nw_caffe_net *net, nw_names names, nw_prototxt_list shapes) {
    if (shapes.count > 1 && shapes.count != names.count)
        nw_prototxt_fail(shapes.items[0], "is repeated, but not once for each input");
    for (int i = 0; i < names.count; i++) {
        nw_prototxt_list sizes = {0};
        if (shapes.count > 0)
            sizes = nw_prototxt_all(shapes.items[i % shapes.count], "dim", NW_PROTOTXT_WORD);
        add_input(net, names.items[i], sizes);
    }
}

/* The old ways to declare them, outside the layers. */
static void add_net_inputs(nw_caffe_net *net, nw_prototxt *root) {
    nw_names names = strings(root, "input");
    nw_prototxt_list shapes = nw_prototxt_all(root, "input_shape", NW_PROTOTXT_MESSAGE);
    nw_prototxt_list sizes = nw_prototxt_all(root, "input_dim", NW_PROTOTXT_WORD);
    if (sizes.count == 0) {
        add_shaped_inputs(net, names, shapes);
        return;
    }
    if (shapes.count > 0 || sizes.count != LEGACY_RANK * names.count)
        nw_prototxt_fail(sizes.items[0], "must come four times for each 'input', and with no "
                                         "'input_shape' beside it");
    for (int i = 0; i < names.count; i++, sizes.items += LEGACY_RANK)
        add_input(net, names.items[i], (nw_prototxt_list){sizes.items, LEGACY_RANK});
}

/* V1 has a list of names and one of modes, where later versions have a message for each. */
static void read_sharing(nw_job *job, nw_caffe_layer *layer) {
    static const char *const modes[] = {"STRICT", "PERMISSIVE", NULL};
    nw_prototxt_list specs = nw_prototxt_all(
        layer->source, "param", layer->is_v1 ? NW_PROTOTXT_STRING : NW_PROTOTXT_MESSAGE);
    NW_FOR_EACH (spec, specs) {
        nw_prototxt_ignore(*spec, (const char *[]){"lr_mult", "decay_mult", NULL});
        const char *name = layer->is_v1 ? (*spec)->text : nw_prototxt_string(*spec, "name", "");
        NW_PUSH(job, layer->sharing,
                (nw_caffe_sharing){name, nw_prototxt_enum(*spec, "share_mode", modes, 0)});
    }
}

static void connect(nw_caffe_net *net, nw_caffe_layer *layer) {
    nw_job *job = net->job;
    nw_names bottoms = strings(layer->source, "bottom"), tops = strings(layer->source, "top");
    NW_FOR_EACH (name, bottoms) {
        nw_caffe_blob *blob = nw_caffe_find_blob(net, *name);
        if (!blob)
            nw_fail(job,
                    "no input or earlier layer writes its bottom %s; check the spelling, and the "
                    "order and phases of the layers",
                    nw_quote(job, *name));
        blob->read = true;
        NW_PUSH(job, layer->bottoms, blob);
    }
    for (int i = 0; i < tops.count; i++) {
        bool in_place = i < bottoms.count && strcmp(tops.items[i], bottoms.items[i]) == 0;
        NW_PUSH(job, layer->tops, write_blob(net, tops.items[i], in_place));
    }
}

static nw_caffe_layer identify(nw_prototxt *source, bool is_v1) {
    nw_prototxt *first_version = nw_prototxt_one(source, "layer", NW_PROTOTXT_MESSAGE);
    if (first_version)
        nw_prototxt_fail(first_version, "inside a layer is the syntax of 2013; convert the file "
                                        "with Caffe's upgrade_net_proto_text");
    nw_prototxt *type =
        nw_prototxt_one(source, "type", is_v1 ? NW_PROTOTXT_WORD : NW_PROTOTXT_STRING);
    if (!type)
        nw_prototxt_fail(source, "has no 'type'; add one");
    const char *place = nw_format(source->job, "line %d", source->line);
    return (nw_caffe_layer){nw_prototxt_string(source, "name", place), type->text, is_v1,
                            .source = source};
}

static void add_layer(nw_caffe_net *net, nw_caffe_layer layer) {
    static const char *const for_training[] = {"loss_weight", "propagate_down", "blobs_lr",
                                               "weight_decay", NULL};
    nw_prototxt *source = layer.source;
    nw_prototxt_ignore(source, for_training);
    if (nw_prototxt_enum(source, "phase", phases, TEST) != TEST)
        nw_fail(net->job, "it is set to act as in training; remove its 'phase'");
    if (strcmp(layer.type, "Input") == 0) {
        nw_prototxt *param = nw_prototxt_message(source, "input_param");
        add_shaped_inputs(net, strings(source, "top"),
                          nw_prototxt_all(param, "shape", NW_PROTOTXT_MESSAGE));
        nw_prototxt_refuse_unread(source);
    } else {
        read_sharing(net->job, &layer);
        connect(net, &layer);
        NW_PUSH(net->job, net->layers, layer);
    }
}

nw_caffe_net nw_caffe_read_net(nw_job *job, nw_bytes file) {
    nw_caffe_net net = {.job = job};
    nw_prototxt *root = nw_prototxt_parse(job, file);
    nw_prototxt_list layers = nw_prototxt_all(root, "layer", NW_PROTOTXT_MESSAGE);
    nw_prototxt_list old_layers = nw_prototxt_all(root, "layers", NW_PROTOTXT_MESSAGE);
    bool is_v1 = old_layers.count > 0;
    if (is_v1 && layers.count > 0)
        nw_prototxt_fail(old_layers.items[0], "is the old syntax of 'layer'; use only one of them");
    if (!is_v1 && layers.count == 0)
        nw_fail(job, "this is not a model that nnweld reads, but text with no Caffe layers; name "
                     "the network's prototxt, which is often called deploy.prototxt");

    nw_prototxt *given = nw_prototxt_message(root, "state");
    net_state state = {nw_prototxt_int(given, "level", 0), strings(given, "stage")};
    nw_prototxt_enum(given, "phase", phases, TEST); /* Caffe overrides it too. */
    add_net_inputs(&net, root);
    /* Each layer's fields are checked when it is built. */
    nw_prototxt outside = *root;
    outside.fields = (nw_prototxt_list){0};
    NW_FOR_EACH (field, root->fields)
        if (strcmp((*field)->name, is_v1 ? "layers" : "layer") != 0)
            NW_PUSH(job, outside.fields, *field);
    nw_prototxt_ignore(&outside, (const char *[]){"name", "force_backward", "debug_info", NULL});
    nw_prototxt_refuse_unread(&outside);

    layers = is_v1 ? old_layers : layers;
    NW_FOR_EACH (source, layers) {
        nw_caffe_layer layer = identify(*source, is_v1);
        nw_caffe_locate(job, &layer);
        if (is_included(&state, *source))
            add_layer(&net, layer);
        job->node = NULL;
    }
    return net;
}
