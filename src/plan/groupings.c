/* An output that overlaps its input lies a lead below it. So along a chain of overlaps each tensor
 * lies higher than the next, and the search, which goes from the last step back, carries that
 * height beside the cost. */
#include "plan/groupings.h"

#include "kernel/drive/stream.h"
#include "plan/cost.h"
#include "plan/lifetimes.h"
#include "plan/streams.h"

/* Costs are roughly instructions. */
enum { CALL_COST = 500, TALLEST_BAND = 8, MOST_ENDINGS = 6 };

typedef struct {
    nw_step_group group;
    int64_t bytes;   /* Alive during it, with no overlap. */
    int64_t working; /* The part of that in windows and scratch. */
    const nw_buffer *output, *overwritten;
    double cost;
} grouping;

/* A way to group all the steps from some step on. */
typedef struct ending {
    const grouping *first;
    const struct ending *rest;
    double cost;
    const nw_buffer *raised; /* It must lie at least this high. */
    int64_t height;
} ending;

typedef struct {
    NW_LIST(grouping) choices;
    ending endings[MOST_ENDINGS]; /* None is both cheaper and lower than another. */
    int ending_count;
} cut;

struct nw_groupings {
    nw_stream_survey survey;
    cut *cuts;     /* Before each step, and after the last. */
    int64_t plain; /* The peak with no streams. */
};

static int64_t larger(int64_t a, int64_t b) { return a > b ? a : b; }

static int64_t size_of(const nw_program *program, const nw_buffer *buffer) {
    return buffer && buffer->space == NW_HOST ? (int64_t)nw_aligned(program, buffer->size) : 0;
}

/* For each step, the bytes that earlier steps leave alive. */
static int64_t *inherited_bytes(nw_job *job, const nw_program *program) {
    int64_t *bytes = NW_NEW_ARRAY(job, int64_t, program->steps.count + 2);
    NW_FOR_EACH (each, program->buffers) {
        if ((*each)->kind != NW_BUFFER_CONSTANT && (*each)->first_step < (*each)->last_step) {
            bytes[(*each)->first_step + 1] += size_of(program, *each);
            bytes[(*each)->last_step + 1] -= size_of(program, *each);
        }
    }
    for (int i = 1; i <= program->steps.count; i++)
        bytes[i] += bytes[i - 1];
    return bytes;
}

/* Each turn calls every stage, which reads its weights again, and slides every window. */
static grouping weigh(const nw_stream_survey *survey, nw_step_group group, int64_t inherited) {
    const nw_program *program = survey->program;
    const nw_step *steps = &program->steps.items[group.first], *last = &steps[group.count - 1];
    size_t windows[NW_MAX_STAGES] = {0};
    if (group.count > 1)
        nw_measure_windows(survey, group, windows);
    grouping choice = {group, .output = last->output.buffer};
    int64_t scratch = 0;
    for (int i = 0; i < group.count; i++) {
        scratch = larger(scratch, size_of(program, steps[i].scratch.buffer) * group.parts);
        choice.working += (int64_t)nw_aligned(program, windows[i]);
        if (group.band > 0)
            choice.cost +=
                (CALL_COST + (double)windows[i] / 2 + (double)nw_constant_bytes(&steps[i])) *
                nw_divide_up(last->work, group.band) * (double)last->turns;
    }
    choice.working += scratch;
    choice.overwritten = group.band == 0 ? nw_overwritten_by(last, group.first) : NULL;
    bool is_new = choice.output && choice.output->first_step >= group.first && !choice.overwritten;
    choice.bytes = inherited + choice.working + (is_new ? size_of(program, choice.output) : 0);
    return choice;
}

static void list_choices(nw_groupings *all, int first, int64_t inherited) {
    const nw_stream_survey *survey = &all->survey;
    const nw_step *step = &survey->program->steps.items[first];
    cut *here = &all->cuts[first];
    grouping plain = weigh(survey, (nw_step_group){first, 1, .parts = 1}, inherited);
    nw_step_group shared = {first, 1, .parts = nw_parts_for(survey->program, first, 1)};
    all->plain = larger(all->plain, plain.bytes);
    NW_PUSH(survey->job, here->choices, plain);
    if (shared.parts > 1) {
        grouping quicker = weigh(survey, shared, inherited);
        quicker.cost = -nw_step_cost(step) * (shared.parts - 1) / shared.parts;
        NW_PUSH(survey->job, here->choices, quicker);
    }
    for (int count = 1; count <= NW_MAX_STAGES; count++) {
        if (!nw_can_stream(survey, first, count))
            continue;
        for (int band = 1; band <= TALLEST_BAND; band *= 2) {
            grouping choice =
                weigh(survey, (nw_step_group){first, count, band, .parts = 1}, inherited);
            if (count > 1)
                NW_PUSH(survey->job, here->choices, choice);
            if (nw_find_overlap(survey, &choice.group))
                NW_PUSH(survey->job, here->choices, choice);
        }
    }
}

nw_groupings *nw_list_groupings(nw_job *job, nw_program *program) {
    nw_find_lifetimes(program);
    nw_groupings *all = NW_NEW(job, nw_groupings);
    *all = (nw_groupings){nw_survey_streams(job, program),
                          NW_NEW_ARRAY(job, cut, program->steps.count + 1), 0};
    const int64_t *inherited = inherited_bytes(job, program);
    for (int first = 0; first < program->steps.count; first++)
        list_choices(all, first, inherited[first]);
    return all;
}

/* The ending that starts with this choice, and in `need` the arena during the choice. */
static ending prepend(const nw_program *program, const grouping *choice, const ending *rest,
                      int64_t *need) {
    ending whole = {choice, rest, choice->cost + rest->cost, rest->raised, rest->height};
    const nw_buffer *consumed = choice->group.consumed;
    int64_t gap = rest->raised == choice->output ? rest->height : 0;
    int64_t output = size_of(program, choice->output);
    int64_t tensors = output; /* From the arena's start to the end of those that have a height. */
    int64_t others = choice->bytes - output;
    if (consumed) {
        whole.raised = consumed;
        whole.height = larger(gap + choice->group.lead, 0);
        tensors = larger(gap + output, whole.height + size_of(program, consumed));
        others -= size_of(program, consumed);
        gap = gap < whole.height ? gap : whole.height;
    } else if (rest->raised == choice->output) {
        whole.raised = choice->overwritten;
        whole.height = choice->overwritten ? gap : 0;
        tensors += gap;
    }
    *need = tensors + (others <= gap ? 0 : others - (choice->working <= gap ? choice->working : 0));
    return whole;
}

static void admit(cut *here, const ending *candidate) {
    int kept = 0;
    for (int i = 0; i < here->ending_count; i++)
        if (here->endings[i].cost <= candidate->cost &&
            here->endings[i].height <= candidate->height)
            return;
    for (int i = 0; i < here->ending_count; i++)
        if (here->endings[i].cost < candidate->cost || here->endings[i].height < candidate->height)
            here->endings[kept++] = here->endings[i];
    /* Lowest first. When they are too many, one in the middle goes. */
    if (kept == MOST_ENDINGS) {
        kept--;
        for (int i = MOST_ENDINGS / 2; i < kept; i++)
            here->endings[i] = here->endings[i + 1];
    }
    here->ending_count = kept + 1;
    for (; kept > 0 && here->endings[kept - 1].height > candidate->height; kept--)
        here->endings[kept] = here->endings[kept - 1];
    here->endings[kept] = *candidate;
}

/* The cheapest way to group all the steps, or NULL if none keeps the limit. */
static const ending *search(nw_groupings *all, int64_t limit) {
    const nw_program *program = all->survey.program;
    all->cuts[program->steps.count].ending_count = 1;
    for (int first = program->steps.count - 1; first >= 0; first--) {
        cut *here = &all->cuts[first];
        here->ending_count = 0;
        NW_FOR_EACH (choice, here->choices) {
            const cut *next = here + choice->group.count;
            for (int i = 0; i < next->ending_count; i++) {
                int64_t need = 0;
                ending candidate = prepend(program, choice, &next->endings[i], &need);
                if (need <= limit)
                    admit(here, &candidate);
            }
        }
    }
    const cut *start = &all->cuts[0];
    return start->ending_count > 0 ? &start->endings[start->ending_count - 1] : NULL;
}

size_t nw_least_estimate(nw_groupings *groupings) {
    int64_t too_few = -1, enough = groupings->plain;
    while (enough - too_few > 1) {
        int64_t middle = too_few + (enough - too_few) / 2;
        *(search(groupings, middle) ? &enough : &too_few) = middle;
    }
    return (size_t)enough;
}

double nw_group_within(nw_job *job, nw_groupings *groupings, size_t limit, nw_program *copy) {
    const ending *best = search(groupings, (int64_t)limit);
    /* Dropping endings can lose, at one limit, a way that a lower one found. */
    if (!best)
        best = search(groupings, (int64_t)nw_least_estimate(groupings));
    nw_stream_survey survey = groupings->survey;
    survey.job = job;
    survey.program = copy;
    for (const ending *way = best; way->first; way = way->rest) {
        nw_step_group group = way->first->group;
        if (group.consumed)
            group.consumed = copy->buffers.items[group.consumed->id];
        nw_join_group(&survey, group);
    }
    return best->cost;
}
