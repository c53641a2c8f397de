/* Follows a model's names from its outputs back, and builds the nodes that they need. */
#include "import/onnx/onnx.h"

#include "import/missing.h"
#include "import/names.h"
#include "import/onnx/operator.h"
#include "import/onnx/qdq/qdq.h"

#include <string.h>

typedef enum { UNSEEN, WAITING, ORDERED } progress;

typedef struct {
    nw_onnx_node *source;
    const nw_onnx_operator *definition;
    progress progress;
    int inputs_seen;
} node_state;

typedef NW_LIST(node_state *) node_list;

/* What a name stands for: an input, an initializer or a node's output. */
typedef struct {
    nw_value *value;
    const nw_pb_message *initializer;
    node_state *producer;
    bool needed;
} symbol;

typedef struct {
    nw_job *job;
    nw_graph *graph;
    nw_onnx_model model;
    nw_onnx_storage storage;
    nw_table symbols;
    nw_names names; /* Of all symbols. */
    node_state *nodes;
} importer;

static void locate(nw_job *job, const nw_onnx_node *node) {
    job->node =
        nw_format(job, "node %s (%s)", nw_quote(job, node->name), nw_printable(job, node->op_type));
}

static symbol *find(const importer *im, const char *name) {
    return nw_table_get(&im->symbols, name, strlen(name));
}

static void define(importer *im, const char *name, symbol meaning) {
    if (find(im, name))
        nw_fail(im->job, "tensor %s is defined twice; export the model again",
                nw_quote(im->job, name));
    *nw_table_slot(im->job, &im->symbols, name, strlen(name)) =
        nw_duplicate(im->job, &meaning, sizeof meaning);
    NW_PUSH(im->job, im->names, name);
}

static void define_all(importer *im) {
    const nw_onnx_graph *source = &im->model.graph;
    im->nodes = NW_NEW_ARRAY(im->job, node_state, source->nodes.count);
    for (int i = 0; i < source->nodes.count; i++) {
        im->nodes[i].source = &source->nodes.items[i];
        NW_FOR_EACH (name, source->nodes.items[i].outputs)
            if (**name)
                define(im, *name, (symbol){.producer = &im->nodes[i]});
    }
    NW_FOR_EACH (initializer, source->initializers)
        define(im, nw_onnx_tensor_name(*initializer), (symbol){.initializer = initializer});
    NW_FOR_EACH (input, source->inputs) {
        const symbol *known = find(im, input->name);
        if (!known || !known->initializer)
            define(im, input->name, (symbol){0});
    }
}

/* `reader` is NULL for an output of the model. */
static symbol *need(const importer *im, const char *name, const nw_onnx_node *reader) {
    symbol *found = find(im, name);
    if (!found) {
        if (reader)
            locate(im->job, reader);
        nw_fail(im->job, "nothing defines tensor %s; export the model again",
                nw_quote(im->job, name));
    }
    found->needed = true;
    return found;
}

/* Appends a node after all that it needs. Models are too deep for recursion. */
static void order_from(const importer *im, node_state *root, node_list *order) {
    node_list path = {0};
    if (root && root->progress == UNSEEN)
        NW_PUSH(im->job, path, root);
    while (path.count > 0) {
        node_state *node = path.items[path.count - 1];
        node->progress = WAITING;
        if (node->inputs_seen == node->source->inputs.count) {
            node->progress = ORDERED;
            NW_PUSH(im->job, *order, node);
            path.count--;
            continue;
        }
        const char *name = node->source->inputs.items[node->inputs_seen++];
        node_state *producer = *name ? need(im, name, node->source)->producer : NULL;
        if (producer && producer->progress == WAITING) {
            locate(im->job, producer->source);
            nw_fail(im->job, "it depends on its own output; export a model without cycles");
        }
        if (producer && producer->progress == UNSEEN)
            NW_PUSH(im->job, path, producer);
    }
}

/* The nodes that the outputs need, in the order of the file wherever that is a valid one. */
static node_list needed_nodes(const importer *im, nw_names outputs) {
    node_list reached = {0}, in_file_order = {0}, order = {0};
    NW_FOR_EACH (name, outputs)
        order_from(im, need(im, *name, NULL)->producer, &reached);
    for (int i = 0; i < im->model.graph.nodes.count; i++)
        if (im->nodes[i].progress == ORDERED) {
            im->nodes[i] = (node_state){.source = im->nodes[i].source};
            NW_PUSH(im->job, in_file_order, &im->nodes[i]);
        }
    NW_FOR_EACH (node, in_file_order)
        order_from(im, *node, &order);
    return order;
}

/* Fails with every unsupported operator at once. */
static void find_operators(nw_job *job, node_list nodes) {
    nw_missing missing = {0};
    NW_FOR_EACH (node, nodes) {
        const nw_onnx_node *source = (*node)->source;
        const char *name =
            nw_format(job, "%s%s%s", source->domain, *source->domain ? "." : "", source->op_type);
        (*node)->definition = nw_onnx_find_operator(name);
        if (!(*node)->definition)
            nw_note_missing(job, &missing, name, source->name);
    }
    nw_refuse_missing(job, &missing);
}

static void add_inputs(importer *im, nw_import_options *options) {
    nw_job *job = im->job;
    nw_declared_list inputs = {0};
    NW_FOR_EACH (port, im->model.graph.inputs) {
        if (find(im, port->name)->initializer)
            continue;
        job->node = nw_format(job, "input %s", nw_quote(job, port->name));
        nw_declared declared;
        int64_t code = nw_onnx_decode_port(port, &declared);
        if (code == 0)
            nw_fail(job,
                    "it is not declared as a tensor; export the model with tensors for inputs");
        declared.dtype = nw_onnx_dtype(job, code);
        declared.may_be_quantized = nw_dtypes[declared.dtype].kind != NW_REAL;
        NW_PUSH(job, inputs, declared);
    }
    job->node = NULL;
    nw_value **values = nw_add_declared_inputs(im->graph, inputs, options);
    for (int i = 0; i < inputs.count; i++)
        find(im, inputs.items[i].name)->value = values[i];
}

static void add_initializers(importer *im) {
    NW_FOR_EACH (name, im->names) {
        symbol *found = find(im, *name);
        if (!found->initializer || !found->needed)
            continue;
        im->job->node = nw_format(im->job, "tensor %s", nw_quote(im->job, *name));
        nw_tensor tensor = nw_onnx_read_tensor(*found->initializer, &im->storage);
        found->value = nw_constant(im->graph, tensor.type, tensor.data);
    }
}

static void add_node(importer *im, const node_state *node) {
    nw_onnx_node *source = node->source;
    locate(im->job, source);
    im->graph->origin = nw_origin_new(im->job, source->name, (int)(node - im->nodes));
    nw_onnx_call call = nw_onnx_call_new(im->graph, source, node->definition);
    call.opset = im->model.opset;
    call.storage = &im->storage;
    for (int i = 0; i < source->inputs.count; i++)
        if (*source->inputs.items[i])
            call.in[i] = find(im, source->inputs.items[i])->value;
    nw_onnx_build(&call);
    for (int i = 0; i < source->outputs.count; i++) {
        const char *name = source->outputs.items[i];
        symbol *output = *name ? find(im, name) : NULL;
        if (!output || !output->needed)
            continue;
        if (!call.out[i])
            nw_fail(im->job, "its output %d, %s, is not supported; export the model without it", i,
                    nw_quote(im->job, name));
        output->value = call.out[i];
    }
}

static void check_outputs(const importer *im) {
    NW_FOR_EACH (port, im->model.graph.outputs) {
        const symbol *output = find(im, port->name);
        if (!output || !output->value)
            continue;
        nw_declared declared;
        if (!nw_onnx_find_dtype(nw_onnx_decode_port(port, &declared), &declared.dtype))
            declared.dtype = output->value->type.dtype;
        nw_check_declared_output(im->job, &declared, &output->value->type);
    }
}

void nw_onnx_import(nw_graph *graph, nw_bytes file, nw_import_options *options) {
    nw_job *job = graph->job;
    importer im = {job, graph, nw_onnx_decode(job, file), .storage.owner = options->path};
    define_all(&im);
    nw_names outputs = {0};
    NW_FOR_EACH (port, im.model.graph.outputs)
        NW_PUSH(job, outputs, port->name);
    outputs = nw_chosen_outputs(job, options, outputs, im.names);
    node_list nodes = needed_nodes(&im, outputs);
    find_operators(job, nodes);

    add_inputs(&im, options);
    add_initializers(&im);
    NW_FOR_EACH (node, nodes)
        add_node(&im, *node);
    job->node = NULL;
    NW_FOR_EACH (name, outputs)
        nw_graph_add_output(graph, *name, find(&im, *name)->value);
    check_outputs(&im);
    nw_onnx_find_integer_ops(graph);
    nw_quantize_late_feeds(graph, options);
}
