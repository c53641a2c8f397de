#include "import/tflite/operator.h"

#include "format/flexbuffer.h"
#include "import/names.h"
#include "import/tflite/custom.h"
#include "import/tflite/schema.h"
#include "import/tflite/tflite.h"

#include <math.h>
#include <string.h>

extern const nw_tflite_operator nw_tflite_elementwise[], nw_tflite_indexing[], nw_tflite_padding[],
    nw_tflite_products[], nw_tflite_reductions[], nw_tflite_shaping[], nw_tflite_slicing[];
extern const nw_tflite_operator nw_tflite_controls[], nw_tflite_recurrences[], nw_tflite_streams[];
extern const nw_tflite_operator nw_tflite_detection[];
extern const nw_tflite_operator nw_tflite_quantized_activations[], nw_tflite_quantized_arithmetic[],
    nw_tflite_quantized_normalizations[], nw_tflite_quantized_products[],
    nw_tflite_quantized_reductions[], nw_tflite_quantized_resizes[];

/* The first entry that serves a node builds it. */
static const nw_tflite_operator *const families[] = {
    nw_tflite_quantized_activations,
    nw_tflite_quantized_arithmetic,
    nw_tflite_quantized_normalizations,
    nw_tflite_quantized_products,
    nw_tflite_quantized_reductions,
    nw_tflite_quantized_resizes,
    nw_tflite_controls,
    nw_tflite_recurrences,
    nw_tflite_streams,
    nw_tflite_elementwise,
    nw_tflite_indexing,
    nw_tflite_padding,
    nw_tflite_products,
    nw_tflite_reductions,
    nw_tflite_shaping,
    nw_tflite_slicing,
    nw_tflite_detection,
};

static bool any_quantized(nw_tflite_tensors tensors) {
    bool found = false;
    NW_FOR_EACH (tensor, tensors)
        found |=
            *tensor && (*tensor)->channels.count > 0 && nw_dtypes[(*tensor)->type.dtype].size <= 2;
    return found;
}

bool nw_tflite_is_quantized(const nw_tflite_node *node) {
    return any_quantized(node->inputs) || any_quantized(node->outputs);
}

static const nw_tflite_operator *find_serving(const char *name, nw_tflite_nodes kind) {
    for (int i = 0; i < NW_COUNT_OF(families); i++)
        for (const nw_tflite_operator *definition = families[i]; definition->name; definition++)
            if (definition->serves & kind && strcmp(definition->name, name) == 0)
                return definition;
    return NULL;
}

const nw_tflite_operator *nw_tflite_find_operator(const nw_tflite_node *node) {
    if (node->custom)
        return &nw_tflite_custom;
    if (node->is_custom && nw_tflite_builtin_named(node->op_type))
        return NULL; /* It shares only the name. */
    return find_serving(node->op_type,
                        nw_tflite_is_quantized(node) ? NW_TFLITE_QUANTIZED : NW_TFLITE_PLAIN);
}

void nw_tflite_list(nw_job *job, nw_catalog *catalog) {
    static const char *const notes[][NW_TFLITE_ANY + 1] = {
        {NULL, "not quantized", "only quantized", ""},
        {NULL, "Circle's, not quantized", "Circle's, only quantized", "Circle's"}};
    for (int i = 0; i < NW_COUNT_OF(families); i++)
        for (const nw_tflite_operator *entry = families[i]; entry->name; entry++) {
            const char *name = entry->name;
            if (entry != find_serving(name, NW_TFLITE_ANY))
                continue;
            int served = (find_serving(name, NW_TFLITE_PLAIN) ? NW_TFLITE_PLAIN : 0) |
                         (find_serving(name, NW_TFLITE_QUANTIZED) ? NW_TFLITE_QUANTIZED : 0);
            const nw_tflite_builtin *builtin = nw_tflite_builtin_named(name);
            NW_PUSH(job, *catalog,
                    (nw_catalog_entry){name, notes[builtin && builtin->code < 0][served]});
        }
}

static const nw_tflite_tensor **with_room(nw_job *job, nw_tflite_tensors tensors, int room) {
    const nw_tflite_tensor **all = NW_NEW_ARRAY(job, const nw_tflite_tensor *, room);
    for (int i = 0; i < tensors.count; i++)
        all[i] = tensors.items[i];
    return all;
}

static bool is_control(const nw_tflite_operator *definition) {
    const nw_tflite_operator *entry = nw_tflite_controls;
    while (entry->name && entry != definition)
        entry++;
    return entry == definition;
}

nw_tflite_call nw_tflite_call_new(nw_graph *graph, const nw_tflite_node *node) {
    nw_job *job = graph->job;
    const nw_tflite_operator *definition = nw_tflite_find_operator(node);
    NW_SUPPORTED(job, definition, "this operator");
    int count = node->inputs.count, least = definition->min_inputs, most = definition->max_inputs;
    if (most == NW_TFLITE_VARIADIC)
        least = most = nw_max(least, count);
    NW_VALID(job, count <= most, "it has %d inputs, but takes at most %d", count, most);
    for (int i = 0; i < least; i++)
        NW_VALID(job, i < count && node->inputs.items[i], "its input %d is missing", i);
    NW_VALID(job, node->outputs.count > 0 || node->custom || is_control(definition),
             "it has no output");
    int output_room = nw_max(node->outputs.count, 1);
    nw_tflite_call call = {.job = job,
                           .graph = graph,
                           .node = node,
                           .definition = definition,
                           .input_count = count,
                           .output_count = node->outputs.count,
                           .in = NW_NEW_ARRAY(job, nw_value *, most),
                           .out = NW_NEW_ARRAY(job, nw_value *, output_room),
                           .inputs = with_room(job, node->inputs, most),
                           .outputs = with_room(job, node->outputs, output_room)};
    if (node->outputs.count == 0)
        call.outputs[0] = NW_NEW(job, nw_tflite_tensor);
    NW_FOR_EACH (option, node->options)
        NW_PUSH(job, call.options, *option);
    return call;
}

void nw_tflite_build(nw_tflite_call *call) {
    nw_job *job = call->job;
    call->out[0] = call->definition->build(call);
    NW_FOR_EACH (option, call->options)
        NW_SUPPORTED(job, option->is_read, "the option %s", nw_quote(job, option->name));
    for (int i = 0; i < call->output_count; i++) {
        NW_VALID(job, call->out[i], "it has %d outputs, but gives %d", call->output_count, i);
        nw_dtype declared = call->outputs[i]->type.dtype, computed = call->out[i]->type.dtype;
        NW_SUPPORTED(job, declared == computed, "an output of %s, where it computes %s,",
                     nw_dtypes[declared].name, nw_dtypes[computed].name);
    }
}

static const nw_tflite_option *take(nw_tflite_call *call, const char *name) {
    NW_FOR_EACH (option, call->options)
        if (strcmp(option->name, name) == 0) {
            option->is_read = true;
            return option;
        }
    return NULL;
}

void nw_tflite_ignore(nw_tflite_call *call, const char *name) { take(call, name); }

static double number_of(nw_tflite_call *call, const char *name, double otherwise) {
    const nw_tflite_option *option = take(call, name);
    NW_VALID(call->job, !option || option->is_number, "the option '%s' is not a number", name);
    return option ? option->number : otherwise;
}

int nw_tflite_int(nw_tflite_call *call, const char *name, int otherwise) {
    double number = number_of(call, name, otherwise);
    NW_VALID(call->job, number >= INT32_MIN && number <= INT32_MAX, "the option '%s' is %g", name,
             number);
    return (int)number;
}

float nw_tflite_float(nw_tflite_call *call, const char *name, float otherwise) {
    return (float)number_of(call, name, otherwise);
}

bool nw_tflite_flag(nw_tflite_call *call, const char *name, bool otherwise) {
    /* Without a table, TensorFlow Lite starts from zeros and not from the defaults. */
    return number_of(call, name, otherwise && call->node->has_option_table) != 0;
}

nw_integers nw_tflite_ints(nw_tflite_call *call, const char *name) {
    const nw_tflite_option *option = take(call, name);
    return option ? option->integers : (nw_integers){0};
}

const char *nw_tflite_string(nw_tflite_call *call, const char *name) {
    const nw_tflite_option *option = take(call, name);
    return option ? option->text : "";
}

void nw_tflite_read_custom_options(nw_tflite_call *call) {
    if (call->node->custom_options.size == 0)
        return;
    nw_flex_map map = nw_flex_read_map(call->job, call->node->custom_options);
    NW_FOR_EACH (entry, map)
        NW_PUSH(call->job, call->options,
                (nw_tflite_option){entry->key, entry->is_number, .number = entry->number});
}

const nw_operation nw_tflite_activations[] = {[NW_TFLITE_NONE] = {NW_FN_IDENTITY, 0, 0},
                                              [NW_TFLITE_RELU] = {NW_FN_CLAMP, 0, INFINITY},
                                              [NW_TFLITE_RELU_N1_TO_1] = {NW_FN_CLAMP, -1, 1},
                                              [NW_TFLITE_RELU6] = {NW_FN_CLAMP, 0, 6},
                                              [NW_TFLITE_TANH] = {NW_FN_TANH, 0, 0},
                                              [NW_TFLITE_RELU_0_TO_1] = {NW_FN_CLAMP, 0, 1},
                                              [NW_TFLITE_ELU] = {NW_FN_ELU, 1, 0}};

nw_operation nw_tflite_activation(nw_tflite_call *call) {
    int code = nw_tflite_int(call, "fused_activation_function", 0);
    NW_SUPPORTED(call->job, code >= 0 && code <= NW_TFLITE_TANH, "fused activation number %d",
                 code);
    return nw_tflite_activations[code];
}

nw_value *nw_tflite_activate(nw_tflite_call *call, nw_value *x) {
    nw_operation activation = nw_tflite_activation(call);
    /* TensorFlow Lite's kernels clamp, and would pass over a tanh that the file asks for. */
    NW_SUPPORTED(call->job, activation.function != NW_FN_TANH, "a fused tanh");
    return activation.function == NW_FN_IDENTITY ? x : nw_map(call->graph, activation, &x);
}

nw_tensor nw_tflite_known(const nw_tflite_call *call, int input) {
    return nw_known(call->graph, call->in[input], call->inputs[input]->name);
}

nw_integers nw_tflite_known_ints(const nw_tflite_call *call, int input) {
    return nw_known_ints(call->graph, call->in[input], call->inputs[input]->name);
}

int nw_tflite_known_int(const nw_tflite_call *call, int input) {
    nw_integers integers = nw_tflite_known_ints(call, input);
    NW_VALID(call->job, integers.count == 1, "input %d is not one number", input);
    return nw_narrow(call->job, integers.items[0]);
}

void nw_tflite_check_not_rescaled(const nw_tflite_call *call, int input) {
    nw_quantization from = call->inputs[input]->quantization, to = call->outputs[0]->quantization;
    NW_SUPPORTED(call->job, from.scale == to.scale && from.zero_point == to.zero_point,
                 "a change of scale or zero point from input %d to the output", input);
}

nw_value *nw_tflite_ranked(const nw_tflite_call *call, int input, int rank) {
    const nw_type *type = &call->in[input]->type;
    NW_VALID(call->job, type->shape.rank == rank, "input %d is %s, but needs %d axes", input,
             nw_type_text(call->job, type), rank);
    return call->in[input];
}
