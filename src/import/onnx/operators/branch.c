/* If. */
#include "graph/control.h"
#include "graph/lengths.h"
#include "import/names.h"
#include "import/onnx/scope.h"
#include "import/specialize.h"

enum { THEN, ELSE, BRANCHES };

typedef struct {
    nw_onnx_call *call;
    const nw_onnx_attribute *branches[BRANCHES];
    nw_onnx_item *items[BRANCHES];
} choice;

/* The tensors of all that a branch gives, in one list. */
static nw_values build_branch(choice *self, int which) {
    nw_onnx_call *call = self->call;
    self->items[which] = nw_onnx_build_graph(call, self->branches[which], NULL, 0);
    nw_values tensors = {0};
    for (int i = 0; i < call->output_count; i++)
        NW_FOR_EACH (tensor, self->items[which][i].tensors)
            NW_PUSH(call->job, tensors, *tensor);
    return tensors;
}

static void check_agreement(const choice *self, int output) {
    nw_onnx_call *call = self->call;
    const nw_onnx_item *a = &self->items[THEN][output], *b = &self->items[ELSE][output];
    const char *difference = NULL;
    if (a->kind != b->kind || a->tensors.count != b->tensors.count)
        difference = "holds more tensors in one branch than in the other";
    for (int i = 0; !difference && i < a->tensors.count; i++) {
        const nw_value *first = a->tensors.items[i], *second = b->tensors.items[i];
        const nw_type *one = &first->type, *other = &second->type;
        /* No constant input would settle sizes that follow from the data. */
        bool may_vary = (call->in[0]->follows_lengths || first->lengths || second->lengths) &&
                        one->dtype == other->dtype && one->shape.rank == other->shape.rank;
        if (!may_vary && !nw_type_equal(one, other))
            difference = nw_format(call->job, "is %s in one branch and %s in the other",
                                   nw_type_text(call->job, one), nw_type_text(call->job, other));
    }
    if (difference)
        nw_ask_for_constants(
            call->graph, call->in, 1,
            nw_format(call->job, "its output %d %s, so its condition must be known when compiling",
                      output, difference));
}

static void build_both(nw_graph *graph, void *context) {
    choice *self = context;
    nw_onnx_call *call = self->call;
    nw_begin_if(graph, call->in[0]);
    nw_values then = build_branch(self, THEN);
    nw_begin_else(graph, NULL, 0);
    nw_values tensors = build_branch(self, ELSE);
    for (int i = 0; i < call->output_count; i++)
        check_agreement(self, i);
    nw_end_if_with_lengths(graph, then.items, tensors.items, tensors.count);
    for (int i = 0, next = 0; i < call->output_count; i++) {
        nw_onnx_item *result = &call->results[i];
        *result = self->items[ELSE][i];
        result->tensors.items = result->tensors.count > 0 ? &tensors.items[next] : NULL;
        next += result->tensors.count;
    }
}

/* A branch that is meant for other inputs may well be invalid for these. */
static _Noreturn void blame_a_branch(const choice *self) {
    nw_onnx_call *call = self->call;
    nw_job *job = call->job;
    if (self->items[ELSE] || call->graph->wanted_constants.count > 0)
        nw_fail_again(job);
    job->file = job->node = NULL;
    nw_ask_for_constants(
        call->graph, call->in, 1,
        nw_format(job,
                  "%s\nto leave that branch out, the condition of %s must be known when compiling",
                  job->error, nw_quote(job, call->node->name)));
}

static nw_value *branch(nw_onnx_call *call) {
    choice self = {call, .branches = {nw_onnx_required(call, "then_branch", NW_ONNX_GRAPH),
                                      nw_onnx_required(call, "else_branch", NW_ONNX_GRAPH)}};
    for (int i = 0; i < BRANCHES; i++)
        NW_ONNX_VALID(call, self.branches[i]->graph->outputs.count == call->output_count,
                      "its %s does not have %d outputs", self.branches[i]->name,
                      call->output_count);
    nw_tensor condition = nw_constant_tensor(call->in[0]);
    NW_ONNX_VALID(call,
                  condition.type.dtype == NW_BOOL && nw_shape_count(&condition.type.shape) == 1,
                  "its condition is %s, not one bool", nw_type_text(call->job, &condition.type));
    if (condition.data) {
        int taken = nw_tensor_integer(&condition, 0) ? THEN : ELSE;
        call->results = nw_onnx_build_graph(call, self.branches[taken], NULL, 0);
    } else if (!nw_try_to_build(call->graph, build_both, &self)) {
        blame_a_branch(&self);
    }
    return NULL;
}

const nw_onnx_operator nw_onnx_branches[] = {{"If", 1, 1, branch, 0}, {0}};
