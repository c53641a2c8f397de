#include "import/specialize.h"

#include "import/declared.h"
#include "import/names.h"

static nw_names inputs_behind(const nw_graph *graph, nw_value *const *values, int count) {
    bool *behind = NW_NEW_ARRAY(graph->job, bool, graph->value_count);
    for (int i = 0; i < count; i++)
        if (values[i])
            behind[values[i]->id] = true;
    for (const nw_node *node = graph->last; node; node = node->previous)
        for (int i = 0; behind[node->output->id] && i < node->input_count; i++)
            if (node->inputs[i])
                behind[node->inputs[i]->id] = true;
    nw_names names = {0};
    NW_FOR_EACH (input, graph->inputs)
        if (behind[input->value->id] && input->role == NW_PORT_PLAIN)
            NW_PUSH(graph->job, names, input->name);
    return names;
}

void nw_ask_for_constants(nw_graph *graph, nw_value *const *values, int count, const char *cause) {
    nw_job *job = graph->job;
    graph->wanted_constants = inputs_behind(graph, values, count);
    if (graph->wanted_constants.count == 0)
        nw_fail(job,
                "%s, but it changes as the model runs or is over the limits of folding; export the "
                "model with a constant there",
                cause);
    nw_text options = nw_text_new(job);
    NW_FOR_EACH (name, graph->wanted_constants)
        nw_text_print(&options, " --const %s=FILE", nw_printable(job, *name));
    nw_fail(job, "%s; fix it with%s", cause, options.chars);
}

typedef struct {
    nw_graph *graph;
    nw_builder *build;
    void *context;
} attempt;

static void make_attempt(nw_job *job, void *argument) {
    (void)job;
    const attempt *self = argument;
    self->build(self->graph, self->context);
}

bool nw_try_to_build(nw_graph *graph, nw_builder *build, void *context) {
    nw_job *job = graph->job;
    const nw_graph before = *graph;
    const char *file = job->file, *node = job->node;
    graph->wanted_constants = (nw_names){0};
    if (nw_job_try(job, make_attempt, &(attempt){graph, build, context}))
        return true;
    while (graph->last != before.last)
        nw_graph_remove_node(graph, graph->last);
    graph->region = before.region;
    graph->origin = before.origin;
    job->file = file;
    job->node = node;
    return false;
}

/* False unless all the inputs are fed. */
static bool fix_feeds(nw_job *job, nw_import_options *options, nw_names inputs) {
    int kept = 0, fed = options->feeds.count;
    NW_FOR_EACH (feed, options->feeds)
        kept += !feed->input || nw_names_find(inputs, feed->input) < 0;
    if (inputs.count == 0 || fed - kept != inputs.count)
        return false;
    options->feeds.count = 0;
    for (int i = 0; i < fed; i++) {
        nw_feed feed = options->feeds.items[i];
        if (nw_names_find(inputs, feed.input) < 0)
            options->feeds.items[options->feeds.count++] = feed;
        else
            NW_PUSH(job, options->constants, feed);
    }
    return true;
}

nw_graph *nw_specialize(nw_job *job, nw_import_options *options, nw_builder *build, void *context) {
    for (;;) {
        nw_graph *graph = nw_graph_new(job);
        if (nw_try_to_build(graph, build, context))
            return graph;
        if (!fix_feeds(job, options, graph->wanted_constants)) {
            if (options->outline)
                options->outline->is_open |= graph->wanted_constants.count > 0;
            nw_fail_again(job);
        }
        nw_notice(job, "the program hangs on the value of %s, so it is built for the one given",
                  nw_quote_all(job, graph->wanted_constants));
    }
}
