/* Neighbouring float32 maps become one chain, which passes over the data once.
 *
 * Groups are formed from the outputs backward. A map joins the group that holds all its readers, if
 * it has the group's shape: a smaller one would be computed again at every repeat. */
#include "pass/match.h"
#include "pass/passes.h"
#include "pass/survey.h"

typedef struct {
    const nw_value *items[NW_MAX_INPUTS];
    int count;
} value_set;

typedef struct {
    const nw_value *members[NW_MAX_INSTRUCTIONS]; /* The values of its maps, last first. */
    int count;
    value_set inputs;
} group;

typedef struct {
    group *readers; /* The group of the last reader. */
    int reads;      /* By that group. */
    group *ends;    /* The group whose result this is. */
} membership;

typedef struct {
    membership *values;
    const bool *fragile;
} grouping;

static int index_of(const nw_value *const *values, int count, const nw_value *value) {
    for (int i = 0; i < count; i++)
        if (values[i] == value)
            return i;
    return -1;
}

static bool join(group *into, const nw_node *node) {
    if (into->count == NW_MAX_INSTRUCTIONS)
        return false;
    value_set inputs = into->inputs;
    int own = index_of(inputs.items, inputs.count, node->output);
    if (own >= 0)
        inputs.items[own] = inputs.items[--inputs.count];
    for (int i = 0; i < node->input_count; i++) {
        if (index_of(inputs.items, inputs.count, node->inputs[i]) >= 0)
            continue;
        if (inputs.count == NW_MAX_INPUTS)
            return false;
        inputs.items[inputs.count++] = node->inputs[i];
    }
    into->inputs = inputs;
    into->members[into->count++] = node->output;
    return true;
}

static void *form_groups(const nw_graph *graph) {
    membership *values = NW_NEW_ARRAY(graph->job, membership, graph->value_count);
    for (const nw_node *node = graph->last; node; node = node->previous) {
        if (!nw_is_float_map(node) || !nw_functions[node->attrs.map.operation.function].vectorized)
            continue;
        membership *own = &values[node->output->id];
        group *home = own->readers;
        if (!home || own->reads != node->output->readers ||
            !nw_same_shape(node->output, home->members[0]) || !join(home, node)) {
            home = own->ends = NW_NEW(graph->job, group);
            join(home, node);
        }
        for (int i = 0; i < node->input_count; i++) {
            membership *operand = &values[node->inputs[i]->id];
            if (!operand->readers)
                operand->readers = home;
            operand->reads += operand->readers == home;
        }
    }
    grouping result = {values, nw_survey_fragile(graph)};
    return nw_duplicate(graph->job, &result, sizeof result);
}

typedef struct {
    const group *group;
    const bool *fragile;
    nw_expression expression;
    const nw_value *results[NW_MAX_INSTRUCTIONS];
    nw_value *inputs[NW_MAX_INPUTS];
    int input_count;
} chain;

static bool is_member(const chain *built, const nw_value *value) {
    return index_of(built->group->members, built->group->count, value) >= 0;
}

/* Reads an add of a product as one instruction. That rounds once, where the model rounds twice. */
static bool match_multiply_add(const chain *built, const nw_node *node, nw_value **operands) {
    if (!nw_applies(node, NW_FN_ADD) || nw_is_marked(built->fragile, node))
        return false;
    for (int side = 0; side < 2; side++) {
        const nw_node *multiply = nw_sole_producer(node->inputs[side], &nw_op_map);
        if (is_member(built, node->inputs[side]) && nw_applies(multiply, NW_FN_MULTIPLY) &&
            !nw_is_marked(built->fragile, multiply)) {
            operands[0] = multiply->inputs[0];
            operands[1] = multiply->inputs[1];
            operands[2] = node->inputs[1 - side];
            return true;
        }
    }
    return false;
}

/* Gives the number by which an instruction reads the value, after adding what computes it. */
static int add_operand(chain *built, nw_value *value) {
    if (!is_member(built, value)) {
        int input = index_of((const nw_value *const *)built->inputs, built->input_count, value);
        if (input >= 0)
            return input;
        built->inputs[built->input_count] = value;
        return built->input_count++;
    }
    int earlier = index_of(built->results, built->expression.count, value);
    if (earlier >= 0)
        return NW_MAX_INPUTS + earlier;

    const nw_node *node = value->producer;
    nw_instruction instruction = {.operation = node->attrs.map.operation};
    nw_value *fused[3];
    bool fuses = match_multiply_add(built, node, fused);
    if (fuses)
        instruction.operation.function = NW_FN_MULTIPLY_ADD;
    for (int i = 0; i < (fuses ? NW_COUNT_OF(fused) : node->input_count); i++)
        instruction.operands[i] = add_operand(built, fuses ? fused[i] : node->inputs[i]);
    built->results[built->expression.count] = value;
    built->expression.code[built->expression.count] = instruction;
    return NW_MAX_INPUTS + built->expression.count++;
}

static nw_value *fuse_chain(nw_graph *graph, const nw_node *node, void *state) {
    const grouping *groups = state;
    chain built = {.group = groups->values[node->output->id].ends, .fragile = groups->fragile};
    if (!built.group || built.group->count == 1)
        return NULL;
    add_operand(&built, node->output);
    return nw_chain(graph, &built.expression, built.inputs, built.input_count);
}

const nw_pass nw_pass_fuse_chains = {"fuse_chains", fuse_chain, form_groups};
