#include "import/operands.h"

#include "import/names.h"

void nw_invalid(nw_job *job, const char *cause) {
    nw_fail(job, "%s; check the shapes of the model's inputs, or export it again", cause);
}

void nw_unsupported(nw_job *job, const char *feature) {
    nw_fail(job, "%s is not supported; export the model without it", feature);
}

/* The options that would make a value constant. */
static const char *constants_behind(const nw_graph *graph, const nw_value *value) {
    bool *behind = NW_NEW_ARRAY(graph->job, bool, graph->value_count);
    behind[value->id] = true;
    for (const nw_node *node = graph->last; node; node = node->previous)
        for (int i = 0; behind[node->output->id] && i < node->input_count; i++)
            if (node->inputs[i])
                behind[node->inputs[i]->id] = true;
    nw_text text = nw_text_new(graph->job);
    NW_FOR_EACH (input, graph->inputs)
        if (behind[input->value->id] && input->role == NW_PORT_PLAIN)
            nw_text_print(&text, " --const %s=FILE", nw_printable(graph->job, input->name));
    return text.chars;
}

nw_tensor nw_known(const nw_graph *graph, const nw_value *value, const char *name) {
    nw_job *job = graph->job;
    if (value->data)
        return nw_constant_tensor(value);
    const char *quoted = nw_quote(job, name), *options = constants_behind(graph, value);
    if (*options)
        nw_fail(job, "the value of %s must be known when compiling; fix it with%s", quoted,
                options);
    nw_fail(job,
            "the value of %s must be known when compiling, but it changes as the model runs or is "
            "too large to compute; export the model with a constant there",
            quoted);
}

nw_integers nw_known_ints(const nw_graph *graph, const nw_value *value, const char *name) {
    nw_job *job = graph->job;
    nw_tensor tensor = nw_known(graph, value, name);
    NW_VALID(job, nw_dtypes[tensor.type.dtype].kind == NW_SIGNED, "%s is %s, where integers belong",
             nw_quote(job, name), nw_type_text(job, &tensor.type));
    nw_integers integers = {0};
    for (int i = 0; i < nw_shape_count(&tensor.type.shape); i++)
        NW_PUSH(job, integers, nw_tensor_integer(&tensor, i));
    return integers;
}

int nw_axis(nw_job *job, int64_t axis, int rank) {
    NW_VALID(job, axis >= -rank && axis < rank, "there is no axis %lld among %d", (long long)axis,
             rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

nw_shape nw_shape_of(nw_job *job, nw_integers sizes) {
    nw_shape shape = {0};
    NW_FOR_EACH (size, sizes)
        nw_shape_append(job, &shape, *size);
    nw_shape_check(job, &shape);
    return shape;
}

int nw_rank_from(nw_job *job, const nw_value *x, int least) {
    NW_VALID(job, x->type.shape.rank >= least, "it needs at least %d axes, but gets %s", least,
             nw_type_text(job, &x->type));
    return x->type.shape.rank;
}
