#include "import/onnx/scope.h"

#include "base/limits.h"
#include "import/missing.h"
#include "import/names.h"
#include "import/onnx/custom.h"

#include <string.h>

static const char *operator_name(nw_job *job, const nw_onnx_node *node) {
    return nw_format(job, "%s%s%s%s%s", node->domain, *node->domain ? "." : "", node->op_type,
                     *node->overload ? ":" : "", node->overload);
}

/* For the operators that nnweld is not meant to have. */
static const char *cause_of_refusal(const char *name) {
    static const char strings[] = ", which works on strings";
    static const struct {
        const char *start, *cause;
    } causes[] = {{"String", strings},
                  {"RegexFullMatch", strings},
                  {"ai.onnx.ml.CategoryMapper", strings},
                  {"com.microsoft.Tokenizer", strings},
                  {"ai.onnx.preview.training.", ", which is for training"}};
    for (int i = 0; i < NW_COUNT_OF(causes); i++)
        if (strncmp(name, causes[i].start, strlen(causes[i].start)) == 0)
            return causes[i].cause;
    return "";
}

nw_onnx_nodes nw_onnx_plan(const nw_onnx_scope *scope, nw_names outputs) {
    nw_job *job = scope->symbols.job;
    nw_onnx_nodes nodes = nw_onnx_needed_nodes(&scope->symbols, outputs);
    nw_missing missing = {0};
    NW_FOR_EACH (node, nodes) {
        const char *name = operator_name(job, *node);
        if (!nw_onnx_find_operator(name) && !nw_find_custom(scope->importer->operators, name) &&
            !nw_onnx_find_function(job, &scope->importer->model, *node))
            nw_note_missing(job, &missing, nw_format(job, "%s%s", name, cause_of_refusal(name)),
                            (*node)->name);
    }
    nw_refuse_missing(job, &missing);
    return nodes;
}

static nw_onnx_item item_named(const nw_onnx_scope *scope, const char *name) {
    return *name ? nw_onnx_find_symbol(&scope->symbols, name)->item : (nw_onnx_item){0};
}

/* A copy without the inputs and attributes that the caller of a function has left out. */
static nw_onnx_node resolved(const nw_onnx_scope *scope, const nw_onnx_node *source) {
    nw_job *job = scope->symbols.job;
    nw_onnx_node node = *source;
    node.inputs = (nw_names){0};
    node.attributes = (nw_onnx_attributes){0};
    NW_FOR_EACH (name, source->inputs)
        NW_PUSH(job, node.inputs, item_named(scope, *name).kind == NW_ONNX_UNSET ? "" : *name);
    NW_FOR_EACH (own, source->attributes) {
        const nw_onnx_attribute *meant =
            *own->reference ? nw_onnx_find_attribute(scope->arguments, own->reference) : own;
        if (!meant)
            nw_fail(job,
                    "it refers to the attribute %s, which nothing defines; export the model again",
                    nw_quote(job, own->reference));
        nw_onnx_attribute attribute = *meant;
        attribute.name = own->name;
        attribute.scope = meant->scope ? meant->scope : scope;
        if (meant == own || meant->type != 0)
            NW_PUSH(job, node.attributes, attribute);
    }
    return node;
}

static void check_nesting(const nw_onnx_scope *scope) {
    nw_job *job = scope->symbols.job;
    int depth = 0;
    for (const nw_onnx_scope *above = scope->parent; above; above = above->parent, depth++)
        if (above->symbols.source == scope->symbols.source)
            nw_fail(job, "it calls itself; export a model without recursion");
    if (depth > NW_MAX_GRAPH_NESTING)
        nw_fail(job,
                "graphs and functions nest deeper than the limit of %d; export a flatter model",
                NW_MAX_GRAPH_NESTING);
}

/* Inputs that are not given stay unset. Only the named outputs are built. */
static nw_onnx_item *build_inner(const nw_onnx_scope *scope, const nw_onnx_item *inputs,
                                 int input_count, nw_names outputs) {
    nw_job *job = scope->symbols.job;
    check_nesting(scope);
    for (int i = 0; i < input_count; i++) {
        const char *name = scope->symbols.source->inputs.items[i].name;
        *nw_onnx_find_symbol(&scope->symbols, name) = (nw_onnx_symbol){.item = inputs[i]};
    }
    nw_onnx_build_nodes(scope, nw_onnx_plan(scope, outputs));
    nw_onnx_item *results = NW_NEW_ARRAY(job, nw_onnx_item, outputs.count);
    for (int i = 0; i < outputs.count; i++)
        results[i] = item_named(scope, outputs.items[i]);
    return results;
}

nw_onnx_item *nw_onnx_build_graph(nw_onnx_call *call, const nw_onnx_attribute *attribute,
                                  const nw_onnx_item *inputs, int input_count) {
    const nw_onnx_graph *source = attribute->graph;
    nw_onnx_scope scope = *attribute->scope;
    scope.symbols = nw_onnx_symbols_of(call->job, source, &attribute->scope->symbols);
    scope.parent = call->scope;
    int count = source->inputs.count; /* Old files list the initializers after the true inputs. */
    while (count > input_count &&
           nw_onnx_find_symbol(&scope.symbols, source->inputs.items[count - 1].name)->initializer)
        count--;
    NW_ONNX_VALID(call, count == input_count, "its %s has %d inputs, where %d belong",
                  attribute->name, count, input_count);
    nw_onnx_item *outputs =
        build_inner(&scope, inputs, input_count, nw_onnx_output_names(call->job, source));
    /* A region's results are new values, which would pass for the carrier's own type. */
    for (int i = 0; call->graph->region && i < source->outputs.count; i++)
        NW_FOR_EACH (tensor, outputs[i].tensors)
            NW_ONNX_SUPPORTED(call, !nw_onnx_narrow_type(call, *tensor),
                              "a float8 result, or one of under 8 bits,");
    return outputs;
}

static nw_onnx_attributes arguments_of(nw_job *job, const nw_onnx_function *function,
                                       const nw_onnx_node *node) {
    nw_onnx_attributes arguments = {0};
    NW_FOR_EACH (given, node->attributes)
        if (!nw_onnx_find_attribute(function->attributes, given->name))
            nw_fail(job, "its function has no attribute %s; export the model again",
                    nw_quote(job, given->name));
    NW_FOR_EACH (declared, function->attributes) {
        const nw_onnx_attribute *given = nw_onnx_find_attribute(node->attributes, declared->name);
        NW_PUSH(job, arguments, given ? *given : *declared);
    }
    return arguments;
}

static bool is_needed(const nw_onnx_scope *scope, const char *output) {
    return *output && nw_onnx_find_symbol(&scope->symbols, output)->needed;
}

static nw_onnx_item *call_function(const nw_onnx_scope *caller, const nw_onnx_node *node,
                                   const nw_onnx_function *function) {
    nw_job *job = caller->symbols.job;
    const nw_onnx_graph *body = &function->body;
    if (node->inputs.count > body->inputs.count || node->outputs.count > body->outputs.count)
        nw_fail(job, "it has more inputs or outputs than its function; export the model again");
    nw_onnx_scope scope = {caller->importer, nw_onnx_symbols_of(job, body, NULL), caller, function,
                           arguments_of(job, function, node)};
    nw_onnx_item *inputs = NW_NEW_ARRAY(job, nw_onnx_item, node->inputs.count);
    for (int i = 0; i < node->inputs.count; i++)
        inputs[i] = item_named(caller, node->inputs.items[i]);
    nw_names outputs = {0};
    for (int i = 0; i < node->outputs.count; i++)
        if (is_needed(caller, node->outputs.items[i]))
            NW_PUSH(job, outputs, body->outputs.items[i].name);

    const nw_onnx_item *built = build_inner(&scope, inputs, node->inputs.count, outputs);
    nw_onnx_item *results = NW_NEW_ARRAY(job, nw_onnx_item, node->outputs.count);
    for (int i = 0; i < node->outputs.count; i++)
        if (is_needed(caller, node->outputs.items[i]))
            results[i] = *built++;
    return results;
}

static nw_onnx_item *call_operator(const nw_onnx_scope *scope, nw_onnx_node *node) {
    nw_onnx_importer *importer = scope->importer;
    nw_job *job = scope->symbols.job;
    const char *name = operator_name(job, node);
    const nw_custom_operator *custom = nw_find_custom(importer->operators, name);
    nw_onnx_call call = nw_onnx_call_new(importer->graph, &importer->storage, node,
                                         custom ? &nw_onnx_custom : nw_onnx_find_operator(name));
    call.custom = custom;
    call.opset = scope->function ? nw_onnx_version(scope->function->opsets, node->domain) : 0;
    if (call.opset == 0)
        call.opset = nw_onnx_version(importer->model.opsets, node->domain);
    call.scope = scope;
    for (int i = 0; i < call.input_count; i++) {
        nw_onnx_item item = call.items[i] = item_named(scope, node->inputs.items[i]);
        if (item.kind == NW_ONNX_ONE)
            call.in[i] = item.tensors.items[0];
        else if (item.kind != NW_ONNX_UNSET && call.definition->variant != NW_ONNX_ON_ITEMS)
            nw_onnx_tensor_of(job, &item, nw_format(job, "its input %d", i));
    }
    nw_onnx_build(&call);
    for (int i = 0; i < call.output_count; i++)
        if (call.out[i])
            call.results[i] = nw_onnx_one(job, call.out[i]);
    return call.results;
}

static void add_node(const nw_onnx_scope *scope, const nw_onnx_node *source) {
    nw_job *job = scope->symbols.job;
    nw_onnx_node node = resolved(scope, source);
    const nw_onnx_function *function = nw_onnx_find_function(job, &scope->importer->model, &node);
    const nw_onnx_item *results =
        function ? call_function(scope, &node, function) : call_operator(scope, &node);
    for (int i = 0; i < node.outputs.count; i++) {
        const char *name = node.outputs.items[i];
        if (!is_needed(scope, name))
            continue;
        if (results[i].kind == NW_ONNX_UNSET)
            nw_fail(job, "its output %d, %s, is not supported; export the model without it", i,
                    nw_quote(job, name));
        nw_onnx_find_symbol(&scope->symbols, name)->item = results[i];
    }
}

void nw_onnx_build_nodes(const nw_onnx_scope *scope, nw_onnx_nodes nodes) {
    nw_graph *graph = scope->importer->graph;
    nw_job *job = graph->job;
    const char *place = job->node;
    nw_origin *origin = graph->origin;
    nw_spend(job, NW_COST_NODES,
             1 + (uint64_t)nw_max(scope->symbols.names.count, scope->symbols.source->nodes.count));
    NW_FOR_EACH (name, scope->symbols.names) {
        nw_onnx_symbol *symbol = nw_onnx_find_symbol(&scope->symbols, *name);
        if (!symbol->initializer || !symbol->needed)
            continue;
        job->node = nw_format(job, "tensor %s", nw_quote(job, *name));
        symbol->item = nw_onnx_one(
            job, nw_onnx_read_constant(graph, *symbol->initializer, &scope->importer->storage));
    }
    NW_FOR_EACH (node, nodes) {
        job->node = place;
        nw_onnx_locate(job, *node);
        graph->origin = (*node)->origin;
        add_node(scope, *node);
    }
    job->node = place;
    graph->origin = origin;
}
