/* Resource variables, branches and loops. */
#include "graph/control.h"
#include "import/names.h"
#include "import/tflite/subgraph.h"

#include <string.h>

static nw_value *var_handle(nw_tflite_call *call) {
    nw_tflite_importer *importer = call->importer;
    const char *container = nw_tflite_string(call, "container");
    const char *name = nw_tflite_string(call, "shared_name");
    const char *key = nw_format(call->job, "%zu:%s%s", strlen(container), container, name);
    void **handle = nw_table_slot(call->job, &importer->handles, key, strlen(key));
    if (!*handle) {
        *handle = nw_scalar(call->graph, NW_I32, importer->variables.count);
        nw_tflite_variable *variable = NW_NEW(call->job, nw_tflite_variable);
        variable->name = name;
        variable->handle = *handle;
        NW_PUSH(call->job, importer->variables, variable);
    }
    return *handle;
}

static nw_tflite_variable *resource(const nw_tflite_call *call) {
    NW_FOR_EACH (variable, call->importer->variables)
        if ((*variable)->handle == call->in[0])
            return *variable;
    nw_unsupported(call->job, "a handle that does not come straight from VAR_HANDLE");
}

static nw_value *read_variable(nw_tflite_call *call) {
    const nw_tflite_variable *variable = resource(call);
    if (!variable->value)
        nw_fail(call->job,
                "variable %s may be read before it is assigned; export the model with its "
                "initializer",
                nw_quote(call->job, variable->name));
    return variable->value;
}

static nw_value *assign_variable(nw_tflite_call *call) {
    resource(call)->value = call->in[1];
    return NULL;
}

/* The value of each variable so far. It is NULL for one that is not assigned yet. */
static nw_tflite_values snapshot(const nw_tflite_call *call) {
    nw_tflite_values values = {0};
    NW_FOR_EACH (variable, call->importer->variables)
        NW_PUSH(call->job, values, (*variable)->value);
    return values;
}

static nw_value *value_in(nw_tflite_values snapshot, int variable) {
    return variable < snapshot.count ? snapshot.items[variable] : NULL;
}

/* What it assigns is worked out now, and is the state's first value. */
static nw_value *call_once(nw_tflite_call *call) {
    nw_job *job = call->job;
    NW_SUPPORTED(job, !call->graph->region, "an initializer in a branch or a loop");
    nw_tflite_values before = snapshot(call);
    nw_tflite_inline(call, nw_tflite_int(call, "init_subgraph_index", 0), NULL, 0);
    for (int i = 0; i < call->importer->variables.count; i++) {
        nw_tflite_variable *variable = call->importer->variables.items[i];
        if (variable->value == value_in(before, i))
            continue;
        const char *name = nw_quote(job, variable->name);
        NW_SUPPORTED(job, !value_in(before, i), "initializing variable %s, which has a value,",
                     name);
        NW_SUPPORTED(job, variable->value->data, "a first value of %s that is not constant", name);
        variable->value = variable->state =
            nw_graph_add_state(call->graph, variable->name, nw_constant_tensor(variable->value));
    }
    return NULL;
}

/* A region carries the variables that had a value before it. Others lose theirs when it ends. */
static void pack_variables(const nw_tflite_call *call, nw_tflite_values before,
                           nw_tflite_values *values) {
    for (int i = 0; i < before.count; i++)
        if (before.items[i])
            NW_PUSH(call->job, *values, call->importer->variables.items[i]->value);
}

static void unpack_variables(const nw_tflite_call *call, nw_tflite_values before,
                             nw_value *const *values) {
    for (int i = 0; i < call->importer->variables.count; i++)
        call->importer->variables.items[i]->value = value_in(before, i) ? *values++ : NULL;
}

static nw_tflite_values run_subgraph(nw_tflite_call *call, int index, nw_value *const *inputs,
                                     int input_count, int output_count) {
    nw_tflite_values results = nw_tflite_inline(call, index, inputs, input_count);
    NW_VALID(call->job, results.count == output_count, "subgraph %d gives %d outputs, not %d",
             index, results.count, output_count);
    return results;
}

/* Whether the condition is known now to be this. */
static bool is_always(const nw_tflite_call *call, const nw_value *condition, bool truth) {
    const nw_type *type = &condition->type;
    NW_VALID(call->job, type->dtype == NW_BOOL && nw_shape_count(&type->shape) == 1,
             "its condition is %s, not one bool", nw_type_text(call->job, type));
    return condition->data && (*(const uint8_t *)condition->data != 0) == truth;
}

static nw_tflite_values run_branch(nw_tflite_call *call, int index) {
    return run_subgraph(call, index, call->in + 1, call->input_count - 1, call->output_count);
}

static nw_tflite_values either_branch(nw_tflite_call *call, int then, int otherwise) {
    nw_tflite_values before = snapshot(call);
    nw_tflite_values first = {0};
    pack_variables(call, before, &first);

    nw_begin_if(call->graph, call->in[0]);
    nw_tflite_values results = run_branch(call, then);
    pack_variables(call, before, &results);
    nw_begin_else(call->graph, results.items, results.count);
    unpack_variables(call, before, first.items);
    results = run_branch(call, otherwise);
    pack_variables(call, before, &results);
    nw_end_region(call->graph, results.items, results.count);
    unpack_variables(call, before, first.count > 0 ? results.items + call->output_count : NULL);
    return results;
}

static nw_value *branch(nw_tflite_call *call) {
    int then = nw_tflite_int(call, "then_subgraph_index", 0);
    int otherwise = nw_tflite_int(call, "else_subgraph_index", 0);
    nw_tflite_values results = is_always(call, call->in[0], true) ? run_branch(call, then)
                               : is_always(call, call->in[0], false)
                                   ? run_branch(call, otherwise)
                                   : either_branch(call, then, otherwise);
    for (int i = 0; i < call->output_count; i++)
        call->out[i] = results.items[i];
    return call->out[0];
}

/* A value that the body hands on untouched is not carried, so that weights stay constants and
 * handles stay known. */
static bool is_carried(const nw_tflite_subgraph *body, int index) {
    return body->inputs.items[index] != body->outputs.items[index];
}

/* The condition, then the outputs so far, then the variables. */
static nw_tflite_values pack_loop(const nw_tflite_call *call, const nw_tflite_subgraph *body,
                                  nw_tflite_values before, nw_value *condition) {
    nw_tflite_values carried = {0};
    NW_PUSH(call->job, carried, condition);
    for (int i = 0; i < call->output_count; i++)
        if (is_carried(body, i))
            NW_PUSH(call->job, carried, call->out[i]);
    pack_variables(call, before, &carried);
    return carried;
}

static void unpack_loop(nw_tflite_call *call, const nw_tflite_subgraph *body,
                        nw_tflite_values before, nw_tflite_values carried) {
    nw_value *const *next = carried.items + 1;
    for (int i = 0; i < call->output_count; i++)
        if (is_carried(body, i))
            call->out[i] = *next++;
    unpack_variables(call, before, next);
}

static nw_value *loop(nw_tflite_call *call) {
    int test = nw_tflite_int(call, "cond_subgraph_index", 0);
    int index = nw_tflite_int(call, "body_subgraph_index", 0);
    int count = call->input_count;
    const nw_tflite_subgraph *body = nw_tflite_subgraph_at(call, index);
    NW_VALID(call->job,
             call->output_count == count && body->inputs.count == count &&
                 body->outputs.count == count,
             "it has %d inputs, so it and its body must take and give as many", count);
    size_t bytes = (size_t)count * sizeof(nw_value *);
    memcpy(call->out, call->in, bytes);
    nw_value *condition = run_subgraph(call, test, call->out, count, 1).items[0];
    if (is_always(call, condition, false))
        return call->out[0];

    nw_tflite_values before = snapshot(call);
    nw_tflite_values carried = pack_loop(call, body, before, condition);
    nw_begin_while(call->graph, carried.items, carried.count);
    unpack_loop(call, body, before, carried);
    nw_tflite_values results = run_subgraph(call, index, call->out, count, count);
    for (int i = 0; i < count; i++)
        call->out[i] = results.items[i];
    condition = run_subgraph(call, test, call->out, count, 1).items[0];
    if (is_always(call, condition, true))
        nw_invalid(call->job, "its condition always holds, so it would never end");
    carried = pack_loop(call, body, before, condition);
    nw_end_region(call->graph, carried.items, carried.count);
    unpack_loop(call, body, before, carried);
    return call->out[0];
}

const nw_tflite_operator nw_tflite_controls[] = {
    {"ASSIGN_VARIABLE", NW_TFLITE_ANY, 2, 2, assign_variable, 0},
    {"CALL_ONCE", NW_TFLITE_ANY, 0, 0, call_once, 0},
    {"IF", NW_TFLITE_ANY, 1, NW_TFLITE_VARIADIC, branch, 0},
    {"READ_VARIABLE", NW_TFLITE_ANY, 1, 1, read_variable, 0},
    {"VAR_HANDLE", NW_TFLITE_ANY, 0, 0, var_handle, 0},
    {"WHILE", NW_TFLITE_ANY, 0, NW_TFLITE_VARIADIC, loop, 0},
    {0},
};
