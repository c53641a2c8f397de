/* The search for groups goes by an estimate, so several of its answers are really placed. */
#include "plan/fit.h"

#include "base/text.h"
#include "plan/groupings.h"
#include "plan/order.h"
#include "plan/plan.h"

/* With no limit given, a quicker plan may take so much more than the least. */
static const double NEARLY = 1.03;

/* A way to make a plan. The plans themselves are too large to keep. */
typedef struct {
    const nw_program *program;
    nw_groupings *groupings;
    size_t limit;
    size_t bytes;
    double cost;
} candidate;

typedef NW_LIST(candidate) candidates;

static nw_program *plan_of(nw_job *job, candidate *way) {
    nw_program *copy = nw_program_copy(job, way->program);
    way->cost = nw_group_within(job, way->groupings, way->limit, copy);
    nw_plan(job, copy);
    way->bytes = nw_program_memory_bytes(copy);
    return copy;
}

static void measure(nw_job *job, void *way) { plan_of(job, way); }

static candidate try_limit(nw_job *job, const nw_program *program, nw_groupings *groupings,
                           double limit) {
    candidate tried = {program, groupings, .limit = (size_t)limit};
    nw_job_aside(job, measure, &tried);
    return tried;
}

static void add_candidates(nw_job *job, candidates *all, nw_program *program, size_t most_bytes) {
    static const double slacks[] = {1, 1.015, 1.03, 1.06, 1.12, 1.25};
    nw_groupings *groupings = nw_list_groupings(job, program);
    double least = (double)nw_least_estimate(groupings);
    for (int i = 0; i < NW_COUNT_OF(slacks); i++)
        NW_PUSH(job, *all, try_limit(job, program, groupings, least * slacks[i]));
    for (int i = 0; i < NW_COUNT_OF(slacks); i++) {
        double limit = ((double)most_bytes - (double)nw_instance_bytes(program)) / slacks[i];
        if (limit <= least)
            return;
        candidate tried = try_limit(job, program, groupings, limit);
        if (tried.bytes <= most_bytes) {
            NW_PUSH(job, *all, tried);
            return;
        }
    }
}

/* Of the step that ends the group in which the most is alive. */
static const char *name_at_peak(nw_job *job, const nw_program *program) {
    for (int index = program->peak_step; index >= 0 && index < program->steps.count; index--) {
        nw_names nodes = program->steps.items[index].nodes;
        if (nodes.count > 0)
            return nw_format(job, "the layer '%s'", nw_printable(job, nodes.items[0]));
    }
    return "the size of the inputs and outputs";
}

nw_program *nw_fit(nw_job *job, nw_program *program, size_t most_bytes) {
    candidates all = {0};
    add_candidates(job, &all, program, most_bytes);
    nw_program *reordered = nw_program_copy(job, program);
    if (nw_reorder_steps(job, reordered))
        add_candidates(job, &all, reordered, most_bytes);

    candidate *best = all.items;
    NW_FOR_EACH (other, all)
        best = other->bytes < best->bytes ? other : best;
    if (most_bytes > 0 && best->bytes > most_bytes)
        nw_fail(job,
                "no plan fits %zu bytes: the least is %zu, which %s sets; allow that much, or make "
                "that part of the model smaller",
                most_bytes, best->bytes, name_at_peak(job, plan_of(job, best)));
    size_t allowed = most_bytes > 0 ? most_bytes : (size_t)((double)best->bytes * NEARLY);
    NW_FOR_EACH (other, all)
        best = other->bytes <= allowed && other->cost < best->cost ? other : best;
    return plan_of(job, best);
}
