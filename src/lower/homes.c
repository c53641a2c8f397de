#include "lower/homes.h"

#include "graph/control.h"

/* So many view ops in a row that searching back through more is not worth the stack. */
enum { LONGEST_SEARCH = 16 };

typedef struct {
    const nw_node *node;
    int operand;
} use;

typedef struct {
    NW_LIST(use) uses;
    nw_layout natural; /* Its layout if nothing were computed into another's place. */
    bool copied;       /* A view op that could not then be a view. */
} value_facts;

typedef struct {
    nw_lowering *lowering;
    value_facts *facts;
    nw_view *homes;
    nw_view **variables;
} search;

static bool accepts(const search *s, const nw_node *node, int operand, const nw_layout *layout) {
    if (!node->op->reference || nw_layout_is_dense(layout))
        return true; /* Views and concats fall back on the copy kernel, which takes any strides. */
    const nw_method *method = nw_choose_method(node, s->lowering->options->backend);
    return method->accepts && method->accepts(node, operand, layout);
}

static bool is_readable(const search *s, const nw_value *value, const nw_layout *layout) {
    NW_FOR_EACH (reader, s->facts[value->id].uses)
        if (!accepts(s, reader->node, reader->operand, layout))
            return false;
    return true;
}

static bool can_be_view(const search *s, const nw_node *node, nw_layout *layout) {
    return node->op->view && node->op->view(node, layout) && is_readable(s, node->output, layout);
}

static void gather_facts(search *s, const nw_graph *graph) {
    NW_FOR_EACH_NODE (node, graph)
        for (int i = 0; i < node->input_count; i++)
            if (node->inputs[i])
                NW_PUSH(graph->job, s->facts[node->inputs[i]->id].uses, (use){node, i});
    NW_FOR_EACH_NODE (node, graph) {
        const nw_value *source = node->inputs[0];
        value_facts *facts = &s->facts[node->output->id];
        facts->natural = // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): never left out.
            source->producer ? s->facts[source->id].natural : nw_layout_dense(&source->type.shape);
        if (!can_be_view(s, node, &facts->natural)) {
            facts->natural = nw_layout_dense(&node->output->type.shape);
            facts->copied = node->op->view != NULL;
        }
    }
}

/* Turns the layout of a view op's output into the one that its operand would need. */
static bool undo_view(const nw_node *node, nw_layout *layout) {
    if (node->op == &nw_op_reshape)
        return nw_layout_reshape(layout, &node->inputs[0]->type.shape);
    if (node->op != &nw_op_transpose)
        return false;
    int inverse[NW_MAX_RANK] = {0};
    for (int axis = 0; axis < layout->shape.rank; axis++)
        inverse[node->attrs.transpose.perm[axis]] = axis;
    *layout = nw_layout_permute(layout, inverse);
    return true;
}

/* Has the value computed in this place, if that spares a copy. */
static bool offer(search *s, const nw_value *value, nw_view place, int depth) {
    const nw_node *node = value->producer;
    if (!node || node->op == &nw_op_result || s->homes[value->id].buffer ||
        depth > LONGEST_SEARCH || !is_readable(s, value, &place.layout) ||
        !accepts(s, node, NW_OUTPUT, &place.layout))
        return false;
    nw_view source = place;
    if (node->op->view &&
        !(undo_view(node, &source.layout) && offer(s, node->inputs[0], source, depth + 1)) &&
        !s->facts[value->id].copied)
        return false;
    s->homes[value->id] = place;
    return true;
}

nw_view nw_concat_part(const nw_node *concat, const nw_view *home, int operand, int start) {
    int axis = concat->attrs.axis;
    int length = concat->inputs[operand]->type.shape.dims[axis];
    return (nw_view){home->buffer, home->dtype,
                     nw_layout_slice(&home->layout, axis, start, length, 1)};
}

static nw_view *home_or_new(search *s, const nw_value *value, nw_buffer_kind kind) {
    nw_view *home = &s->homes[value->id];
    if (!home->buffer)
        *home = nw_new_view(s->lowering, kind, value->type);
    return home;
}

static void look_back(search *s, const nw_node *node) {
    if (node->op == &nw_op_concat) {
        const nw_view *home = home_or_new(s, node->output, NW_BUFFER_TEMPORARY);
        for (int i = 0, start = 0; i < node->input_count; i++) {
            offer(s, node->inputs[i], nw_concat_part(node, home, i, start), 0);
            start += node->inputs[i]->type.shape.dims[node->attrs.axis];
        }
    } else if (s->facts[node->output->id].copied || s->homes[node->output->id].buffer) {
        nw_view source = *home_or_new(s, node->output, NW_BUFFER_TEMPORARY);
        if (undo_view(node, &source.layout))
            offer(s, node->inputs[0], source, 0);
    }
}

static nw_view *new_variables(const search *s, const nw_node *marker) {
    int count = 0;
    nw_value *const *values = nw_region_values(marker, &count);
    nw_view *variables = NW_NEW_ARRAY(s->lowering->job, nw_view, count);
    for (int i = 0; i < count; i++)
        variables[i] = nw_new_view(s->lowering, NW_BUFFER_VARIABLE, values[i]->type);
    return variables;
}

static void look_forward(search *s, const nw_node *node) {
    const nw_value *source = node->inputs[0];
    nw_view *home = &s->homes[node->output->id];
    if (node->op == &nw_op_while || node->op == &nw_op_else)
        s->variables[node->output->id] = new_variables(s, node);
    else if (node->op == &nw_op_end)
        s->variables[node->output->id] = s->variables[source->id];
    else if (node->op == &nw_op_result && !home->buffer)
        *home = s->variables[source->id][node->attrs.index];
    if (home->buffer)
        return;
    nw_view view = s->homes[source->id];
    if (source->data)
        view = nw_constant_view(s->lowering, nw_constant_tensor(source));
    if (can_be_view(s, node, &view.layout))
        *home = view;
    home_or_new(s, node->output, NW_BUFFER_TEMPORARY);
}

nw_homes nw_find_homes(nw_lowering *lowering, const nw_graph *graph) {
    search s = {lowering, NW_NEW_ARRAY(graph->job, value_facts, graph->value_count),
                NW_NEW_ARRAY(graph->job, nw_view, graph->value_count),
                NW_NEW_ARRAY(graph->job, nw_view *, graph->value_count)};
    gather_facts(&s, graph);
    NW_FOR_EACH (input, graph->inputs)
        home_or_new(&s, input->value,
                    input->role == NW_PORT_STATE ? NW_BUFFER_STATE : NW_BUFFER_INPUT);
    NW_FOR_EACH (output, graph->outputs)
        if (output->value->producer && output->role != NW_PORT_STATE)
            home_or_new(&s, output->value, NW_BUFFER_OUTPUT);
    for (const nw_node *node = graph->last; node; node = node->previous)
        look_back(&s, node);
    NW_FOR_EACH_NODE (node, graph)
        look_forward(&s, node);
    return (nw_homes){s.homes, s.variables};
}
