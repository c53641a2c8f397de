/* The ops that open and close regions. Each gives a token, which only the others read. */
#include "graph/control.h"
#include "graph/ops.h"

static const nw_type TOKEN = {.dtype = NW_BOOL};

static nw_type infer_opening(nw_job *job, const nw_node *node) {
    const nw_type *condition = &node->inputs[0]->type;
    if (condition->dtype != NW_BOOL || nw_shape_count(&condition->shape) != 1)
        nw_fail(job, "its condition is %s, but must be one bool", nw_type_text(job, condition));
    return TOKEN;
}

const nw_op nw_op_if = {.name = "if", .infer = infer_opening};
const nw_op nw_op_while = {.name = "while", .attrs_size = sizeof(int), .infer = infer_opening};

static nw_type infer_else(nw_job *job, const nw_node *node) {
    (void)job;
    (void)node;
    return TOKEN;
}

const nw_op nw_op_else = {.name = "else", .attrs_size = sizeof(int), .infer = infer_else};

nw_value *const *nw_region_values(const nw_node *node, int *count) {
    *count = node->op == &nw_op_while ? node->input_count : node->attrs.count;
    return node->inputs + (node->op != &nw_op_while);
}

static nw_type infer_end(nw_job *job, const nw_node *node) {
    const nw_node *opening = node->inputs[0]->producer;
    int count = 0;
    nw_value *const *earlier = nw_region_values(opening, &count);
    if (count != node->attrs.count)
        nw_fail(job, "it gives %d values in one place and %d in another", count, node->attrs.count);
    for (int i = 0; i < count; i++) {
        const nw_type *type = &node->inputs[1 + i]->type;
        if (!nw_type_equal(type, &earlier[i]->type))
            nw_fail(job, "value %d is %s, and then %s; %s", i, nw_type_text(job, &earlier[i]->type),
                    nw_type_text(job, type),
                    opening->op == &nw_op_while
                        ? "export the model with a loop whose shapes stay the same"
                        : "fix what the condition hangs on with --const");
    }
    return TOKEN;
}

const nw_op nw_op_end = {.name = "end", .attrs_size = sizeof(int), .infer = infer_end};

static nw_type infer_result(nw_job *job, const nw_node *node) {
    (void)job;
    int count = 0;
    return nw_region_values(node->inputs[0]->producer, &count)[node->attrs.index]->type;
}

static void describe_result(nw_text *text, const nw_node *node) {
    nw_text_print(text, " %d", node->attrs.index);
}

const nw_op nw_op_result = {
    .name = "result",
    .attrs_size = sizeof(int),
    .infer = infer_result,
    .describe = describe_result,
};

bool nw_is_control(const nw_node *node) { return !node->op->reference && !nw_only_arranges(node); }

static void take_results(nw_graph *graph, nw_value *token, nw_value **values, int count) {
    for (int i = 0; i < count; i++)
        values[i] = nw_graph_add_node(graph, &nw_op_result, &token, 1, &i);
}

void nw_begin_if(nw_graph *graph, nw_value *condition) {
    graph->region = nw_graph_add_node(graph, &nw_op_if, &condition, 1, &(int){0})->producer;
}

void nw_begin_while(nw_graph *graph, nw_value **carried, int count) {
    graph->region = nw_graph_add_node(graph, &nw_op_while, carried, count, &(int){0})->producer;
    take_results(graph, graph->region->output, carried, count);
}

/* After the values, the node reads what a loop's body takes from before the loop. With that second
 * reader, no rewrite pulls a computation into the loop. */
static nw_value *close_region(nw_graph *graph, const nw_op *op, nw_value *const *values,
                              int count) {
    nw_node *opening = graph->region;
    NW_LIST(nw_value *) operands = {0};
    NW_PUSH(graph->job, operands, opening->output);
    for (int i = 0; i < count; i++)
        NW_PUSH(graph->job, operands, values[i]);
    for (const nw_node *node = opening->next; opening->op == &nw_op_while && node != graph->cursor;
         node = node->next) {
        for (int i = 0; i < node->input_count; i++) {
            nw_value *input = node->inputs[i];
            if (input && input->producer && input->readers == 1 && input->id < opening->output->id)
                NW_PUSH(graph->job, operands, input);
        }
    }
    graph->region = opening->region;
    return nw_graph_add_node(graph, op, operands.items, operands.count, &count);
}

void nw_begin_else(nw_graph *graph, nw_value *const *values, int count) {
    graph->region = close_region(graph, &nw_op_else, values, count)->producer;
}

void nw_hand_on_late(nw_graph *graph, nw_node *turn, nw_value *const *values, int count) {
    nw_value *token = turn->inputs[0];
    turn->inputs = NW_NEW_ARRAY(graph->job, nw_value *, count + 1);
    turn->inputs[0] = token;
    for (int i = 0; i < count; i++) {
        turn->inputs[1 + i] = values[i];
        values[i]->readers++;
    }
    turn->input_count = count + 1;
    turn->attrs.count = count;
}

void nw_end_region(nw_graph *graph, nw_value **values, int count) {
    take_results(graph, close_region(graph, &nw_op_end, values, count), values, count);
}
