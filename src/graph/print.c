#include "graph/print.h"

#include "graph/op.h"

const char *nw_node_text(nw_job *job, const nw_node *node) {
    nw_text text = nw_text_new(job);
    nw_text_print(&text, "%s", node->op->name);
    if (node->op->describe)
        node->op->describe(&text, node);
    return text.chars;
}

static void print_operand(nw_text *text, const nw_value *value, const int *numbers) {
    if (!value) {
        nw_text_print(text, "-");
    } else if (!value->data) {
        nw_text_print(text, "%%%d", numbers[value->id]);
    } else if (nw_shape_count(&value->type.shape) == 1) {
        nw_tensor tensor = nw_constant_tensor(value);
        nw_text_print(text, "%g", nw_tensor_real(&tensor, 0));
    } else {
        nw_text_print(text, "%s", nw_type_text(text->job, &value->type));
    }
}

static void print_node(nw_text *text, const nw_node *node, const int *numbers) {
    nw_job *job = text->job;
    nw_text_print(text, "%%%d = %s(", numbers[node->output->id], node->op->name);
    for (int i = 0; i < node->input_count; i++) {
        nw_text_print(text, "%s", i > 0 ? ", " : "");
        print_operand(text, node->inputs[i], numbers);
    }
    nw_text_print(text, ")");
    if (node->op->describe)
        node->op->describe(text, node);
    nw_text_print(text, " : %s", nw_type_text(job, &node->output->type));
    nw_names names = nw_origin_names(job, node->origin);
    for (int i = 0; i < names.count; i++)
        nw_text_print(text, "%s%s", i > 0 ? ", " : " ; ", nw_printable(job, names.items[i]));
    nw_text_print(text, "\n");
}

void nw_graph_print(nw_text *text, const nw_graph *graph) {
    nw_job *job = graph->job;
    int *numbers = NW_NEW_ARRAY(job, int, graph->value_count);
    int count = 0;
    NW_FOR_EACH (input, graph->inputs) {
        nw_text_print(text, "%%%d = input \"%s\" : %s\n", count, nw_printable(job, input->name),
                      nw_type_text(job, &input->value->type));
        numbers[input->value->id] = count++;
    }
    NW_FOR_EACH_NODE (node, graph) {
        numbers[node->output->id] = count++;
        print_node(text, node, numbers);
    }
    NW_FOR_EACH (output, graph->outputs) {
        nw_text_print(text, "output \"%s\" = ", nw_printable(job, output->name));
        print_operand(text, output->value, numbers);
        nw_text_print(text, "\n");
    }
}
