#include "lower/lower.h"

#include "base/limits.h"
#include "graph/control.h"
#include "lower/buffers.h"
#include "lower/homes.h"
#include "lower/variables.h"

#include <string.h>

typedef struct {
    nw_lowering *lowering;
    const nw_homes homes;
    int *opening_steps; /* By the id of a region's token. */
} walk;

static nw_view view_of(const walk *w, const nw_value *value) {
    if (!value)
        return (nw_view){0};
    if (value->data)
        return nw_constant_view(w->lowering, nw_constant_tensor(value));
    return nw_home_in(&w->homes, value, w->lowering->backend->space);
}

static void lower_view(const walk *w, const nw_node *node) {
    nw_view from = view_of(w, node->inputs[0]);
    nw_view to = view_of(w, node->output);
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every node has an output.
    if (to.buffer->kind == NW_BUFFER_CONSTANT) /* A view of one that was too large to fold. */
        return;
    /* Where strides cannot reshape the one side, they reshape the other, or a dense copy. */
    if (!node->op->view(node, &from.layout) && !nw_layout_reshape(&to.layout, &from.layout.shape)) {
        from = nw_derive_dense(w->lowering, &from);
        node->op->view(node, &from.layout);
    }
    nw_add_copy(w->lowering, &from, &to);
}

static void lower_concat(const walk *w, const nw_node *node) {
    const nw_method *method = w->lowering->backend->method_for(node);
    nw_view whole = view_of(w, node->output);
    nw_view *parts = NW_NEW_ARRAY(w->lowering->job, nw_view, node->input_count);
    for (int i = 0; i < node->input_count; i++)
        parts[i] = view_of(w, node->inputs[i]);
    if (method->join) {
        method->join(w->lowering, node, parts, &whole);
        return;
    }
    for (int i = 0, start = 0; i < node->input_count; i++) {
        nw_view to = nw_concat_part(node, &whole, i, start);
        nw_add_copy(w->lowering, &parts[i], &to);
        start += parts[i].layout.shape.dims[node->attrs.axis];
    }
}

/* A node's first step of two operands does its multiplying, with any later ones of that kind. Steps
 * around them pack, pad or finish. */
static void charge_macs(nw_step *steps, int count, int64_t macs) {
    while (count > 1 && !steps->inputs[1].buffer)
        steps++, count--;
    int sharers = 0;
    for (int i = 0; i < count; i++)
        sharers += strcmp(nw_step_name(&steps[i]), nw_step_name(steps)) == 0;
    for (int i = 0; i < count; i++)
        if (strcmp(nw_step_name(&steps[i]), nw_step_name(steps)) == 0)
            steps[i].macs = macs / sharers + (i == 0 ? macs % sharers : 0);
}

static void lower_computation(const walk *w, const nw_node *node) {
    nw_operands operands = {.output = view_of(w, node->output)};
    for (int i = 0; i < node->input_count; i++)
        operands.inputs[i] = view_of(w, node->inputs[i]);
    nw_program *program = w->lowering->program;
    int first = program->steps.count;
    w->lowering->backend->method_for(node)->lower(w->lowering, node, &operands);
    if (node->op->macs)
        charge_macs(program->steps.items + first, program->steps.count - first,
                    node->op->macs(node) * w->lowering->turns);
}

static void hand_on_values(const walk *w, const nw_node *marker, int first_step) {
    int count = 0;
    nw_value *const *values = nw_region_values(marker, &count);
    nw_view *views = NW_NEW_ARRAY(w->lowering->job, nw_view, count);
    for (int i = 0; i < count; i++)
        views[i] = view_of(w, values[i]);
    nw_assign_variables(w->lowering, w->homes.variables[marker->output->id], views, count,
                        first_step);
}

static int add_jump(const walk *w, const nw_node *marker, nw_kernel_id kind, nw_view condition) {
    nw_add_step(w->lowering, &(nw_launch){.kernel = kind}, &(nw_operands){.inputs = {condition}});
    return w->opening_steps[marker->output->id] = w->lowering->program->steps.count - 1;
}

static void lower_marker(const walk *w, const nw_node *node) {
    nw_program *program = w->lowering->program;
    if (node->op == &nw_op_if) {
        add_jump(w, node, NW_KERNEL_IF, view_of(w, node->inputs[0]));
    } else if (node->op == &nw_op_while) {
        hand_on_values(w, node, program->steps.count);
        int start = add_jump(w, node, NW_KERNEL_WHILE, w->homes.variables[node->output->id][0]);
        program->steps.items[start].may_not_end = node->attrs.turns == 0;
    } else {
        int opening = w->opening_steps[node->inputs[0]->id];
        hand_on_values(w, node, opening);
        int closing = add_jump(w, node, node->op == &nw_op_else ? NW_KERNEL_ELSE : NW_KERNEL_END,
                               (nw_view){0});
        nw_step *steps = program->steps.items;
        steps[opening].jump = closing + 1;
        steps[closing].jump = steps[opening].kernel == NW_KERNEL_WHILE ? opening : closing + 1;
    }
}

static double turns_of(const nw_node *node) {
    double turns = 1;
    for (const nw_node *region = node->region; region; region = region->region)
        if (region->op == &nw_op_while && region->attrs.turns > 0)
            turns *= region->attrs.turns;
    return turns;
}

/* Of the nodes that can do far more than their tensors hold. So no count of it overflows. */
static void check_work(const nw_graph *graph) {
    double work = 0;
    NW_FOR_EACH_NODE (node, graph)
        if (node->op->macs || node->op->terms)
            work += turns_of(node) * nw_node_work(node);
    if (work > NW_MAX_RUN_WORK)
        nw_fail(graph->job,
                "a run takes more than the limit of %g steps; check the shapes of the inputs",
                NW_MAX_RUN_WORK);
}

static void lower_node(const walk *w, const nw_node *node) {
    if (node->op->reference || (node->op->view && w->lowering->backend->method_for(node)->lower)) {
        lower_computation(w, node);
    } else if (node->op->view) {
        lower_view(w, node);
    } else if (node->op == &nw_op_concat) {
        lower_concat(w, node);
    } else if (node->op == &nw_op_result) {
        nw_view to = view_of(w, node->output);
        nw_add_copy(w->lowering, &w->homes.variables[node->inputs[0]->id][node->attrs.index], &to);
    } else {
        lower_marker(w, node);
    }
}

/* A value goes to its second home as soon as it exists, which is in the region of its producer. */
static void send_abroad(const walk *w, const nw_value *value, const nw_backend *device) {
    nw_operands operands = {{w->homes.of_value[value->id]}, w->homes.abroad[value->id]};
    if (!operands.output.buffer)
        return;
    nw_step *step =
        nw_add_step(w->lowering, &(nw_launch){NW_KERNEL_TRANSFER, .work = 1}, &operands);
    step->backend = device;
    step->nodes = (nw_names){0};
}

static const nw_backend *device_of(const walk *w, const nw_graph *graph) {
    const nw_backend *device = NULL;
    NW_FOR_EACH_NODE (node, graph) {
        const nw_backend *backend = w->homes.backends[node->output->id];
        if (backend->space == NW_DEVICE && device && backend != device)
            nw_fail(
                graph->job,
                "one model cannot use both %s and %s; place its steps on one of them, or on cpu",
                device->name, backend->name);
        device = backend->space == NW_DEVICE ? backend : device;
    }
    return device;
}

static bool is_all_zero(const char *bytes, const nw_type *type) {
    size_t size = nw_type_bytes(type);
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static nw_view initial_view(const walk *w, const nw_port *state) {
    if (!state->initial || is_all_zero(state->initial, &state->value->type))
        return (nw_view){0};
    return nw_constant_view(w->lowering, (nw_tensor){state->value->type, state->initial});
}

static void lower_inputs(const walk *w, const nw_graph *graph) {
    nw_program *program = w->lowering->program;
    NW_FOR_EACH (input, graph->inputs) {
        nw_view view = view_of(w, input->value);
        if (input->role == NW_PORT_STATE)
            NW_PUSH(graph->job, program->states, (nw_program_state){view, initial_view(w, input)});
        else
            NW_PUSH(graph->job, program->inputs,
                    (nw_program_port){input->name, view, .quantization = input->quantization});
    }
}

/* An output that no node computes is copied, so that writing the next input leaves it alone. */
static nw_view output_view(const walk *w, const nw_value *value) {
    nw_view view = view_of(w, value);
    if (value->producer)
        return view;
    nw_view copy = nw_new_view(w->lowering, NW_BUFFER_OUTPUT, value->type);
    nw_add_copy(w->lowering, &view, &copy);
    return copy;
}

static void lower_outputs(const walk *w, const nw_graph *graph) {
    nw_program *program = w->lowering->program;
    NW_LIST(nw_view) states = {0}, values = {0};
    NW_FOR_EACH (output, graph->outputs) {
        if (output->role == NW_PORT_STATE) {
            NW_PUSH(graph->job, states, view_of(w, output->state));
            NW_PUSH(graph->job, values, view_of(w, output->value));
        } else if (output->role == NW_PORT_SHAPE) {
            program->outputs.items[program->outputs.count - 1].shape =
                output_view(w, output->value);
        } else {
            NW_PUSH(graph->job, program->outputs,
                    (nw_program_port){output->name, output_view(w, output->value),
                                      .quantization = output->quantization});
        }
    }
    nw_assign_variables(w->lowering, states.items, values.items, states.count, 0);
}

static bool is_idle(const nw_program *program, nw_isa isa) {
    NW_FOR_EACH (step, program->steps)
        if (nw_isa_serving(isa, step->kernel) == isa)
            return false;
    return nw_isa_base(isa) != isa;
}

/* A variant that would leave every step to its base needs no code. */
static void drop_idle_isas(nw_job *job, nw_program *program) {
    const nw_target *target = program->target;
    nw_target *fewer = nw_duplicate(job, target, sizeof *target);
    fewer->isa_count = 0;
    for (int i = 0; i < target->isa_count; i++)
        if (i == target->isa_count - 1 || !is_idle(program, target->isas[i]))
            fewer->isas[fewer->isa_count++] = target->isas[i];
    program->target = fewer;
}

const nw_backend *nw_host_backend(const nw_lower_options *options) {
    return options->backend->space == NW_HOST ? options->backend : options->fallback;
}

nw_program *nw_lower(nw_graph *graph, const nw_lower_options *options) {
    check_work(graph);
    nw_job *job = graph->job;
    nw_program *program = NW_NEW(job, nw_program);
    program->target = options->target;
    program->reuses_inputs = options->saves_memory;
    program->threads = options->threads;
    const nw_backend *host = nw_host_backend(options);
    nw_lowering lowering = {
        .job = job, .program = program, .options = options, .backend = host, .turns = 1};
    walk w = {&lowering, nw_find_homes(&lowering, graph),
              NW_NEW_ARRAY(job, int, graph->value_count)};
    const nw_backend *device = device_of(&w, graph);
    lowering.backend = host;
    lower_inputs(&w, graph);
    NW_FOR_EACH (input, graph->inputs)
        send_abroad(&w, input->value, device);
    NW_FOR_EACH_NODE (node, graph) {
        lowering.nodes = nw_origin_names(job, node->origin);
        lowering.value = node->output->id + 1;
        lowering.turns = (int64_t)turns_of(node);
        lowering.backend = w.homes.backends[node->output->id];
        lower_node(&w, node);
        send_abroad(&w, node->output, device);
    }
    lowering.turns = 1;
    lowering.value = 0;
    lowering.backend = host;
    lowering.nodes = (nw_names){0};
    lower_outputs(&w, graph);
    nw_collect_buffers(job, program);
    drop_idle_isas(job, program);
    return program;
}
