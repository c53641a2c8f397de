#include "lower/lower.h"

#include "lower/homes.h"

static nw_view view_of(nw_lowering *lowering, const nw_view *homes, const nw_value *value) {
    if (!value)
        return (nw_view){0};
    return value->data ? nw_constant_view(lowering, nw_constant_tensor(value)) : homes[value->id];
}

static void copy_unless_there(nw_lowering *lowering, const nw_view *from, const nw_view *to) {
    if (from->buffer != to->buffer || !nw_layout_equal(&from->layout, &to->layout))
        nw_add_copy(lowering, from, to);
}

static void lower_view(nw_lowering *lowering, const nw_view *homes, const nw_node *node) {
    nw_view from = view_of(lowering, homes, node->inputs[0]);
    nw_view to = homes[node->output->id];
    /* Where strides cannot reshape the one side, they reshape the other, or a dense copy. */
    if (!node->op->view(node, &from.layout) && !nw_layout_reshape(&to.layout, &from.layout.shape)) {
        from = nw_derive_dense(lowering, &from);
        node->op->view(node, &from.layout);
    }
    copy_unless_there(lowering, &from, &to);
}

static void lower_concat(nw_lowering *lowering, const nw_view *homes, const nw_node *node) {
    for (int i = 0, start = 0; i < node->input_count; i++) {
        nw_view from = view_of(lowering, homes, node->inputs[i]);
        nw_view to = nw_concat_part(node, &homes[node->output->id], i, start);
        copy_unless_there(lowering, &from, &to);
        start += from.layout.shape.dims[node->attrs.axis];
    }
}

static void lower_computation(nw_lowering *lowering, const nw_view *homes, const nw_node *node) {
    nw_operands operands = {.output = homes[node->output->id]};
    for (int i = 0; i < node->input_count; i++)
        operands.inputs[i] = view_of(lowering, homes, node->inputs[i]);
    nw_choose_method(node, lowering->backend)->lower(lowering, node, &operands);
    nw_program *program = lowering->program;
    if (node->op->macs)
        program->steps.items[program->steps.count - 1].macs = node->op->macs(node);
}

/* An output that no node computes is copied, so that writing the next input leaves it alone. */
static nw_view output_view(nw_lowering *lowering, const nw_view *homes, const nw_value *value) {
    nw_view view = view_of(lowering, homes, value);
    if (value->producer)
        return view;
    nw_view copy = nw_new_view(lowering, NW_BUFFER_OUTPUT, value->type);
    nw_adopt(lowering, &copy);
    nw_add_copy(lowering, &view, &copy);
    return copy;
}

nw_program *nw_lower(nw_graph *graph, const nw_target *target, nw_backend backend) {
    nw_job *job = graph->job;
    nw_program *program = NW_NEW(job, nw_program);
    program->target = target;
    nw_lowering lowering = {.job = job, .program = program, .backend = backend};
    nw_view *homes = nw_find_homes(&lowering, graph);

    NW_FOR_EACH (input, graph->inputs) {
        nw_adopt(&lowering, &homes[input->value->id]);
        NW_PUSH(job, program->inputs, (nw_program_port){input->name, homes[input->value->id]});
    }
    NW_FOR_EACH_NODE (node, graph) {
        lowering.nodes = nw_origin_names(job, node->origin);
        if (node->op->view)
            lower_view(&lowering, homes, node);
        else if (node->op == &nw_op_concat)
            lower_concat(&lowering, homes, node);
        else
            lower_computation(&lowering, homes, node);
    }
    lowering.nodes = (nw_names){0};
    NW_FOR_EACH (output, graph->outputs) {
        nw_view view = output_view(&lowering, homes, output->value);
        NW_PUSH(job, program->outputs, (nw_program_port){output->name, view});
    }
    return program;
}
