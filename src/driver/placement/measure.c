#include "driver/placement/measure.h"

#include "base/os.h"
#include "driver/seeded.h"
#include "lower/partition.h"
#include "runtime/context.h"

#include <math.h>
#include <string.h>

enum { FEWEST_RUNS = 3 };

static const double LEAST_SECONDS = 0.05;

typedef struct {
    nw_graph *graph;
    nw_build_options options;
    nw_profile *profile;
    nw_strategy strategy;
} trial;

const nw_backend **nw_wishes_of(const nw_graph *graph, const nw_lower_options *options,
                                const nw_costs *costs, nw_strategy strategy) {
    const nw_backend **wishes = NW_NEW_ARRAY(graph->job, const nw_backend *, graph->value_count);
    const bool *on_device = strategy == NW_SPLIT ? nw_cheapest_placement(graph, costs) : NULL;
    for (int id = 0; id < graph->value_count; id++) {
        bool goes = on_device ? on_device[id] : strategy == NW_ALL_ON_DEVICE;
        wishes[id] = goes ? options->backend : options->fallback;
    }
    return wishes;
}

/* A run may overwrite its inputs. */
static void feed(nw_context *context, const nw_program *program, const nw_import_options *import) {
    for (int i = 0; i < program->inputs.count; i++) {
        const nw_program_port *input = &program->inputs.items[i];
        const nw_feed *given = nw_feed_for(import, input->name);
        nw_type type = nw_view_type(&input->view);
        if (given)
            memcpy(nw_context_input(context, i), given->tensor.data, input->view.buffer->size);
        else
            nw_fill_harmlessly(&type, nw_context_input(context, i), input->name);
    }
}

/* Returns its seconds. A failure that comes from the data is left for a real run to report. */
static double run_once(nw_job *job, const trial *t, nw_context *context,
                       const nw_program *program) {
    feed(context, program, &t->options.import);
    int failed_step = 0;
    double start = nw_os_seconds();
    int status = nw_context_run(context, &failed_step);
    double seconds = nw_os_seconds() - start;
    if (status & NW_DEVICE_FAILED)
        nw_fail(job, "%s", nw_context_failure(context, status));
    return seconds;
}

static void add_span(void *seconds, const nw_span *span) {
    if (span->part == 0)
        ((double *)seconds)[span->step] += span->end - span->begin;
}

/* Noise only ever adds, so each time is the least that was seen. */
static double *time_steps(nw_job *job, const trial *t, nw_context *context,
                          const nw_program *program) {
    double *least = NW_NEW_ARRAY(job, double, program->steps.count);
    for (int run = 0; run < FEWEST_RUNS; run++) {
        double *seconds = NW_NEW_ARRAY(job, double, program->steps.count);
        nw_context_watch(context, add_span, seconds);
        run_once(job, t, context, program);
        for (int i = 0; i < program->steps.count; i++)
            least[i] = run == 0 ? seconds[i] : fmin(least[i], seconds[i]);
    }
    nw_context_watch(context, NULL, NULL);
    return least;
}

static double time_runs(nw_job *job, const trial *t, nw_context *context,
                        const nw_program *program) {
    run_once(job, t, context, program);
    double least = INFINITY, start = nw_os_seconds();
    for (int run = 0; run < FEWEST_RUNS || nw_os_seconds() - start < LEAST_SECONDS; run++)
        least = fmin(least, run_once(job, t, context, program));
    return least;
}

/* The quickest transfer is taken as all latency, and the rest of the others as their bytes. */
static void fit_transfers(nw_costs *costs, const nw_program *program, const double *seconds) {
    double total = 0, bytes = 0;
    int count = 0;
    for (int i = 0; i < program->steps.count; i++) {
        const nw_step *step = &program->steps.items[i];
        if (step->kernel != NW_KERNEL_TRANSFER)
            continue;
        costs->transfer = count++ == 0 ? seconds[i] : fmin(costs->transfer, seconds[i]);
        total += seconds[i];
        bytes += (double)step->output.buffer->size;
    }
    costs->transfer_byte = bytes > 0 ? fmax(total - count * costs->transfer, 0) / bytes : 0;
}

/* A watched step is waited for, which a plain run spares it, so the steps are scaled to the run. */
static void charge_nodes(const trial *t, const nw_program *program, const double *seconds) {
    nw_costs *costs = &t->profile->costs;
    nw_space space = t->strategy == NW_ALL_ON_HOST ? NW_HOST : NW_DEVICE;
    double total = 0;
    for (int i = 0; i < program->steps.count; i++)
        total += seconds[i];
    double scale = total > 0 ? t->profile->run[t->strategy] / total : 0;
    for (int i = 0; i < program->steps.count; i++) {
        const nw_step *step = &program->steps.items[i];
        if (step->value && step->kernel != NW_KERNEL_TRANSFER && step->backend->space == space)
            (space == NW_HOST ? costs->on_host : costs->on_device)[step->value - 1] +=
                seconds[i] * scale;
    }
    if (space == NW_DEVICE)
        fit_transfers(costs, program, seconds);
}

static void run_trial(nw_job *job, void *argument) {
    const trial *t = argument;
    nw_graph graph = *t->graph;
    graph.job = job;
    job->budget.file_bytes = t->graph->job->budget.file_bytes;
    nw_lower_options lower = t->options.lower;
    lower.wishes = nw_wishes_of(&graph, &lower, &t->profile->costs, t->strategy);
    const nw_program *program = nw_build_program(&graph, lower, t->options.most_bytes);
    nw_context *context = nw_context_new(job, nw_executable_new(job, program, t->options.device));
    t->profile->run[t->strategy] = time_runs(job, t, context, program);
    if (t->strategy != NW_SPLIT)
        charge_nodes(t, program, time_steps(job, t, context, program));
}

nw_profile nw_measure(nw_graph *graph, const nw_build_options *options) {
    static const nw_strategy order[] = {NW_ALL_ON_DEVICE, NW_ALL_ON_HOST, NW_SPLIT};
    nw_profile profile = nw_profile_new(graph);
    NW_FOR_EACH_NODE (node, graph)
        if (!nw_can_place(options->lower.backend, node))
            profile.costs.on_device[node->output->id] = INFINITY;
    for (int i = 0; i < NW_COUNT_OF(order); i++) {
        /* Each trial has a job of its own, so that its weights are gone before the next. */
        nw_job *job = NW_NEW(graph->job, nw_job);
        bool ran = nw_job_try(job, run_trial, &(trial){graph, *options, &profile, order[i]});
        nw_job_release(job);
        if (!ran)
            nw_fail(graph->job, "%s", job->error);
    }
    return profile;
}
