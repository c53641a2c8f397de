#include "lower/partition.h"

#include "graph/control.h"
#include "graph/ops.h"

static const nw_backend *wished_for(const nw_lower_options *options, const nw_node *node) {
    const nw_backend *wish = options->wishes ? options->wishes[node->output->id] : NULL;
    return wish ? wish : options->backend;
}

bool nw_can_place(const nw_backend *backend, const nw_node *node) {
    return !nw_is_control(node) && backend->method_for(node);
}

/* Arranging is no reason to go to a device, so it goes only where its operand or its reader is. */
const nw_backend **nw_partition(const nw_graph *graph, const nw_lower_options *options) {
    const nw_backend **placed = NW_NEW_ARRAY(graph->job, const nw_backend *, graph->value_count);
    bool *is_read_on_device = NW_NEW_ARRAY(graph->job, bool, graph->value_count);
    for (int id = 0; id < graph->value_count; id++)
        placed[id] = nw_host_backend(options);
    NW_FOR_EACH_NODE (node, graph) {
        bool is_drawn = !nw_only_arranges(node) || wished_for(options, node)->space == NW_HOST;
        for (int i = 0; i < node->input_count && !is_drawn; i++)
            is_drawn = placed[node->inputs[i]->id]->space == NW_DEVICE;
        if (is_drawn && nw_can_place(wished_for(options, node), node))
            placed[node->output->id] = wished_for(options, node);
    }
    for (const nw_node *node = graph->last; node; node = node->previous) {
        if (nw_only_arranges(node) && is_read_on_device[node->output->id] &&
            nw_can_place(wished_for(options, node), node))
            placed[node->output->id] = wished_for(options, node);
        for (int i = 0; i < node->input_count; i++)
            if (node->inputs[i] && placed[node->output->id]->space == NW_DEVICE)
                is_read_on_device[node->inputs[i]->id] = true;
    }
    return placed;
}
