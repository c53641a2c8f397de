#include "layers.h"

#include "follow.h"
#include "graph/control.h"
#include "graph/op.h"
#include "import/names.h"
#include "trial.h"

#include <string.h>

typedef struct {
    const verification *of;
    tensors outputs;
    bool outputs_agree;
    turns *seen; /* By the id of a value of the model's graph. */
    inquiry result;
} examination;

/* The same sources, with the hook on. */
static tensors probe_with_hook(examination *self) {
    const nw_model *model = &self->of->model;
    turns *by_step;
    tensors outputs = run_trial(self->of, model->program, &by_step);
    const nw_step **whole = whole_steps(model->graph, model->program);
    for (int id = 0; id < model->graph->value_count; id++)
        if (whole[id])
            self->seen[id] = by_step[whole[id] - model->program->steps.items];
    return outputs;
}

/* ACL's class has no hook, so the same layers are planned again, with each as an output. */
static tensors probe_with_outputs(examination *self) {
    nw_job *job = self->of->job;
    const nw_model *model = &self->of->model;
    nw_graph *graph = model->graph;
    bool *has_step = NW_NEW_ARRAY(job, bool, graph->value_count + 1);
    NW_FOR_EACH (step, model->program->steps)
        has_step[step->value] = true;
    NW_LIST(int) shown = {0};
    NW_FOR_EACH_NODE (node, graph) {
        if (!nw_is_control(node) && !node->region && has_step[node->output->id + 1]) {
            nw_graph_add_output(graph, nw_format(job, "layer %d", shown.count), node->output);
            NW_PUSH(job, shown, node->output->id);
        }
    }
    const nw_backend **wishes = NW_NEW_ARRAY(job, const nw_backend *, graph->value_count);
    nw_apply_place_rules(graph, self->of->build.rules, wishes);
    nw_lower_options lower = self->of->build.lower;
    lower.wishes = wishes;
    const nw_program *probe = nw_build_program(graph, lower, 0);
    tensors outputs = run_trial(self->of, probe, NULL);
    for (int i = 0; i < shown.count; i++) {
        int index = self->outputs.count + i;
        nw_type type = nw_view_type(&probe->outputs.items[index].view);
        if (!nw_type_equal(&type, &outputs.items[index].type))
            nw_fail(job, "an output of the program has the wrong type");
        size_t count = (size_t)nw_shape_count(&type.shape);
        const bool *all = memset(NW_NEW_ARRAY(job, bool, count), true, count);
        NW_PUSH(job, self->seen[shown.items[i]], (turn){outputs.items[index].data, all});
    }
    return outputs;
}

/* The index of the first of the program's outputs that is not as wanted, or -1. */
static int first_unlike(const examination *self, tensors wanted, difference *found) {
    for (int i = 0; i < self->outputs.count; i++) {
        *found = compare(self->outputs.items[i], wanted.items[i], self->of->tolerance, 0);
        if (!agrees(found))
            return i;
    }
    return -1;
}

/* The steps of a value, and of those before it that were not compared. */
static divergence *blame(const examination *self, const nw_value *value, const parting *parted) {
    nw_job *job = self->of->job;
    const nw_model *model = &self->of->model;
    bool *suspect = NW_NEW_ARRAY(job, bool, model->graph->value_count);
    suspect[value->id] = true;
    for (const nw_node *node = model->graph->last; node; node = node->previous)
        for (int i = 0; suspect[node->output->id] && i < node->input_count; i++)
            if (node->inputs[i] && !parted->compared[node->inputs[i]->id])
                suspect[node->inputs[i]->id] = true;
    divergence *made = nw_duplicate(job, &(divergence){.found = parted->found}, sizeof *made);
    for (int index = 0; index < model->program->steps.count; index++) {
        const nw_step *step = &model->program->steps.items[index];
        if (step->value == 0 || !suspect[step->value - 1] || step->kernel == NW_KERNEL_TRANSFER)
            continue;
        NW_PUSH(job, made->steps, index);
        made->is_range |= step->value - 1 != value->id;
        NW_FOR_EACH (name, step->nodes)
            if (nw_names_find(made->nodes, *name) < 0)
                NW_PUSH(job, made->nodes, *name);
    }
    return made;
}

static const nw_value *output_value(const nw_graph *graph, int index) {
    const nw_port *port = graph->outputs.items;
    while (port->role != NW_PORT_PLAIN || index-- > 0)
        port++;
    return port->value;
}

/* Judges each step on the operands that the program gave it. */
static bool steps_are_sound(examination *self) {
    nw_graph *graph = self->of->model.graph;
    parting parted = follow(self->of, graph, self->seen, AT_EVERY_VALUE);
    if (parted.node) {
        self->result.divergence = blame(self, parted.node->output, &parted);
        return false;
    }
    int index = first_unlike(self, parted.outputs, &parted.found);
    if (index < 0)
        return true;
    const nw_value *output = output_value(graph, index);
    const divergence *last = blame(self, output, &parted);
    if (!parted.compared[output->id] && last->steps.count > 0)
        self->result.divergence = last;
    else
        self->result.remark = "Every layer is right, so an output is damaged after it is computed.";
    return false;
}

/* What was seen of a value of any age, through the rewrites that replaced it and through views. */
static turns seen_as(const examination *self, const nw_value *value) {
    while (value->replacement)
        value = value->replacement;
    const nw_node *node = value->producer;
    if (self->seen[value->id].count > 0 || !node || !node->op->view)
        return self->seen[value->id];
    nw_layout layout = nw_layout_dense(&node->inputs[0]->type.shape);
    node->op->view(node, &layout);
    nw_job *job = self->of->job;
    nw_dtype dtype = value->type.dtype;
    turns sources = seen_as(self, node->inputs[0]), views = {0};
    NW_FOR_EACH (source, sources) {
        const char *start =
            (const char *)source->data + (ptrdiff_t)layout.offset * nw_dtypes[dtype].size;
        NW_PUSH(job, views,
                (turn){gathered(job, start, dtype, &layout),
                       gathered(job, source->is_written + layout.offset, NW_BOOL, &layout)});
    }
    return views;
}

/* Holds the program's values against the graph as it is imported, which gives the same ids again.
 */
static void follow_source(examination *self) {
    nw_job *job = self->of->job;
    nw_import_options options = self->of->build.import;
    nw_graph *source = nw_import(job, &options);
    turns *seen = NW_NEW_ARRAY(job, turns, source->value_count);
    NW_FOR_EACH_NODE (node, source) {
        int id = node->output->id;
        const nw_value *first = id < self->of->imported.count ? self->of->imported.items[id] : NULL;
        if (first && nw_type_equal(&first->type, &node->output->type))
            seen[id] = seen_as(self, first);
    }
    parting parted = follow(self->of, source, seen, AT_DECISIONS);
    if (parted.node) {
        divergence drift = {parted.found, .nodes = nw_origin_names(job, parted.node->origin)};
        self->result.divergence = nw_duplicate(job, &drift, sizeof drift);
    }
    self->result.is_sound = !parted.node && first_unlike(self, parted.outputs, &parted.found) < 0;
    self->result.remark =
        self->result.is_sound
            ? "Every layer agrees: the outputs differ only because values are rounded or ranked "
              "another way."
            : "No step is wrong on its own operands. Either a rewrite of the graph changes the "
              "result, which -O0 would show, or the model magnifies rounding errors.";
}

static void examine(nw_job *job, void *argument) {
    examination *self = argument;
    const nw_model *model = &self->of->model;
    self->seen = NW_NEW_ARRAY(job, turns, model->graph->value_count);
    tensors again = (model->program->target->library ? probe_with_outputs : probe_with_hook)(self);
    difference found;
    if (first_unlike(self, again, &found) >= 0)
        self->result.remark =
            "No layer can be judged: a build that shows them gives other outputs.";
    else if (steps_are_sound(self) && !self->outputs_agree)
        follow_source(self);
}

inquiry examine_layers(const verification *self, tensors outputs, bool outputs_agree) {
    nw_job *job = self->job;
    examination state = {self, outputs, .outputs_agree = outputs_agree};
    void (*on_notice)(void *, const char *) = job->on_notice;
    job->on_notice = NULL; /* They have all been given once. */
    job->file = NULL;
    if (!nw_job_try(job, examine, &state))
        state.result.remark = nw_format(job, "The layers could not be examined: %s.", job->error);
    job->on_notice = on_notice;
    return state.result;
}
