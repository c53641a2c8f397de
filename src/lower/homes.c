#include "lower/homes.h"

#include "graph/control.h"
#include "lower/partition.h"

/* So many view ops in a row that searching back through more is not worth the stack. */
enum { LONGEST_SEARCH = 16 };

typedef struct {
    const nw_node *node;
    int operand;
} use;

typedef struct {
    NW_LIST(use) uses;
    const nw_method *method; /* Of its producer. Finding it looks at every operand. */
    nw_layout natural;       /* Its layout if nothing were computed into another's place. */
    bool copied;             /* A view op that could not then be a view. */
    bool travels;            /* To the other memory. */
} value_facts;

typedef struct {
    nw_lowering *lowering;
    value_facts *facts;
    nw_homes homes;
} search;

static nw_space space_of(const search *s, const nw_value *value) {
    return s->homes.backends[value->id]->space;
}

nw_view nw_home_in(const nw_homes *homes, const nw_value *value, nw_space space) {
    return (homes->backends[value->id]->space == space ? homes->of_value
                                                       : homes->abroad)[value->id];
}

static const nw_method *method_of(const search *s, const nw_node *node) {
    const nw_method **method = &s->facts[node->output->id].method;
    if (!*method)
        *method = s->homes.backends[node->output->id]->method_for(node);
    return *method;
}

/* Whether it only arranges elements, and its back end lets it do that by sharing memory. */
static bool may_share(const search *s, const nw_node *node) {
    return nw_only_arranges(node) && !method_of(s, node)->lower && !method_of(s, node)->join;
}

static bool accepts(const search *s, const nw_node *node, int operand, const nw_layout *layout) {
    if (nw_layout_is_dense(layout) || nw_is_control(node))
        return true;
    const nw_method *method = method_of(s, node);
    /* With no steps of its own it falls back on a copy, which takes any strides. */
    return may_share(s, node) || (method->accepts && method->accepts(node, operand, layout));
}

static bool is_readable(const search *s, const nw_value *value, const nw_layout *layout) {
    if (s->facts[value->id].travels && !nw_layout_is_dense(layout))
        return false;
    NW_FOR_EACH (reader, s->facts[value->id].uses)
        if (!accepts(s, reader->node, reader->operand, layout))
            return false;
    return true;
}

static bool can_be_view(const search *s, const nw_node *node, nw_layout *layout) {
    return node->op->view && may_share(s, node) && node->op->view(node, layout) &&
           is_readable(s, node->output, layout);
}

/* Past its token and its values, the operands of a marker only keep values alive. */
static int operands_read(const nw_node *node) {
    return node->op == &nw_op_end || node->op == &nw_op_else ? 1 + node->attrs.count
                                                             : node->input_count;
}

static void gather_uses(search *s, const nw_graph *graph) {
    NW_FOR_EACH_NODE (node, graph) {
        for (int i = 0; i < operands_read(node); i++) {
            const nw_value *operand = node->inputs[i];
            if (operand && space_of(s, operand) == space_of(s, node->output))
                NW_PUSH(graph->job, s->facts[operand->id].uses, (use){node, i});
            else if (operand)
                s->facts[operand->id].travels = !operand->data;
        }
    }
    NW_FOR_EACH (output, graph->outputs)
        s->facts[output->value->id].travels |= space_of(s, output->value) == NW_DEVICE;
}

static void gather_facts(search *s, const nw_graph *graph) {
    gather_uses(s, graph);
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
static bool undo_view(const search *s, const nw_node *node, nw_layout *layout) {
    if (!may_share(s, node))
        return false;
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
    if (!node || node->op == &nw_op_result || s->homes.of_value[value->id].buffer ||
        place.buffer->space != space_of(s, value) || depth > LONGEST_SEARCH ||
        !is_readable(s, value, &place.layout) || !accepts(s, node, NW_OUTPUT, &place.layout))
        return false;
    nw_view source = place;
    if (node->op->view &&
        !(undo_view(s, node, &source.layout) && offer(s, node->inputs[0], source, depth + 1)) &&
        !s->facts[value->id].copied)
        return false;
    s->homes.of_value[value->id] = place;
    return true;
}

nw_view nw_concat_part(const nw_node *concat, const nw_view *home, int operand, int start) {
    int axis = concat->attrs.axis;
    int length = concat->inputs[operand]->type.shape.dims[axis];
    return (nw_view){home->buffer, home->dtype,
                     nw_layout_slice(&home->layout, axis, start, length, 1)};
}

static nw_view *home_or_new(search *s, const nw_value *value, nw_buffer_kind kind) {
    nw_view *home = &s->homes.of_value[value->id];
    s->lowering->backend = s->homes.backends[value->id];
    if (!home->buffer)
        *home = nw_new_view(s->lowering, kind, value->type);
    return home;
}

static void give_second_home(search *s, const nw_value *value, nw_buffer_kind kind) {
    nw_view *home = &s->homes.abroad[value->id];
    if (home->buffer || !s->facts[value->id].travels)
        return;
    *home = nw_new_view(s->lowering, kind, value->type);
    home->buffer->space = space_of(s, value) == NW_HOST ? NW_DEVICE : NW_HOST;
}

static void look_back(search *s, const nw_node *node) {
    if (node->op == &nw_op_concat) {
        const nw_view *home = home_or_new(s, node->output, NW_BUFFER_TEMPORARY);
        for (int i = 0, start = 0; i < node->input_count && may_share(s, node); i++) {
            offer(s, node->inputs[i], nw_concat_part(node, home, i, start), 0);
            start += node->inputs[i]->type.shape.dims[node->attrs.axis];
        }
    } else if (s->facts[node->output->id].copied || s->homes.of_value[node->output->id].buffer) {
        nw_view source = *home_or_new(s, node->output, NW_BUFFER_TEMPORARY);
        if (undo_view(s, node, &source.layout))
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
    nw_view *home = &s->homes.of_value[node->output->id];
    s->lowering->backend = s->homes.backends[node->output->id];
    give_second_home(s, node->output, NW_BUFFER_TEMPORARY);
    if (node->op == &nw_op_while || node->op == &nw_op_else)
        s->homes.variables[node->output->id] = new_variables(s, node);
    else if (node->op == &nw_op_end)
        s->homes.variables[node->output->id] = s->homes.variables[source->id];
    else if (node->op == &nw_op_result && !home->buffer)
        *home = s->homes.variables[source->id][node->attrs.index];
    if (home->buffer)
        return;
    nw_view view = nw_home_in(&s->homes, source, space_of(s, node->output));
    if (source->data)
        view = nw_constant_view(s->lowering, nw_constant_tensor(source));
    if (can_be_view(s, node, &view.layout))
        *home = view;
    home_or_new(s, node->output, NW_BUFFER_TEMPORARY);
}

nw_homes nw_find_homes(nw_lowering *lowering, const nw_graph *graph) {
    search s = {lowering,
                NW_NEW_ARRAY(graph->job, value_facts, graph->value_count),
                {nw_partition(graph, lowering->options),
                 NW_NEW_ARRAY(graph->job, nw_view, graph->value_count),
                 NW_NEW_ARRAY(graph->job, nw_view, graph->value_count),
                 NW_NEW_ARRAY(graph->job, nw_view *, graph->value_count)}};
    gather_facts(&s, graph);
    NW_FOR_EACH (input, graph->inputs) {
        home_or_new(&s, input->value,
                    input->role == NW_PORT_STATE ? NW_BUFFER_STATE : NW_BUFFER_INPUT);
        give_second_home(&s, input->value, NW_BUFFER_TEMPORARY);
    }
    NW_FOR_EACH (output, graph->outputs) {
        if (!output->value->producer || output->role == NW_PORT_STATE)
            continue;
        if (space_of(&s, output->value) == NW_HOST)
            home_or_new(&s, output->value, NW_BUFFER_OUTPUT);
        else
            give_second_home(&s, output->value, NW_BUFFER_OUTPUT);
    }
    for (const nw_node *node = graph->last; node; node = node->previous)
        look_back(&s, node);
    NW_FOR_EACH_NODE (node, graph)
        look_forward(&s, node);
    return s.homes;
}
