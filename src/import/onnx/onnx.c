/* A model's inputs and outputs, and its graph between them. */
#include "import/onnx/onnx.h"

#include "import/inputs.h"
#include "import/names.h"
#include "import/onnx/qdq/qdq.h"
#include "import/onnx/scope.h"
#include "import/outputs.h"

static void add_inputs(nw_graph *graph, const nw_onnx_symbols *symbols,
                       nw_import_options *options) {
    nw_job *job = graph->job;
    nw_declared_list inputs = {0};
    NW_FOR_EACH (port, symbols->source->inputs) {
        if (nw_onnx_find_symbol(symbols, port->name)->initializer)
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
    nw_value **values = nw_add_declared_inputs(graph, inputs, options);
    for (int i = 0; i < inputs.count; i++)
        nw_onnx_find_symbol(symbols, inputs.items[i].name)->item = nw_onnx_one(job, values[i]);
}

static void add_output(const nw_onnx_scope *scope, const char *name) {
    nw_job *job = scope->symbols.job;
    const char *what = nw_format(job, "output %s", nw_quote(job, name));
    nw_value *value =
        nw_onnx_tensor_of(job, &nw_onnx_find_symbol(&scope->symbols, name)->item, what);
    job->node = what;
    nw_onnx_check_output(job, &scope->importer->storage, value);
    job->node = NULL;
    nw_graph_add_output(scope->importer->graph, name, value);
}

static void check_outputs(const nw_onnx_symbols *symbols) {
    NW_FOR_EACH (port, symbols->source->outputs) {
        const nw_onnx_symbol *output = nw_onnx_find_symbol(symbols, port->name);
        if (!output || output->item.kind != NW_ONNX_ONE)
            continue;
        const nw_type *type = &output->item.tensors.items[0]->type;
        nw_declared declared;
        if (!nw_onnx_find_dtype(nw_onnx_decode_port(port, &declared), &declared.dtype))
            declared.dtype = type->dtype;
        nw_check_declared_output(symbols->job, &declared, type);
    }
}

/* Building may stop before it has met every output and file. */
static void outline_model(nw_onnx_importer *importer, nw_outline *outline) {
    NW_FOR_EACH (port, importer->model.graph.outputs) {
        nw_declared declared;
        if (nw_onnx_find_dtype(nw_onnx_decode_port(port, &declared), &declared.dtype))
            nw_outline_output(outline, &declared);
    }
    NW_FOR_EACH (tensor, importer->model.tensors)
        nw_onnx_open_external_data(*tensor, &importer->storage);
}

void nw_onnx_import(nw_graph *graph, nw_bytes file, nw_import_options *options) {
    nw_job *job = graph->job;
    nw_onnx_importer importer = {graph, nw_onnx_decode(job, file), .storage.owner = options->path,
                                 .operators = options->operators};
    const nw_onnx_graph *source = &importer.model.graph;
    nw_onnx_scope scope = {&importer, .symbols = nw_onnx_symbols_of(job, source, NULL)};
    nw_names outputs =
        nw_chosen_outputs(job, options, nw_onnx_output_names(job, source), scope.symbols.names);
    nw_onnx_nodes nodes = nw_onnx_plan(&scope, outputs);
    if (options->outline)
        outline_model(&importer, options->outline);

    add_inputs(graph, &scope.symbols, options);
    nw_onnx_build_nodes(&scope, nodes);
    NW_FOR_EACH (name, outputs)
        add_output(&scope, *name);
    check_outputs(&scope.symbols);
    nw_onnx_find_integer_ops(graph);
    nw_quantize_late_feeds(graph, options);
}
