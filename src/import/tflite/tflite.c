/* A model's inputs, outputs and state, around its first subgraph. */
#include "import/tflite/tflite.h"

#include "import/inputs.h"
#include "import/names.h"
#include "import/outputs.h"
#include "import/tflite/custom.h"
#include "import/tflite/schema.h"
#include "import/tflite/subgraph.h"

bool nw_tflite_recognizes(nw_job *job, nw_bytes file) {
    (void)job;
    return nw_fb_is(file, "TFL3");
}

bool nw_circle_recognizes(nw_job *job, nw_bytes file) {
    (void)job;
    return nw_fb_is(file, "CIR0");
}

/* By tensor and not by name, since names may repeat. */
static nw_tflite_tensors chosen_outputs(nw_job *job, const nw_tflite_subgraph *subgraph,
                                        const nw_import_options *options) {
    nw_names own = {0}, all = {0};
    NW_FOR_EACH (output, subgraph->outputs)
        NW_PUSH(job, own, (*output)->name);
    NW_FOR_EACH (tensor, subgraph->tensors)
        NW_PUSH(job, all, tensor->name);
    nw_names names = nw_chosen_outputs(job, options, own, all);
    bool keeps_own = options->outputs.count == 0;
    nw_tflite_tensors chosen = {0};
    for (int i = 0; keeps_own && i < subgraph->outputs.count; i++)
        NW_PUSH(job, chosen, subgraph->outputs.items[i]);
    /* Those of --state come last, and may be any tensors. */
    for (int i = keeps_own ? names.count - options->states.count : 0; i < names.count; i++)
        if (!keeps_own || nw_names_find(own, names.items[i]) < 0)
            NW_PUSH(job, chosen, &subgraph->tensors.items[nw_names_find(all, names.items[i])]);
    return chosen;
}

static nw_declared declared_port(nw_job *job, const nw_tflite_tensor *tensor) {
    const char *name = nw_quote(job, tensor->name);
    NW_SUPPORTED(job, !tensor->refusal, "%s, in tensor %s,", tensor->refusal, name);
    NW_SUPPORTED(job,
                 tensor->type_code != NW_TFLITE_RESOURCE && tensor->type_code != NW_TFLITE_INT4,
                 "a resource or an int4 as an input or output, such as %s,", name);
    nw_declared port = {
        .name = tensor->name, .dtype = tensor->type.dtype, .shape = tensor->signature};
    if (tensor->channels.count == 1)
        port.quantization = tensor->quantization;
    return port;
}

static nw_value **add_inputs(nw_graph *graph, nw_tflite_tensors tensors,
                             nw_import_options *options) {
    nw_declared_list inputs = {0};
    NW_FOR_EACH (tensor, tensors) {
        nw_declared input = declared_port(graph->job, *tensor);
        NW_SUPPORTED(graph->job, !(*tensor)->is_variable, "a variable as an input of the model");
        if (input.shape.rank == NW_OPEN) /* Older files spell a scalar so. */
            input.shape.rank = 0;
        NW_PUSH(graph->job, inputs, input);
    }
    return nw_add_declared_inputs(graph, inputs, options);
}

static void add_output(nw_graph *graph, const nw_tflite_tensor *tensor, nw_value *value) {
    nw_declared output = declared_port(graph->job, tensor);
    nw_check_declared_output(graph->job, &output, &value->type);
    nw_graph_add_output(graph, output.name, value);
    graph->outputs.items[graph->outputs.count - 1].quantization = output.quantization;
}

void nw_tflite_import(nw_graph *graph, nw_bytes file, nw_import_options *options) {
    nw_job *job = graph->job;
    nw_tflite_importer importer = {job, graph, .model = nw_tflite_decode(job, file)};
    const nw_tflite_subgraph *subgraph = &importer.model.subgraphs.items[0];
    nw_tflite_tensors outputs = chosen_outputs(job, subgraph, options);
    nw_tflite_find_customs(&importer.model, options->operators);
    nw_tflite_check_operators(&importer, outputs);
    for (int i = 0; options->outline && i < outputs.count; i++) {
        nw_declared output = declared_port(job, outputs.items[i]);
        nw_outline_output(options->outline, &output);
    }

    nw_value **inputs = add_inputs(graph, subgraph->inputs, options);
    nw_tflite_add_variable_tensors(&importer);
    nw_tflite_values results = nw_tflite_build_subgraph(&importer, subgraph, inputs, outputs);
    for (int i = 0; i < outputs.count; i++)
        add_output(graph, outputs.items[i], results.items[i]);
    NW_FOR_EACH (variable, importer.variables)
        if ((*variable)->state && (*variable)->value != (*variable)->state)
            nw_graph_set_next_state(graph, (*variable)->state, (*variable)->value);
}
