#include "graph/graph.h"

#include "graph/fold.h"
#include "graph/lengths.h"
#include "graph/op.h"
#include "kernel/generic/element.h"

#include <string.h>

nw_graph *nw_graph_new(nw_job *job) {
    nw_graph *graph = NW_NEW(job, nw_graph);
    graph->job = job;
    return graph;
}

static nw_value *new_value(nw_graph *graph, nw_type type) {
    nw_shape_check(graph->job, &type.shape);
    nw_value *value = NW_NEW(graph->job, nw_value);
    value->type = (nw_type){type.dtype, nw_shape_raise(&type.shape, 0)};
    value->id = graph->value_count++;
    return value;
}

nw_value *nw_graph_add_input(nw_graph *graph, const char *name, nw_type type) {
    nw_value *value = new_value(graph, type);
    NW_PUSH(graph->job, graph->inputs, (nw_port){.name = name, .value = value});
    return value;
}

void nw_graph_add_output(nw_graph *graph, const char *name, nw_value *value) {
    if (value->lengths) {
        nw_add_output_with_lengths(graph, name, value);
        return;
    }
    value->readers++;
    NW_PUSH(graph->job, graph->outputs, (nw_port){.name = name, .value = value});
}

nw_value *nw_graph_add_state(nw_graph *graph, const char *name, nw_tensor initial) {
    nw_value *value = new_value(graph, initial.type);
    NW_PUSH(graph->job, graph->inputs,
            (nw_port){name, value, NW_PORT_STATE, .initial = initial.data});
    return value;
}

void nw_graph_set_next_state(nw_graph *graph, const nw_value *state, nw_value *next) {
    nw_job *job = graph->job;
    if (next->lengths)
        nw_fail(job, "the size of a state depends on the data; feed it back yourself");
    if (!nw_type_equal(&state->type, &next->type))
        nw_fail(job, "a state is %s, but its next value is %s", nw_type_text(job, &state->type),
                nw_type_text(job, &next->type));
    next->readers++;
    NW_PUSH(job, graph->outputs, (nw_port){"next state", next, NW_PORT_STATE, .state = state});
}

void nw_graph_add_output_shape(nw_graph *graph, nw_value *shape) {
    shape->readers++;
    NW_PUSH(graph->job, graph->outputs, (nw_port){"shape", shape, .role = NW_PORT_SHAPE});
}

nw_value *nw_constant(nw_graph *graph, nw_type type, const void *data) {
    nw_value *value = new_value(graph, type);
    value->data = data ? data : nw_allocate(graph->job, 1, nw_type_bytes(&type));
    return value;
}

nw_value *nw_scalar(nw_graph *graph, nw_dtype dtype, double number) {
    void *data = nw_allocate(graph->job, 1, sizeof(double));
    nw_store_real(dtype, data, 0, number);
    return nw_constant(graph, (nw_type){.dtype = dtype}, data);
}

nw_tensor nw_constant_tensor(const nw_value *constant) {
    return (nw_tensor){constant->type, constant->data};
}

int nw_channels(const nw_value *value) {
    return value->type.shape.dims[value->type.shape.rank - 1];
}

static void count_reads(const nw_node *node, int change) {
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i])
            node->inputs[i]->readers += change;
}

nw_value *nw_graph_add_node(nw_graph *graph, const nw_op *op, nw_value *const *inputs,
                            int input_count, const void *attrs) {
    nw_job *job = graph->job;
    bool follows_lengths = false;
    for (int i = 0; i < input_count; i++) {
        if (inputs[i] && inputs[i]->lengths)
            return nw_add_node_with_lengths(graph, op, inputs, input_count, attrs);
        follows_lengths |= inputs[i] && inputs[i]->follows_lengths;
    }
    nw_spend(job, NW_COST_OPERATIONS, 1);
    nw_node *node = NW_NEW(job, nw_node);
    node->op = op;
    memcpy(&node->attrs, attrs, op->attrs_size);
    node->inputs = nw_duplicate(job, inputs, (size_t)input_count * sizeof(nw_value *));
    node->input_count = input_count;
    node->output = new_value(graph, op->infer(job, node));
    node->output->data = nw_fold(job, node);
    if (node->output->data)
        return node->output;

    node->output->producer = node;
    node->output->follows_lengths = follows_lengths;
    node->origin = graph->origin;
    node->region = graph->region;
    node->next = graph->cursor;
    node->previous = node->next ? node->next->previous : graph->last;
    *(node->previous ? &node->previous->next : &graph->first) = node;
    *(node->next ? &node->next->previous : &graph->last) = node;
    count_reads(node, 1);
    return node->output;
}

void nw_graph_remove_node(nw_graph *graph, nw_node *node) {
    *(node->previous ? &node->previous->next : &graph->first) = node->next;
    *(node->next ? &node->next->previous : &graph->last) = node->previous;
    node->removed = true;
    count_reads(node, -1);
}

bool nw_has_empty_operand(const nw_node *node) {
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] && nw_shape_count(&node->inputs[i]->type.shape) == 0)
            return true;
    return false;
}

bool nw_is_all_float32(const nw_node *node) {
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] && node->inputs[i]->type.dtype != NW_F32)
            return false;
    return node->output->type.dtype == NW_F32;
}

nw_node *nw_producer(const nw_value *value, const nw_op *op) {
    return value && value->producer && value->producer->op == op ? value->producer : NULL;
}

nw_node *nw_sole_producer(const nw_value *value, const nw_op *op) {
    return value && value->readers == 1 ? nw_producer(value, op) : NULL;
}
