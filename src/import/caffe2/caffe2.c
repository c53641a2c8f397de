/* Runs through an init_net and a predict_net as through one program, in which a blob's name stands
 * for what was last written to it. */
#include "import/caffe2/caffe2.h"

#include "import/caffe2/net.h"
#include "import/caffe2/operator.h"
#include "import/inputs.h"
#include "import/lookalike.h"
#include "import/missing.h"
#include "import/names.h"
#include "import/outputs.h"
#include "import/source.h"

#include <string.h>

typedef struct step step;

/* What a blob holds from one write to the next. */
typedef struct {
    const char *name;
    step *writer; /* NULL for an input. */
    nw_value *value;
    bool read, leads; /* By the predict_net: at all, and as an operator's first input. */
    bool needed;
} content;

typedef NW_LIST(content *) contents;

struct step {
    const nw_caffe2_net *net;
    nw_onnx_node *node;
    const nw_onnx_operator *definition; /* NULL unless the step is needed. */
    contents inputs, outputs;
};

typedef struct {
    nw_job *job;
    nw_import_options *options;
    nw_caffe2_net init, predict;
    NW_LIST(step *) steps;
    nw_table blobs;
    nw_names names;
    contents external; /* What the predict_net reads before it writes it. */
} importer;

static content *find(const importer *im, const char *name) {
    return nw_table_get(&im->blobs, name, strlen(name));
}

static content *write_blob(importer *im, const char *name, step *writer) {
    void **slot = nw_table_slot(im->job, &im->blobs, name, strlen(name));
    if (!*slot)
        NW_PUSH(im->job, im->names, name);
    return *slot = nw_duplicate(im->job, &(content){name, .writer = writer}, sizeof(content));
}

static void locate(nw_job *job, const step *at) {
    job->file = at->net->path;
    job->node = nw_format(job, "operator %s (%s)", nw_quote(job, at->node->name),
                          nw_printable(job, at->node->op_type));
}

static content *read_blob(importer *im, const step *reader, const char *name) {
    content *found = find(im, name);
    if (reader->net == &im->init) {
        if (found)
            return found;
        locate(im->job, reader);
        nw_fail(im->job, "nothing fills the blob %s; name the model's init_net with --params",
                nw_quote(im->job, name));
    }
    found = found ? found : write_blob(im, name, NULL);
    if (!found->read && (!found->writer || found->writer->net == &im->init))
        NW_PUSH(im->job, im->external, found);
    found->read = true;
    found->leads |= reader->inputs.count == 0;
    return found;
}

static void add_steps(importer *im, const nw_caffe2_net *net) {
    NW_FOR_EACH (node, net->nodes) {
        step *added = nw_duplicate(im->job, &(step){net, .node = node}, sizeof(step));
        NW_FOR_EACH (name, node->inputs)
            NW_PUSH(im->job, added->inputs, read_blob(im, added, *name));
        NW_FOR_EACH (name, node->outputs)
            NW_PUSH(im->job, added->outputs, write_blob(im, *name, added));
        NW_PUSH(im->job, im->steps, added);
    }
}

/* Such a net reads nothing but what it has made. */
static bool is_init_net(nw_job *job, const nw_caffe2_net *net) {
    nw_table written = {0};
    NW_FOR_EACH (node, net->nodes) {
        NW_FOR_EACH (name, node->inputs)
            if (!nw_table_get(&written, *name, strlen(*name)))
                return false;
        NW_FOR_EACH (name, node->outputs)
            *nw_table_slot(job, &written, *name, strlen(*name)) = node;
    }
    return true;
}

/* Beside predict_net.pb lies init_net.pb, and so for any name with "predict" in it. */
static const char *default_init_path(nw_job *job, const char *path) {
    const char *name = nw_os_name_of(path), *word = strstr(name, "predict");
    if (word)
        return nw_format(job, "%.*sinit%s", (int)(word - path), path, word + strlen("predict"));
    return nw_format(job, "%.*sinit_net.pb", (int)(name - path), path);
}

static void read_init_net(importer *im) {
    nw_job *job = im->job;
    const char *path = im->options->params_path;
    if (!path) {
        path = default_init_path(job, im->predict.path);
        if (!nw_has_companion(job, im->predict.path, path))
            nw_fail(job, "its weights are not in %s; name its init_net with --params",
                    nw_quote(job, path));
    }
    nw_bytes file = nw_open_source(job, path);
    if (!nw_caffe2_recognizes(job, file))
        nw_refuse_lookalike(job, file, NW_WANTS_MODEL);
    im->init = nw_caffe2_decode(job, path, file);
    if (im->init.nodes.count > 0 && !nw_caffe2_recognizes(job, file))
        nw_fail(job, "this is not a Caffe2 net; name the model's init_net with --params");
    add_steps(im, &im->init);
    job->file = im->predict.path;
}

/* Caffe2's exporters fill each input with a single zero, so that its blob exists. */
static bool is_placeholder(const content *blob) {
    const nw_onnx_node *fill = blob->writer->node;
    const nw_onnx_attribute *shape = nw_onnx_find_attribute(fill->attributes, "shape");
    const nw_onnx_attribute *values = nw_onnx_find_attribute(fill->attributes, "values");
    bool single = shape && shape->integers.count > 0;
    for (int axis = 0; single && axis < shape->integers.count; axis++)
        single = shape->integers.items[axis] == 1;
    bool zero = values ? values->floats.count == 1 && values->floats.items[0] == 0
                       : !nw_onnx_find_attribute(fill->attributes, "value");
    return blob->leads && single && zero;
}

static bool is_given(const nw_import_options *options, const char *name) {
    bool given = false;
    NW_FOR_EACH (fixed, options->shapes)
        given |= strcmp(fixed->input, name) == 0;
    NW_FOR_EACH (constant, options->constants)
        given |= strcmp(constant->input, name) == 0;
    NW_FOR_EACH (feed, options->feeds)
        given |= feed->input && strcmp(feed->input, name) == 0;
    return given;
}

static void offer_input(const importer *im, content *blob, contents *inputs) {
    if (!blob || blob->needed ||
        (blob->writer && !is_placeholder(blob) && !is_given(im->options, blob->name)))
        return;
    blob->needed = true;
    NW_PUSH(im->job, *inputs, blob);
}

/* Nothing in the files tells inputs from weights. Those that the net lists come first. */
static contents choose_inputs(const importer *im) {
    contents inputs = {0};
    nw_table external = {0};
    NW_FOR_EACH (blob, im->external)
        *nw_table_slot(im->job, &external, (*blob)->name, strlen((*blob)->name)) = *blob;
    NW_FOR_EACH (name, im->predict.inputs)
        offer_input(im, nw_table_get(&external, *name, strlen(*name)), &inputs);
    NW_FOR_EACH (blob, im->external)
        offer_input(im, *blob, &inputs);
    if (inputs.count == 0 && im->external.count > 0) /* It was saved with a sample in it. */
        NW_PUSH(im->job, inputs, im->external.items[0]);
    NW_FOR_EACH (input, inputs)
        (*input)->writer = NULL;
    return inputs;
}

/* Those that the net lists, or else the results that nothing reads. */
static nw_names own_outputs(const importer *im) {
    if (im->predict.outputs.count > 0)
        return im->predict.outputs;
    nw_names unread = {0};
    NW_FOR_EACH (at, im->steps) {
        const content *result = (*at)->outputs.count > 0 ? (*at)->outputs.items[0] : NULL;
        if ((*at)->net == &im->predict && result && !result->read &&
            find(im, result->name) == result)
            NW_PUSH(im->job, unread, result->name);
    }
    return unread;
}

static void find_operators(const importer *im, nw_names outputs) {
    nw_job *job = im->job;
    NW_FOR_EACH (name, outputs) {
        if (!find(im, *name))
            nw_fail(job, "nothing writes the output %s; choose the outputs with --output",
                    nw_quote(job, *name));
        find(im, *name)->needed = true;
    }
    NW_LIST(step *) lacking = {0};
    for (int i = im->steps.count - 1; i >= 0; i--) {
        step *at = im->steps.items[i];
        bool needed = false;
        NW_FOR_EACH (output, at->outputs)
            needed |= (*output)->needed && (*output)->writer;
        if (!needed)
            continue;
        NW_FOR_EACH (input, at->inputs)
            (*input)->needed = true;
        at->definition = nw_caffe2_find_operator(at->node);
        if (!at->definition)
            NW_PUSH(job, lacking, at);
    }
    nw_missing missing = {0};
    for (int i = lacking.count - 1; i >= 0; i--)
        nw_note_missing(job, &missing, lacking.items[i]->node->op_type,
                        lacking.items[i]->node->name);
    nw_refuse_missing(job, &missing);
}

/* Weights that are left without a value would pass for inputs of unknown shapes. */
static void check_weights(const importer *im) {
    NW_FOR_EACH (at, im->steps) {
        const char *type = (*at)->node->op_type;
        bool has_weights = strncmp(type, "Conv", 4) == 0 || strncmp(type, "FC", 2) == 0;
        for (int i = 1; has_weights && (*at)->definition && i < (*at)->inputs.count; i++) {
            const content *blob = (*at)->inputs.items[i];
            if (!blob->writer && !is_given(im->options, blob->name))
                nw_fail(im->job,
                        "%s does not fill the weights %s; name the model's own init_net with "
                        "--params",
                        nw_quote(im->job, im->init.path), nw_quote(im->job, blob->name));
        }
    }
}

static void add_inputs(const importer *im, nw_graph *graph, contents inputs) {
    nw_declared_list declared = {0};
    NW_FOR_EACH (input, inputs)
        NW_PUSH(im->job, declared, (nw_declared){(*input)->name, NW_F32, .shape.rank = NW_OPEN});
    nw_value **values = nw_add_declared_inputs(graph, declared, im->options);
    for (int i = 0; i < inputs.count; i++)
        inputs.items[i]->value = values[i];
}

static void build_step(nw_graph *graph, const step *at, int position) {
    nw_job *job = graph->job;
    locate(job, at);
    graph->origin = nw_origin_new(job, at->node->name, at->node->op_type, position);
    nw_onnx_call call =
        nw_onnx_call_new(graph, NW_NEW(job, nw_onnx_storage), at->node, at->definition);
    for (int i = 0; i < at->inputs.count; i++)
        call.in[i] = at->inputs.items[i]->value;
    nw_caffe2_build(&call);
    for (int i = 0; i < at->outputs.count; i++) {
        content *output = at->outputs.items[i];
        if (!output->needed || !output->writer)
            continue;
        if (!call.out[i])
            nw_fail(job, "its output %d, %s, is not supported; choose the outputs with --output", i,
                    nw_quote(job, output->name));
        output->value = call.out[i];
    }
}

void nw_caffe2_import(nw_graph *graph, nw_bytes file, nw_import_options *options) {
    nw_job *job = graph->job;
    importer im = {job, options, .predict = nw_caffe2_decode(job, options->path, file)};
    if (is_init_net(job, &im.predict))
        nw_fail(job, "this is a Caffe2 init_net, which holds only weights; name the predict_net, "
                     "and this file with --params");
    read_init_net(&im);
    add_steps(&im, &im.predict);
    contents inputs = choose_inputs(&im);
    nw_names outputs = nw_chosen_outputs(job, options, own_outputs(&im), im.names);
    find_operators(&im, outputs);
    check_weights(&im);

    add_inputs(&im, graph, inputs);
    for (int i = 0; i < im.steps.count; i++)
        if (im.steps.items[i]->definition)
            build_step(graph, im.steps.items[i], i);
    job->node = NULL;
    NW_FOR_EACH (name, outputs)
        nw_graph_add_output(graph, *name, find(&im, *name)->value);
}
