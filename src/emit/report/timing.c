/* Measured times, as text and as JSON. */
#include "emit/report/columns.h"
#include "emit/report/json.h"
#include "emit/report/report.h"
#include "emit/report/words.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* One step, or all the steps of one kernel. */
typedef struct {
    const char *kernel;
    int steps;
    int64_t macs;
    double ms;
    double share; /* Of the sum of all the steps' times. */
} cost;

typedef NW_LIST(cost) costs;

static double gmacs_per_second(int64_t macs, double ms) {
    return ms > 0 ? (double)macs / ms * 1e-6 : 0;
}

static cost step_cost(const nw_program *program, const nw_timing *timing, int index) {
    const nw_step *step = &program->steps.items[index];
    double ms = timing->step_ms[index];
    return (cost){nw_step_name(step), 1, step->macs, ms,
                  timing->steps_ms > 0 ? ms / timing->steps_ms : 0};
}

static costs step_costs(nw_job *job, const nw_program *program, const nw_timing *timing) {
    costs list = {0};
    for (int i = 0; i < program->steps.count; i++)
        NW_PUSH(job, list, step_cost(program, timing, i));
    return list;
}

static int slowest_first(const void *a, const void *b) {
    double difference = ((const cost *)b)->ms - ((const cost *)a)->ms;
    return (difference > 0) - (difference < 0);
}

static costs kernel_costs(nw_job *job, costs steps) {
    costs totals = {NW_NEW_ARRAY(job, cost, steps.count), 0};
    NW_FOR_EACH (step, steps) {
        cost *total = totals.items;
        while (total->kernel && strcmp(total->kernel, step->kernel) != 0)
            total++;
        totals.count += !total->kernel;
        *total = (cost){step->kernel, total->steps + 1, total->macs + step->macs,
                        total->ms + step->ms, total->share + step->share};
    }
    qsort(totals.items, (size_t)totals.count, sizeof(cost), slowest_first);
    return totals;
}

/* Three decimals, and more where that would leave under three digits. */
static const char *ms_text(nw_job *job, double ms) {
    return nw_format(job, "%.*f", 3 + (ms < 0.1) + (ms < 0.01) + (ms < 0.001), ms);
}

static void add_row(nw_columns *table, int number, const cost *spent, const char *output,
                    const char *nodes) {
    nw_job *job = table->job;
    double rate = gmacs_per_second(spent->macs, spent->ms);
    NW_ROW(table, nw_format(job, "%d", number), spent->kernel, nw_format(job, "%.4f", spent->ms),
           nw_format(job, "%.1f%%", 100 * spent->share),
           rate > 0 ? nw_format(job, "%.1f", rate) : "", output, nodes);
}

static void print_profile(nw_text *text, const nw_program *program, const nw_timing *timing) {
    nw_job *job = text->job;
    costs steps = step_costs(job, program, timing);
    nw_columns table = {.job = job, .alignments = "rlrrrll"};
    NW_ROW(&table, "step", "kernel", "ms", "share", "GMAC/s", "output", "nodes");
    for (int i = 0; i < steps.count; i++) {
        const nw_step *step = &program->steps.items[i];
        add_row(&table, i, &steps.items[i],
                nw_step_steers(step) ? "" : nw_shape_text(job, &step->output.layout.shape),
                nw_names_text(job, step->nodes));
    }
    nw_text_print(text, "By step\n");
    nw_columns_print(text, &table);

    table.cells = (nw_names){0};
    NW_ROW(&table, "steps", "kernel", "ms", "share", "GMAC/s", "", "");
    costs kernels = kernel_costs(job, steps);
    NW_FOR_EACH (kernel, kernels)
        add_row(&table, kernel->steps, kernel, "", "");
    nw_text_print(text, "\nBy kernel\n");
    nw_columns_print(text, &table);
    nw_text_print(text, "\n");
}

void nw_report_timing_text(nw_text *text, const nw_program *program, const nw_timing *timing) {
    nw_job *job = text->job;
    if (timing->step_ms)
        print_profile(text, program, timing);
    nw_text_print(text, "median %s ms, min %s ms, %.1f GMAC/s, %s run%s on the target %s\n",
                  ms_text(job, timing->median_ms), ms_text(job, timing->min_ms),
                  gmacs_per_second(nw_program_macs(program), timing->median_ms),
                  nw_count_text(job, (uint64_t)timing->runs), timing->runs == 1 ? "" : "s",
                  program->target->name);
}

static void json_cost(nw_text *text, cost spent) {
    nw_text_print(text, ", \"ms\": %g, \"share\": %g, \"gmacs_per_second\": %g", spent.ms,
                  spent.share, gmacs_per_second(spent.macs, spent.ms));
}

void nw_json_step_time(nw_text *text, const nw_program *program, const nw_timing *timing,
                       int step) {
    json_cost(text, step_cost(program, timing, step));
}

static void json_kernels(nw_text *text, costs kernels) {
    nw_text_print(text, ",\n  \"kernels\": [");
    for (int i = 0; i < kernels.count; i++) {
        const cost *kernel = &kernels.items[i];
        nw_json_item(text, i);
        nw_text_print(text, "\"kernel\": \"%s\", \"steps\": %d, \"macs\": %" PRId64, kernel->kernel,
                      kernel->steps, kernel->macs);
        json_cost(text, *kernel);
        nw_text_print(text, "}");
    }
    nw_text_print(text, "\n  ]");
}

void nw_json_times(nw_text *text, const nw_program *program, const nw_timing *timing) {
    if (timing->step_ms)
        json_kernels(text, kernel_costs(text->job, step_costs(text->job, program, timing)));
    nw_text_print(text, ",\n  \"runs\": %" PRId64 ",\n  \"median_ms\": %g,\n  \"min_ms\": %g",
                  timing->runs, timing->median_ms, timing->min_ms);
}

void nw_report_timing_json(nw_text *text, const nw_program *program, const nw_timing *timing) {
    nw_text_print(text, "{\n  \"target\": \"%s\",\n", program->target->name);
    if (timing->step_ms) {
        nw_text_print(text, "  \"steps\": [");
        for (int i = 0; i < program->steps.count; i++) {
            nw_json_item(text, i);
            nw_json_step(text, &program->steps.items[i]);
            nw_json_step_time(text, program, timing, i);
            nw_text_print(text, "}");
        }
        nw_text_print(text, "\n  ],\n");
    }
    nw_text_print(text, "  \"macs\": %" PRId64, nw_program_macs(program));
    nw_json_times(text, program, timing);
    nw_text_print(text, "\n}\n");
}
