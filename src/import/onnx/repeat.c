#include "import/onnx/repeat.h"

#include "base/limits.h"
#include "graph/control.h"
#include "import/specialize.h"

/* A short loop is always unrolled. A long one is only where its shapes change or hang on its turn,
 * or where that folds it away. */
enum { SHORT_LOOP = 4 };

/* The variables of a loop in the graph. The scan outputs come last. */
enum { GOES_ON, INDEX, FIRST_CARRIED };

typedef struct {
    const nw_onnx_repetition *spec;
    nw_onnx_turn first;
    nw_value *limit;
    bool reaches_limit; /* The condition is known to hold until then. */
    nw_onnx_item *results;
} loop;

static int64_t integer_in(const nw_value *constant) {
    nw_tensor tensor = nw_constant_tensor(constant);
    return nw_tensor_integer(&tensor, 0);
}

static bool surely_holds(const nw_value *condition) {
    return condition->data && integer_in(condition);
}

/* Returns the scan outputs, and leaves the rest in the turn. */
static nw_values take_turn(const loop *self, nw_onnx_turn *turn) {
    const nw_onnx_repetition *spec = self->spec;
    nw_job *job = spec->call->job;
    turn->condition = nw_scalar(spec->call->graph, NW_BOOL, 1);
    turn->carried = spec->body(spec->call, turn, spec->context);
    nw_values scans = {0};
    for (int i = 0; i < spec->scan_count; i++)
        NW_PUSH(job, scans,
                nw_onnx_tensor_of(job, &turn->carried[spec->carried_count + i], "a scan output"));
    return scans;
}

/* `condition` is the body's, or NULL. */
static _Noreturn void need_count(const loop *self, nw_value *condition, const char *cause) {
    nw_onnx_call *call = self->spec->call;
    if (self->limit && self->limit->data && surely_holds(self->first.condition) &&
        (!condition || surely_holds(condition)))
        nw_fail(call->job,
                "%s, and it has more than the limit of %d turns to unroll; export the model "
                "without that",
                cause, NW_MAX_UNROLLED_TURNS);
    nw_ask_for_constants(
        call->graph, (nw_value *[]){self->limit, self->first.condition, condition}, 3,
        nw_format(call->job, "%s, so its count of turns must be known when compiling", cause));
}

/* Zeros for the scan outputs of so many turns. A turn that nothing reads tells their types. */
static nw_values room_for_scans(const loop *self, int64_t turns) {
    nw_graph *graph = self->spec->call->graph;
    nw_onnx_turn trial = self->first;
    nw_values scans = self->spec->scan_count > 0 ? take_turn(self, &trial) : (nw_values){0};
    NW_FOR_EACH (scan, scans) {
        nw_shape shape = nw_unsqueeze(graph, *scan, 1)->type.shape;
        /* Exporters write a huge limit for none, and the condition then tells what is amiss. */
        if (turns >= NW_MAX_ELEMENTS / nw_max(nw_shape_count(&shape), 1))
            need_count(self, trial.condition, "it has scan outputs");
        shape.dims[0] = turns > 0 ? (int)turns : 0;
        *scan = nw_constant(graph, (nw_type){(*scan)->type.dtype, shape}, NULL);
    }
    return scans;
}

/* Returns the count of turns, or -1 if that is not known or too large. */
static int unroll(const loop *self) {
    const nw_onnx_repetition *spec = self->spec;
    nw_onnx_call *call = spec->call;
    if (self->limit && !self->limit->data)
        return -1;
    nw_values *scans = NW_NEW_ARRAY(call->job, nw_values, spec->scan_count);
    nw_onnx_turn turn = self->first;
    int turns = 0;
    for (; !self->limit || turns < integer_in(self->limit); turns++) {
        if (turn.condition->data && !integer_in(turn.condition))
            break;
        if (!turn.condition->data || turns == NW_MAX_UNROLLED_TURNS)
            return -1;
        turn.index = nw_scalar(call->graph, NW_I64, turns);
        nw_values outputs = take_turn(self, &turn);
        for (int i = 0; i < outputs.count; i++)
            NW_PUSH(call->job, scans[i], outputs.items[i]);
    }
    for (int i = 0; i < spec->carried_count; i++)
        self->results[i] = turn.carried[i];
    nw_values empty = turns == 0 ? room_for_scans(self, 0) : (nw_values){0};
    for (int i = 0; i < spec->scan_count; i++)
        self->results[spec->carried_count + i] = nw_onnx_one(
            call->job,
            turns == 0 ? empty.items[i] : nw_stack(call->graph, scans[i].items, scans[i].count, 0));
    return turns;
}

static nw_value *goes_on(const loop *self, nw_value *index, nw_value *condition) {
    nw_graph *graph = self->spec->call->graph;
    if (!self->limit)
        return condition;
    nw_value *within = nw_binary(graph, NW_FN_LESS, index, self->limit);
    return self->reaches_limit || surely_holds(condition)
               ? within
               : nw_binary(graph, NW_FN_AND, within, condition);
}

static nw_values first_variables(const loop *self) {
    const nw_onnx_repetition *spec = self->spec;
    nw_job *job = spec->call->job;
    nw_values variables = {0};
    NW_PUSH(job, variables, goes_on(self, self->first.index, self->first.condition));
    NW_PUSH(job, variables, self->first.index);
    for (int i = 0; i < spec->carried_count; i++) {
        if (self->first.carried[i].kind != NW_ONNX_ONE)
            need_count(self, NULL, "it carries a sequence or an optional");
        NW_PUSH(job, variables, self->first.carried[i].tensors.items[0]);
    }
    if (spec->scan_count == 0)
        return variables;
    if (!self->limit || !self->limit->data || !surely_holds(self->first.condition))
        need_count(self, NULL, "it has scan outputs");
    nw_values scans = room_for_scans(self, integer_in(self->limit));
    NW_FOR_EACH (scan, scans)
        NW_PUSH(job, variables, *scan);
    return variables;
}

static void roll_turn(const loop *self, nw_value **variables) {
    const nw_onnx_repetition *spec = self->spec;
    nw_graph *graph = spec->call->graph;
    nw_job *job = graph->job;
    nw_value **carried = variables + FIRST_CARRIED, **rooms = carried + spec->carried_count;
    nw_onnx_item *items = NW_NEW_ARRAY(job, nw_onnx_item, spec->carried_count);
    for (int i = 0; i < spec->carried_count; i++)
        items[i] = nw_onnx_one(job, carried[i]);
    nw_onnx_turn turn = {variables[INDEX], .carried = items};
    nw_values scans = take_turn(self, &turn);

    if (scans.count > 0 && !self->reaches_limit && !surely_holds(turn.condition))
        need_count(self, turn.condition, "it has scan outputs");
    for (int i = 0; i < spec->carried_count; i++) {
        const nw_onnx_item *next = &turn.carried[i];
        if (next->kind != NW_ONNX_ONE ||
            !nw_type_equal(&next->tensors.items[0]->type, &carried[i]->type))
            need_count(self, turn.condition, "what it carries changes its shape");
        carried[i] = next->tensors.items[0];
    }
    for (int i = 0; i < scans.count; i++) {
        nw_value *place = nw_raise(graph, turn.index, rooms[i]->type.shape.rank);
        rooms[i] = nw_scatter_along(graph, rooms[i], place, nw_unsqueeze(graph, scans.items[i], 1),
                                    (nw_scatter_attrs){.axis = 0});
    }
    variables[INDEX] = nw_with_scalar(graph, NW_FN_ADD, turn.index, 1);
    variables[GOES_ON] = goes_on(self, variables[INDEX], turn.condition);
}

static void roll(nw_graph *graph, void *context) {
    const loop *self = context;
    nw_values variables = first_variables(self);
    nw_begin_while(graph, variables.items, variables.count);
    roll_turn(self, variables.items);
    nw_end_region(graph, variables.items, variables.count);
    for (int i = FIRST_CARRIED; i < variables.count; i++)
        self->results[i - FIRST_CARRIED] = nw_onnx_one(graph->job, variables.items[i]);
}

static bool try_to_roll(nw_graph *graph, loop *self) {
    bool rolled = nw_try_to_build(graph, roll, self);
    graph->wanted_constants = (nw_names){0};
    return rolled;
}

/* Whether the loop's nodes so far read anything from before it but constants. */
static bool needs_a_run(const nw_graph *graph, const loop *self) {
    int first_id = self->first.index->id;
    for (const nw_node *node = graph->last; node && node->output->id > first_id;
         node = node->previous)
        for (int i = 0; i < node->input_count; i++)
            if (node->inputs[i] && !node->inputs[i]->data && node->inputs[i]->id < first_id)
                return true;
    return false;
}

nw_onnx_item *nw_onnx_repeat(const nw_onnx_repetition *spec, nw_value *condition,
                             const nw_onnx_item *carried) {
    nw_graph *graph = spec->call->graph;
    loop self = {
        spec,
        {nw_scalar(graph, NW_I64, 0), condition, carried},
        spec->limit,
        .results = NW_NEW_ARRAY(graph->job, nw_onnx_item, spec->carried_count + spec->scan_count)};
    bool is_long = !self.limit || !self.limit->data || integer_in(self.limit) > SHORT_LOOP;
    bool rolled = is_long && try_to_roll(graph, &self);
    if (rolled && needs_a_run(graph, &self))
        return self.results;
    int turns = unroll(&self);
    if (turns < 0 && !rolled) {
        roll(graph, &self); /* If it failed above, it now tells the user why. */
    } else if (turns > SHORT_LOOP && needs_a_run(graph, &self)) {
        /* Constants in the condition may have ended it, and with the count it may roll after all.
         */
        self.limit = nw_scalar(graph, NW_I64, turns);
        self.reaches_limit = true;
        try_to_roll(graph, &self);
    }
    return self.results;
}
