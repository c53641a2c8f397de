#include "import/tflite/custom.h"

#include "import/custom.h"

void nw_tflite_find_customs(nw_tflite_model *model, const nw_custom_operator *operators) {
    NW_FOR_EACH (subgraph, model->subgraphs)
        NW_FOR_EACH (node, subgraph->nodes)
            node->custom = nw_find_custom(operators, node->op_type);
}

static void read_map(nw_job *job, void *call) {
    (void)job;
    nw_tflite_read_custom_options(call);
}

static void add_attributes(nw_tflite_call *call, nnweld_node *node) {
    nw_bytes raw = call->node->custom_options;
    nw_tensor bytes = {{NW_U8, NW_SHAPE(nw_narrow(call->job, (int64_t)raw.size))}, raw.data};
    bool is_all_numbers = nw_job_try(call->job, read_map, call); /* They need not be a map. */
    NW_FOR_EACH (option, call->options) {
        is_all_numbers &= option->is_number;
        option->is_read = option->is_number || raw.size > 0;
        if (option->is_number)
            nw_add_custom_attribute(node, option->name,
                                    (nw_tensor){{.dtype = NW_F64}, &option->number});
    }
    if (raw.size == 0)
        return;
    nw_custom_attribute *all = nw_add_custom_attribute(node, "custom_options", bytes);
    all->covers_all = true;
    all->is_read = is_all_numbers;
}

static nw_value *build(nw_tflite_call *call) {
    nnweld_node *node =
        nw_custom_node_new(call->graph, call->in, call->input_count, call->output_count);
    for (int i = 0; i < call->input_count; i++) {
        const nw_tflite_tensor *input = call->inputs[i];
        NW_SUPPORTED(call->job, !input || !input->is_variable, "a variable as its input");
        if (input && input->channels.count == 1) {
            node->inputs[i].tensor.scale = input->quantization.scale;
            node->inputs[i].tensor.zero_point = input->quantization.zero_point;
        }
    }
    add_attributes(call, node);
    nw_value **outputs = nw_build_custom(node, call->node->custom);
    for (int i = 0; i < call->output_count; i++)
        call->out[i] = outputs[i];
    return outputs[0];
}

const nw_tflite_operator nw_tflite_custom = {"a custom operator",  NW_TFLITE_ANY, 0,
                                             NW_MAX_CUSTOM_INPUTS, build,         0};
