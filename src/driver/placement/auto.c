#include "driver/placement/auto.h"

#include "base/cache.h"
#include "driver/placement/measure.h"
#include "graph/print.h"

typedef struct {
    nw_graph *graph;
    const nw_build_options *options;
    nw_profile profile;
} inquiry;

/* All that the times depend on, but the machine, whose cache it is. */
static const char *key_of(const nw_graph *graph, const nw_build_options *options) {
    const nw_lower_options *lower = &options->lower;
    nw_text key = nw_text_new(graph->job);
    nw_text_print(&key, "%s %s %s %s %d %d %d %zu\n", NW_VERSION, lower->backend->name,
                  options->device ? options->device : "", lower->target->name, lower->threads,
                  lower->winograd, lower->saves_memory, options->most_bytes);
    nw_graph_print(&key, graph);
    return key.chars;
}

static void find_profile(nw_job *job, void *argument) {
    inquiry *asked = argument;
    const nw_build_options *options = asked->options;
    options->lower.backend->device->require(job, options->device); /* A profile may outlive it. */
    nw_cache_entry entry =
        nw_cache_entry_for(job, "profiles-1/model", key_of(asked->graph, options));
    nw_bytes stored = nw_cache_read(job, entry);
    nw_text text = nw_text_new(job);
    nw_text_append(&text, stored.data, stored.size);
    asked->profile = nw_profile_new(asked->graph);
    if (nw_profile_parse(text.chars, asked->graph, &asked->profile))
        return;
    nw_announce(job, "timing each back end");
    asked->profile = nw_measure(asked->graph, options);
    text = nw_text_new(job);
    nw_profile_print(&text, asked->graph, &asked->profile);
    nw_cache_write(entry, (nw_bytes){(const uint8_t *)text.chars, text.size});
}

const nw_backend **nw_place_automatically(nw_graph *graph, const nw_build_options *options) {
    nw_job *job = graph->job;
    inquiry asked = {graph, options, .profile = {.run = {0}}};
    if (!nw_job_try(job, find_profile, &asked)) {
        /* A user who names a device wants to hear that it is not used. */
        if (options->device)
            nw_fail_again(job);
        nw_notice(job, "all steps run on %s, since %s failed: %s", options->lower.fallback->name,
                  options->lower.backend->name, job->error);
        return nw_wishes_of(graph, &options->lower, NULL, NW_ALL_ON_HOST);
    }
    return nw_wishes_of(graph, &options->lower, &asked.profile.costs,
                        nw_best_strategy(&asked.profile));
}
