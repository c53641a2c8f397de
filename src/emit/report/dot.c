/* A graph in Graphviz's language. Each value is a box. Constants are listed inside their readers,
 * which keeps the drawing of a network as narrow as the network. */
#include "emit/report/report.h"
#include "emit/report/words.h"
#include "graph/print.h"

/* One line of a label. Graphviz reads HTML entities even between plain quotes. */
static void print_line(nw_text *text, const char *line) {
    for (; *line; line++) {
        if (*line == '&')
            nw_text_print(text, "&amp;");
        else
            nw_text_print(text, "%s%c", *line == '"' || *line == '\\' ? "\\" : "", *line);
    }
    nw_text_print(text, "\\n");
}

static void print_port(nw_text *text, const char *id, const nw_port *port) {
    nw_text_print(text, "  %s [shape=ellipse, label=\"", id);
    print_line(text, nw_short_name(text->job, port->name));
    print_line(text, nw_type_text(text->job, &port->value->type));
    nw_text_print(text, "\"];\n");
}

static bool is_computed(const nw_value *value) { return value && !value->data; }

static void print_node(nw_text *text, const nw_node *node) {
    nw_job *job = text->job;
    nw_names names = nw_origin_names(job, node->origin);
    nw_text_print(text, "  v%d [label=\"", node->output->id);
    print_line(text, nw_node_text(job, node));
    if (names.count > 0)
        print_line(text, nw_names_text(job, names));
    for (int i = 0; i < node->input_count; i++) {
        const nw_value *operand = node->inputs[i];
        if (operand && operand->data)
            nw_text_print(text, "%d: constant %s\\n", i, nw_type_text(job, &operand->type));
    }
    print_line(text, nw_type_text(job, &node->output->type));
    nw_text_print(text, "\"];\n");

    for (int i = 0; i < node->input_count; i++) {
        if (!is_computed(node->inputs[i]))
            continue;
        nw_text_print(text, "  v%d -> v%d", node->inputs[i]->id, node->output->id);
        if (node->input_count > 1)
            nw_text_print(text, " [label=%d]", i);
        nw_text_print(text, ";\n");
    }
}

void nw_report_dot(nw_text *text, const nw_graph *graph) {
    nw_text_print(text, "digraph model {\n"
                        "  node [shape=box, style=rounded, fontname=Helvetica, fontsize=10];\n"
                        "  edge [fontname=Helvetica, fontsize=8];\n");
    NW_FOR_EACH (input, graph->inputs)
        print_port(text, nw_format(text->job, "v%d", input->value->id), input);
    NW_FOR_EACH_NODE (node, graph)
        print_node(text, node);
    for (int i = 0; i < graph->outputs.count; i++) {
        const nw_port *output = &graph->outputs.items[i];
        print_port(text, nw_format(text->job, "output%d", i), output);
        if (is_computed(output->value))
            nw_text_print(text, "  v%d -> output%d;\n", output->value->id, i);
    }
    nw_text_print(text, "}\n");
}
