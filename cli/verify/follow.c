#include "follow.h"

#include "backend/backends.h"
#include "graph/control.h"
#include "graph/forest.h"
#include "graph/integer.h"
#include "graph/op.h"
#include "graph/ops.h"
#include "plan/plan.h"
#include "runtime/context.h"

#include <string.h>

const nw_step **whole_steps(const nw_graph *graph, const nw_program *program) {
    const nw_step **last = NW_NEW_ARRAY(graph->job, const nw_step *, graph->value_count);
    const nw_step **whole = NW_NEW_ARRAY(graph->job, const nw_step *, graph->value_count);
    NW_FOR_EACH (step, program->steps)
        if (step->value > 0)
            last[step->value - 1] = step;
    NW_FOR_EACH_NODE (node, graph) {
        const nw_step *step = last[node->output->id];
        const nw_type *type = &node->output->type;
        if (step && !nw_is_control(node) && step->output.dtype == type->dtype &&
            nw_shape_count(&step->output.layout.shape) == nw_shape_count(&type->shape))
            whole[node->output->id] = step;
    }
    return whole;
}

static void copy_elements(void *to, const nw_layout *to_layout, const void *from,
                          const nw_layout *from_layout, nw_dtype dtype) {
    const nw_shape *shape = &to_layout->shape;
    ptrdiff_t size = nw_dtypes[dtype].size;
    for (int index = nw_shape_count(shape); index-- > 0;) {
        ptrdiff_t target = 0, source = 0;
        for (int axis = shape->rank, rest = index; axis-- > 0; rest /= shape->dims[axis]) {
            target += rest % shape->dims[axis] * size * to_layout->strides[axis];
            source += rest % shape->dims[axis] * size * from_layout->strides[axis];
        }
        memcpy((char *)to + target, (const char *)from + source, (size_t)size);
    }
}

void *gathered(nw_job *job, const void *start, nw_dtype dtype, const nw_layout *layout) {
    nw_layout dense = nw_layout_dense(&layout->shape);
    void *copy = nw_allocate(job, 1, nw_type_bytes(&(nw_type){dtype, layout->shape}));
    copy_elements(copy, &dense, start, layout, dtype);
    return copy;
}

/* What is known of a value. */
typedef struct {
    const nw_node *node;
    const nw_step *step; /* After which it is compared. NULL if it is not. */
    bool is_adopted;
    bool comes_from_reals; /* With no compared value between. */
    int turn;
} checkpoint;

typedef struct {
    const verification *of;
    const turns *seen;
    checkpoint *points;
    const nw_program *program;
    nw_context *context;
    parting result;
} follower;

/* Whether a last bit of a real operand can change the result by much. */
static bool decides(const nw_node *node) {
    if (node->input_count == 0 || !node->inputs[0] || !is_real(node->inputs[0]->type.dtype))
        return false;
    nw_function function =
        node->op == &nw_op_map ? node->attrs.map.operation.function : NW_FN_IDENTITY;
    return !is_real(node->output->type.dtype) || node->op == &nw_op_forest ||
           function == NW_FN_SIGN || function == NW_FN_FLOOR || function == NW_FN_CEIL ||
           function == NW_FN_ROUND;
}

static void mark_checkpoints(follower *self, const nw_graph *graph, adoption adopts) {
    const nw_step **whole = whole_steps(graph, self->program);
    NW_FOR_EACH_NODE (node, graph) {
        int id = node->output->id;
        checkpoint *point = &self->points[id];
        point->node = node;
        point->step = self->seen[id].count > 0 ? whole[id] : NULL;
        for (int i = 0; i < node->input_count; i++) {
            const nw_value *operand = node->inputs[i];
            point->comes_from_reals |=
                operand &&
                (is_real(operand->type.dtype) ||
                 (!self->points[operand->id].step && self->points[operand->id].comes_from_reals));
        }
    }
    /* A value that is not seen hands the need on to its operands. */
    for (const nw_node *node = graph->last; node; node = node->previous) {
        checkpoint *point = &self->points[node->output->id];
        bool hands_on = decides(node) || (point->is_adopted && !point->step);
        for (int i = 0; hands_on && i < node->input_count; i++)
            if (node->inputs[i])
                self->points[node->inputs[i]->id].is_adopted = true;
        point->is_adopted |= adopts == AT_EVERY_VALUE || !is_real(node->output->type.dtype);
    }
}

/* ACL rounds each 8-bit layer in its own way. Elsewhere an integer may be a step off only where
 * reals that were not seen are rounded to it, and then it is rare. */
static difference judge(const follower *self, const checkpoint *point, nw_tensor got,
                        nw_tensor want) {
    enum { RARE = 100 };
    const nw_op *op = point->node->op;
    difference exact = compare(got, want, self->of->tolerance, 0);
    nw_dtype dtype = want.type.dtype;
    bool is_acl = self->of->build.lower.target->library && (dtype == NW_I8 || dtype == NW_U8) &&
                  op->reference;
    bool is_rounded = point->comes_from_reals && dtype != NW_BOOL &&
                      (op == &nw_op_map || op == &nw_op_chain || op == &nw_op_quantize) &&
                      exact.unequal <= 1 + nw_shape_count(&want.type.shape) / RARE;
    return is_acl || is_rounded ? compare(got, want, self->of->tolerance, 1) : exact;
}

/* Elements that the program left out are taken as right. */
static nw_tensor completed(nw_job *job, const turn *seen, const nw_tensor *want) {
    size_t size = (size_t)nw_dtypes[want->type.dtype].size;
    char *data = nw_duplicate(job, seen->data, nw_type_bytes(&want->type));
    for (int i = nw_shape_count(&want->type.shape); i-- > 0;)
        if (!seen->is_written[i])
            memcpy(data + i * size, (const char *)want->data + i * size, size);
    return (nw_tensor){want->type, data};
}

static void after_step(void *state, const nw_span *span) {
    follower *self = state;
    const nw_step *step = &self->program->steps.items[span->step];
    checkpoint *point = step->value > 0 ? &self->points[step->value - 1] : NULL;
    if (self->result.node || !point || point->step != step)
        return;
    const turns *seen = &self->seen[step->value - 1];
    if (point->turn == seen->count)
        return;
    const nw_view *view = &step->output;
    void *own = nw_context_place(self->context, view, NULL);
    nw_job *job = self->of->job;
    nw_tensor want = {point->node->output->type, gathered(job, own, view->dtype, &view->layout)};
    nw_tensor got = completed(job, &seen->items[point->turn++], &want);
    difference found = judge(self, point, got, want);
    self->result.compared[step->value - 1] = true;
    if (!agrees(&found)) {
        self->result.node = point->node;
        self->result.found = found;
    } else if (point->is_adopted) {
        nw_layout dense = nw_layout_dense(&view->layout.shape);
        copy_elements(own, &view->layout, got.data, &dense, view->dtype);
    }
}

parting follow(const verification *self, nw_graph *graph, const turns *seen, adoption adopts) {
    nw_job *job = self->job;
    nw_program *program = nw_lower(graph, &(nw_lower_options){.target = nw_target_named("native"),
                                                              .backend = &nw_backend_ref,
                                                              .threads = 1});
    nw_plan(job, program);
    const nw_executable *executable = nw_executable_new(job, program, NULL);
    follower state = {self, seen, NW_NEW_ARRAY(job, checkpoint, graph->value_count),
                      executable->program, .context = nw_context_new(job, executable)};
    state.result.compared = NW_NEW_ARRAY(job, bool, graph->value_count);
    mark_checkpoints(&state, graph, adopts);
    for (int i = 0; i < self->inputs.count; i++)
        memcpy(nw_context_input(state.context, i), self->inputs.items[i].data,
               nw_type_bytes(&self->inputs.items[i].type));
    nw_context_watch(state.context, after_step, &state);
    for (int run = 0, failed_step; run < self->runs && !state.result.node; run++) {
        int status = nw_context_run(state.context, &failed_step);
        if (status != NW_DONE && !state.result.node)
            nw_fail(job, "on the program's values, %s", nw_context_failure(state.context, status));
    }
    for (int i = 0; !state.result.node && i < self->model.program->outputs.count; i++)
        NW_PUSH(job, state.result.outputs, nw_context_output(state.context, i));
    return state.result;
}
