#include "import/tflite/subgraph.h"

#include "base/limits.h"
#include "import/declared.h"
#include "import/missing.h"
#include "import/names.h"
#include "import/tflite/constant.h"
#include "import/tflite/schema.h"

#include <string.h>

/* Subgraphs are built anew for each call, so a small file could ask for any amount of work. */
/* The values of a subgraph's tensors during one call. */
typedef struct {
    nw_tflite_importer *importer;
    const nw_tflite_subgraph *subgraph;
    nw_value **values;
} frame;

static ptrdiff_t index_of(const nw_tflite_subgraph *subgraph, const nw_tflite_tensor *tensor) {
    return tensor - subgraph->tensors.items;
}

static bool names_subgraph(const nw_tflite_option *option) {
    return strstr(option->name, "subgraph_index") != NULL;
}

/* Whether it may change a variable. */
static bool has_effects(const nw_tflite_node *node) {
    bool found = node->outputs.count == 0;
    NW_FOR_EACH (input, node->inputs)
        found |= *input && (*input)->is_variable;
    NW_FOR_EACH (output, node->outputs)
        found |= (*output)->is_variable;
    NW_FOR_EACH (option, node->options)
        found |= names_subgraph(option);
    return found;
}

/* A flag for each node. */
static bool *needed_nodes(nw_job *job, const nw_tflite_subgraph *subgraph,
                          nw_tflite_tensors outputs) {
    bool *needed = NW_NEW_ARRAY(job, bool, subgraph->nodes.count);
    bool *read = NW_NEW_ARRAY(job, bool, subgraph->tensors.count);
    NW_FOR_EACH (output, outputs)
        read[index_of(subgraph, *output)] = true;
    for (int i = subgraph->nodes.count - 1; i >= 0; i--) {
        const nw_tflite_node *node = &subgraph->nodes.items[i];
        needed[i] = has_effects(node);
        NW_FOR_EACH (output, node->outputs)
            needed[i] |= read[index_of(subgraph, *output)];
        NW_FOR_EACH (input, node->inputs)
            if (needed[i] && *input)
                read[index_of(subgraph, *input)] = true;
    }
    return needed;
}

void nw_tflite_check_operators(const nw_tflite_importer *importer, nw_tflite_tensors outputs) {
    nw_job *job = importer->job;
    int count = importer->model.subgraphs.count;
    bool *reached = NW_NEW_ARRAY(job, bool, count);
    NW_LIST(int) queue = {0};
    NW_PUSH(job, queue, 0);
    nw_missing missing = {0};
    for (int turn = 0; turn < queue.count; turn++) {
        const nw_tflite_subgraph *subgraph = &importer->model.subgraphs.items[queue.items[turn]];
        const bool *needed = needed_nodes(job, subgraph, turn == 0 ? outputs : subgraph->outputs);
        NW_FOR_EACH (node, subgraph->nodes) {
            if (!*needed++)
                continue;
            const char *kind = nw_tflite_is_quantized(node) ? "quantized " : "";
            if (node->is_custom && nw_tflite_builtin_named(node->op_type))
                kind = "custom ";
            if (!nw_tflite_find_operator(node))
                nw_note_missing(job, &missing, nw_format(job, "%s%s", kind, node->op_type),
                                node->name);
            NW_FOR_EACH (option, node->options) {
                int index = names_subgraph(option) ? (int)option->number : 0;
                if (index > 0 && index < count && !reached[index]) {
                    reached[index] = true;
                    NW_PUSH(job, queue, index);
                }
            }
        }
    }
    nw_refuse_missing(job, &missing);
}

static void **slot_of(nw_job *job, nw_table *table, const nw_tflite_tensor *tensor) {
    uintptr_t address = (uintptr_t)tensor;
    return nw_table_slot(job, table, nw_duplicate(job, &address, sizeof address), sizeof address);
}

static void check_usable(nw_job *job, const nw_tflite_tensor *tensor) {
    NW_SUPPORTED(job, !tensor->refusal, "%s, in tensor %s,", tensor->refusal,
                 nw_quote(job, tensor->name));
}

/* As in TensorFlow Lite, only an int8 starts at its zero point. */
static nw_tensor initial_state(nw_job *job, const nw_tflite_tensor *tensor) {
    nw_shape_check(job, &tensor->type.shape);
    size_t bytes = nw_type_bytes(&tensor->type);
    int zero = tensor->type.dtype == NW_I8 ? tensor->quantization.zero_point : 0;
    return (nw_tensor){tensor->type, zero ? memset(nw_allocate(job, 1, bytes), zero, bytes) : NULL};
}

void nw_tflite_add_variable_tensors(nw_tflite_importer *importer) {
    nw_job *job = importer->job;
    NW_FOR_EACH (subgraph, importer->model.subgraphs)
        NW_FOR_EACH (tensor, subgraph->tensors) {
            if (!tensor->is_variable)
                continue;
            /* TensorFlow Lite clears it for each call, while TFLite Micro keeps it. */
            NW_SUPPORTED(job, subgraph == importer->model.subgraphs.items,
                         "a variable tensor in a branch or a loop, such as %s,",
                         nw_quote(job, tensor->name));
            check_usable(job, tensor);
            NW_SUPPORTED(job, tensor->data.size == 0, "a variable with data, such as %s,",
                         nw_quote(job, tensor->name));
            nw_tflite_variable *variable = NW_NEW(job, nw_tflite_variable);
            variable->name = tensor->name;
            variable->value = variable->state =
                nw_graph_add_state(importer->graph, tensor->name, initial_state(job, tensor));
            NW_PUSH(job, importer->variables, variable);
            *slot_of(job, &importer->variable_tensors, tensor) = variable;
        }
}

nw_tflite_variable *nw_tflite_variable_at(nw_tflite_importer *importer,
                                          const nw_tflite_tensor *tensor) {
    return *slot_of(importer->job, &importer->variable_tensors, tensor);
}

nw_tflite_variable *nw_tflite_variable_of(const nw_tflite_call *call, int input) {
    const nw_tflite_tensor *tensor = call->inputs[input];
    NW_VALID(call->job, tensor && tensor->is_variable, "its input %d is not a variable", input);
    return nw_tflite_variable_at(call->importer, tensor);
}

static nw_value *constant_of(nw_tflite_importer *importer, const nw_tflite_tensor *tensor) {
    nw_job *job = importer->job;
    void **slot = slot_of(job, &importer->constants, tensor);
    if (!*slot) {
        const char *reader = job->node;
        job->node = nw_format(job, "tensor %s", nw_quote(job, tensor->name));
        nw_shape_check(job, &tensor->type.shape);
        if (tensor->data.size == 0 && tensor->sparsity.slots == 0 && nw_type_bytes(&tensor->type))
            nw_fail(job, "it is read before anything defines it; export the model again");
        nw_tensor constant = nw_tflite_read_constant(job, tensor);
        *slot = nw_constant(importer->graph, constant.type, constant.data);
        job->node = reader;
    }
    return *slot;
}

static nw_value *value_of(const frame *in, const nw_tflite_tensor *tensor) {
    nw_tflite_importer *importer = in->importer;
    check_usable(importer->job, tensor);
    nw_value *value = in->values[index_of(in->subgraph, tensor)];
    if (value || !tensor->is_variable)
        return value ? value : constant_of(importer, tensor);
    return nw_tflite_variable_at(importer, tensor)->value;
}

/* A misread option would show as another shape than the file declares. So does an edited file,
 * which TensorFlow Lite runs. A converter guesses at what a custom operator gives and at what
 * follows from computed sizes, and once a tensor has another shape, so may all after it. */
static void check_declared_shapes(const nw_tflite_call *call) {
    nw_job *job = call->job;
    bool is_guess = call->node->is_custom;
    for (int i = 0; i < call->input_count; i++) {
        const nw_tflite_tensor *input = call->inputs[i];
        if (!input || input->type_code == NW_TFLITE_RESOURCE)
            continue;
        const nw_shape *shape = &call->in[i]->type.shape;
        call->importer->is_resized |=
            input->signature.rank != NW_OPEN && !nw_shape_equal(shape, &input->type.shape);
        is_guess |=
            call->in[i]->data && input->data.size == 0 && nw_shape_count(shape) <= NW_MAX_RANK;
    }
    for (int i = 0; !is_guess && !call->importer->is_resized && i < call->output_count; i++) {
        const nw_tflite_tensor *output = call->outputs[i];
        const nw_shape *shape = &call->out[i]->type.shape;
        if (output->type_code == NW_TFLITE_RESOURCE || nw_shape_admits(&output->signature, shape))
            continue;
        nw_notice(job,
                  "it gives %s, but the file declares %s for its output %d; unless the file was "
                  "edited, compare the results with TensorFlow Lite's",
                  nw_shape_text(job, shape), nw_shape_text(job, &output->type.shape), i);
        call->importer->is_resized = true;
    }
}

static void build_node(const frame *in, const nw_tflite_node *node) {
    nw_tflite_importer *importer = in->importer;
    nw_job *job = importer->job;
    job->node =
        nw_format(job, "node %s (%s)", nw_quote(job, node->name), nw_printable(job, node->op_type));
    importer->graph->origin = nw_origin_new(job, node->name, node->op_type, node->position);
    nw_tflite_call call = nw_tflite_call_new(importer->graph, node);
    call.importer = importer;
    for (int i = 0; i < call.input_count; i++)
        call.in[i] = call.inputs[i] ? value_of(in, call.inputs[i]) : NULL;
    NW_FOR_EACH (output, node->outputs)
        check_usable(job, *output);
    nw_tflite_build(&call);
    check_declared_shapes(&call);
    for (int i = 0; i < call.output_count; i++) {
        const nw_tflite_tensor *output = call.outputs[i];
        if (output->is_variable)
            nw_tflite_variable_at(importer, output)->value = call.out[i];
        else
            in->values[index_of(in->subgraph, output)] = call.out[i];
    }
}

nw_tflite_values nw_tflite_build_subgraph(nw_tflite_importer *importer,
                                          const nw_tflite_subgraph *subgraph,
                                          nw_value *const *inputs, nw_tflite_tensors outputs) {
    nw_job *job = importer->job;
    const char *caller = job->node;
    nw_origin *origin = importer->graph->origin;
    nw_spend(job, NW_COST_NODES, 1 + (uint64_t)subgraph->nodes.count);
    frame in = {importer, subgraph, NW_NEW_ARRAY(job, nw_value *, subgraph->tensors.count)};
    for (int i = 0; i < subgraph->inputs.count; i++)
        in.values[index_of(subgraph, subgraph->inputs.items[i])] = inputs[i];
    const bool *needed = needed_nodes(job, subgraph, outputs);
    for (int i = 0; i < subgraph->nodes.count; i++)
        if (needed[i])
            build_node(&in, &subgraph->nodes.items[i]);
    job->node = caller;
    importer->graph->origin = origin;
    nw_tflite_values results = {0};
    NW_FOR_EACH (output, outputs)
        NW_PUSH(job, results, value_of(&in, *output));
    return results;
}

const nw_tflite_subgraph *nw_tflite_subgraph_at(const nw_tflite_call *call, int index) {
    int count = call->importer->model.subgraphs.count;
    NW_VALID(call->job, index > 0 && index < count, "it calls subgraph %d of %d", index, count);
    return &call->importer->model.subgraphs.items[index];
}

nw_tflite_values nw_tflite_inline(nw_tflite_call *call, int index, nw_value *const *inputs,
                                  int count) {
    nw_job *job = call->job;
    nw_tflite_importer *importer = call->importer;
    const nw_tflite_subgraph *subgraph = nw_tflite_subgraph_at(call, index);
    NW_VALID(job, count == subgraph->inputs.count, "subgraph %d takes %d inputs, but gets %d",
             index, subgraph->inputs.count, count);
    for (int i = 0; i < count; i++)
        NW_VALID(job, inputs[i]->type.dtype == subgraph->inputs.items[i]->type.dtype,
                 "input %d of subgraph %d is not %s", i, index,
                 nw_dtypes[inputs[i]->type.dtype].name);
    NW_SUPPORTED(job, importer->depth++ < NW_MAX_GRAPH_NESTING,
                 "nesting subgraphs deeper than the limit of %d", NW_MAX_GRAPH_NESTING);
    nw_tflite_values results =
        nw_tflite_build_subgraph(importer, subgraph, inputs, subgraph->outputs);
    importer->depth--;
    return results;
}
