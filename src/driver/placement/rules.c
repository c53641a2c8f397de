#include "driver/placement/rules.h"

#include "base/suggest.h"
#include "graph/op.h"

#include <string.h>

typedef enum { NOT_MET, BY_TYPE, BY_NAME } match;

static match match_of(const nw_place_rule *rule, nw_source_nodes sources) {
    match best = NOT_MET;
    NW_FOR_EACH (source, sources) {
        if (strcmp(source->name, rule->subject) == 0)
            return BY_NAME;
        if (strcmp(source->type, rule->subject) == 0)
            best = BY_TYPE;
    }
    return best;
}

void nw_apply_place_rules(const nw_graph *graph, nw_place_rules rules, const nw_backend **wishes) {
    nw_job *job = graph->job;
    struct {
        int met, declined;
    } *counts = nw_allocate(job, (size_t)rules.count, sizeof *counts);
    nw_names subjects = {0};
    for (const nw_node *node = rules.count > 0 ? graph->first : NULL; node; node = node->next) {
        nw_source_nodes sources = nw_origin_sources(job, node->origin);
        NW_FOR_EACH (source, sources) {
            NW_PUSH(job, subjects, source->type);
            NW_PUSH(job, subjects, source->name);
        }
        match best = BY_TYPE;
        for (int i = 0; i < rules.count; i++) {
            match found = match_of(&rules.items[i], sources);
            counts[i].met += found != NOT_MET;
            if (found < best)
                continue;
            best = found;
            if (node->op->reference && !rules.items[i].backend->method_for(node))
                counts[i].declined++;
            else
                wishes[node->output->id] = rules.items[i].backend;
        }
    }
    for (int i = 0; i < rules.count; i++) {
        const char *subject = nw_printable(job, rules.items[i].subject);
        if (counts[i].met == 0)
            nw_fail(
                job,
                "no step computes an operator or a node '%s'%s, so it cannot be placed; 'nnweld "
                "inspect' lists the nodes of each step",
                subject, nw_suggestion(job, rules.items[i].subject, subjects));
        if (counts[i].declined > 0)
            nw_notice(job, "%s cannot do %d of the steps of '%s', which stay where they were",
                      rules.items[i].backend->name, counts[i].declined, subject);
    }
}
