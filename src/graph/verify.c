#include "graph/control.h"

typedef struct {
    const nw_value *value; /* Set once it is defined. */
    int readers;
} record;

static void require(const nw_graph *graph, bool holds, const char *what) {
    if (!holds)
        nw_fail(graph->job, "internal error: %s; please report it, and try -O0", what);
}

static bool is_inside(const nw_node *region, const nw_node *outer) {
    while (region && region != outer)
        region = region->region;
    return region == outer;
}

static void count_read(const nw_graph *graph, record *records, const nw_value *value,
                       const nw_node *region) {
    require(graph, !value->producer || is_inside(region, value->producer->region),
            "a value is read outside its region");
    require(graph, value->data || records[value->id].value, "a value is read before it is defined");
    records[value->id].value = value;
    records[value->id].readers++;
}

void nw_graph_verify(const nw_graph *graph) {
    record *records = NW_NEW_ARRAY(graph->job, record, graph->value_count);
    NW_FOR_EACH (input, graph->inputs)
        records[input->value->id].value = input->value;
    NW_FOR_EACH_NODE (node, graph) {
        bool closes = node->op == &nw_op_else || node->op == &nw_op_end;
        const nw_node *region = closes ? node->inputs[0]->producer : node->region;
        for (int i = 0; i < node->input_count; i++)
            if (node->inputs[i])
                count_read(graph, records, node->inputs[i], region);
        nw_type type = node->op->infer(graph->job, node);
        require(graph, nw_type_equal(&type, &node->output->type), "a value has the wrong type");
        records[node->output->id].value = node->output;
    }
    NW_FOR_EACH (output, graph->outputs)
        count_read(graph, records, output->value, NULL);
    for (const record *entry = records; entry < records + graph->value_count; entry++)
        require(graph, !entry->value || entry->value->readers == entry->readers,
                "a count of readers is wrong");
}
