#include "import/custom.h"

#include "import/names.h"
#include "import/operands.h"
#include "import/specialize.h"

static void describe_value(nw_description *told, const char *name, nw_tensor value) {
    nw_describe(told, name, value.type, (nw_quantization){0});
    told->tensor.data = (void *)value.data;
}

nnweld_node *nw_custom_node_new(nw_graph *graph, nw_value *const *inputs, int input_count,
                                int output_count) {
    nw_job *job = graph->job;
    NW_SUPPORTED(job, input_count <= NW_MAX_CUSTOM_INPUTS,
                 "a custom operator with more than %d inputs", NW_MAX_CUSTOM_INPUTS);
    NW_SUPPORTED(job, output_count > 0 && output_count <= NW_MAX_CUSTOM_OUTPUTS,
                 "a custom operator with no output, or more than %d,", NW_MAX_CUSTOM_OUTPUTS);
    nnweld_node *node = NW_NEW(job, nnweld_node);
    *node =
        (nnweld_node){graph, input_count, output_count, .operands = {nw_scalar(graph, NW_I64, 0)}};
    for (int i = 0; i < input_count; i++) {
        node->operands[1 + i] = inputs[i];
        if (inputs[i])
            describe_value(&node->inputs[i], "", nw_constant_tensor(inputs[i]));
    }
    return node;
}

nw_custom_attribute *nw_add_custom_attribute(nnweld_node *node, const char *name, nw_tensor value) {
    nw_custom_attribute *attribute = NW_NEW(node->graph->job, nw_custom_attribute);
    describe_value(&attribute->told, name, value);
    NW_PUSH(node->graph->job, node->attributes, attribute);
    return attribute;
}

nw_value **nw_build_custom(nnweld_node *node, const nw_custom_operator *definition) {
    nw_job *job = node->graph->job;
    const char *refusal = definition->prepare(definition->user, node);
    if (node->has_failed)
        nw_fail_again(job);
    if (refusal)
        nw_fail(job, "%s", nw_printable(job, refusal));
    NW_FOR_EACH (attribute, node->attributes)
        NW_SUPPORTED(job, (*attribute)->is_read, "the attribute %s",
                     nw_quote(job, (*attribute)->told.tensor.name));
    for (int i = 0; i < node->output_count; i++)
        if (!node->is_set[i])
            nw_fail(job, "its output %d has no type; call nnweld_node_set_output() for each", i);
    return nw_custom(node->graph, definition, node->operands, 1 + node->input_count, node->outputs,
                     node->output_count);
}
