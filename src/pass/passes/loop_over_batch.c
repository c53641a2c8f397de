/* The first layers of a network have large tensors and few weights, so a batch of them leaves the
 * cache for nothing. They run an item at a time, and the later layers share their weights as
 * before. */
#include "graph/scan.h"
#include "pass/match.h"
#include "pass/passes.h"
#include "pass/product.h"

/* Tensors of this size no longer stay in a core's share of the last-level cache. */
enum { SPILLED_BYTES = 4 << 20 };

typedef struct {
    nw_value *input;
    NW_LIST(nw_node *) nodes;
    nw_value **copies; /* By the id of a value. */
} batch_loop;

static bool spares_first_axis(const nw_node *node) {
    const nw_op *op = node->op;
    const nw_attrs *attrs = &node->attrs;
    return nw_is_product(node) || op == &nw_op_pool || op == &nw_op_map || op == &nw_op_chain ||
           op == &nw_op_reshape || (op == &nw_op_transpose && attrs->transpose.perm[0] == 0) ||
           (op == &nw_op_concat && attrs->axis > 0) ||
           (op == &nw_op_slice && attrs->slice.axis > 0) ||
           (op == &nw_op_pad && attrs->pad.begin[0] == 0 && attrs->pad.end[0] == 0) ||
           (op == &nw_op_reduce && attrs->reduce.axes.first > 0) ||
           (op == &nw_op_softmax && attrs->softmax.axes.first > 0) ||
           (op == &nw_op_norm && attrs->norm.axes.first > 0) ||
           (op == &nw_op_resize && attrs->resize.axes.first > 0);
}

static bool leads_with(const nw_value *value, int size) {
    return value->type.shape.rank > 0 && value->type.shape.dims[0] == size;
}

static bool suits_operand(const nw_node *node, int index, const nw_value *input) {
    const nw_value *operand = node->inputs[index];
    if (!operand)
        return true;
    if (nw_is_product(node) && (index == NW_WEIGHTS || index == NW_BIAS))
        return operand->data && (node->op != &nw_op_matmul || index == NW_BIAS ||
                                 operand->type.shape.rank == 2 || leads_with(operand, 1));
    if (operand->data)
        return leads_with(operand, 1);
    return (operand->producer || operand == input) &&
           leads_with(operand, input->type.shape.dims[0]);
}

/* Whether each item of the output comes from that item of the operands alone. */
static bool is_itemwise(const nw_node *node, const nw_value *input) {
    bool is = spares_first_axis(node) && leads_with(node->output, input->type.shape.dims[0]);
    for (int i = 0; is && i < node->input_count; i++)
        is = suits_operand(node, i, input);
    return is;
}

/* In bytes of an item that need not come from memory. */
static double gain_of(const nw_node *node, int batch) {
    double tensors = (double)nw_type_bytes(&node->output->type), constants = 0;
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i])
            *(node->inputs[i]->data ? &constants : &tensors) +=
                (double)nw_type_bytes(&node->inputs[i]->type);
    if (!node->op->reference)
        return 0;
    return (tensors > SPILLED_BYTES ? tensors / batch : 0) - constants;
}

/* The loop may end where a single value is all that the later nodes read. */
static void *find_loop(const nw_graph *graph) {
    batch_loop *loop = NW_NEW(graph->job, batch_loop);
    loop->input = graph->first ? graph->first->inputs[0] : NULL;
    if (!loop->input || loop->input->data || loop->input->type.shape.rank < 2 ||
        loop->input->type.shape.dims[0] < 2)
        return loop;
    loop->copies = NW_NEW_ARRAY(graph->job, nw_value *, graph->value_count);
    /* Copying the items in and out costs about this much. */
    double gain =
        -2.0 * (double)nw_type_bytes(&loop->input->type) / loop->input->type.shape.dims[0];
    double best = 0;
    int unread = 0, length = 0;
    for (nw_node *node = graph->first; node && is_itemwise(node, loop->input); node = node->next) {
        for (int i = 0; i < node->input_count; i++)
            unread -= node->inputs[i] && node->inputs[i]->producer;
        NW_PUSH(graph->job, loop->nodes, node);
        gain += gain_of(node, loop->input->type.shape.dims[0]);
        if (unread == 0 && gain > best) {
            best = gain;
            length = loop->nodes.count;
        }
        unread += node->output->readers;
    }
    loop->nodes.count = length;
    return loop;
}

static nw_value *build_item(nw_graph *graph, nw_value *item, nw_value **states, void *state) {
    (void)states;
    batch_loop *loop = state;
    loop->copies[loop->input->id] = item;
    NW_FOR_EACH (old, loop->nodes) {
        const nw_node *node = *old;
        nw_value **operands = nw_copy_operands(graph->job, node);
        for (int i = 0; i < node->input_count; i++)
            if (operands[i] && !operands[i]->data)
                operands[i] = loop->copies[operands[i]->id];
        nw_attrs attrs = node->attrs;
        if (node->op == &nw_op_reshape)
            attrs.shape.dims[0] = 1;
        graph->origin = node->origin;
        item = nw_graph_add_node(graph, node->op, operands, node->input_count, &attrs);
        loop->copies[node->output->id] = item;
    }
    graph->origin = NULL;
    return item;
}

static nw_value *loop_over_batch(nw_graph *graph, const nw_node *node, void *state) {
    batch_loop *loop = state;
    if (loop->nodes.count == 0 || node != loop->nodes.items[loop->nodes.count - 1])
        return NULL;
    nw_value *result = nw_scan(graph, &(nw_scan_spec){.sequence = loop->input,
                                                      .states = loop->copies,
                                                      .step = build_item,
                                                      .context = loop});
    /* Each copy has its own origin, and must not inherit those of all the others. */
    NW_FOR_EACH (old, loop->nodes)
        (*old)->origin = NULL;
    return result;
}

const nw_pass nw_pass_loop_over_batch = {"loop_over_batch", loop_over_batch, find_loop};
