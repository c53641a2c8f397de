/* What people and scripts read about a model. Whatever bytes its names hold, they stay text. */
#ifndef NW_EMIT_REPORT_REPORT_H
#define NW_EMIT_REPORT_REPORT_H

#include "base/text.h"
#include "graph/graph.h"
#include "program/program.h"

typedef struct {
    int64_t runs;
    double median_ms, min_ms;
    const double *step_ms; /* The median of each step, or NULL without a profile. */
    double steps_ms;       /* Their sum. */
} nw_timing;

/* A planned program: its inputs, outputs, steps and memory. `profile` may be NULL. */
void nw_report_text(nw_text *text, const nw_program *program, const nw_timing *profile);
void nw_report_json(nw_text *text, const nw_program *program, const nw_timing *profile);
void nw_report_html(nw_text *text, const char *title, const nw_program *program,
                    const nw_timing *profile);

/* One line of RAM, weights and multiply-adds. */
void nw_report_cost(nw_text *text, const nw_program *program);

/* A drawing for Graphviz. */
void nw_report_dot(nw_text *text, const nw_graph *graph);

/* A few lines on a tensor's values: their range, the first, and the largest. */
void nw_report_tensor(nw_text *text, const char *name, const nw_tensor *stored,
                      nw_quantization quantization);

/* The five best of each run of scores, with their places and their labels, which are printable. */
void nw_report_classes(nw_text *text, const char *name, const nw_tensor *stored,
                       nw_quantization quantization, nw_names labels);

void nw_report_timing_text(nw_text *text, const nw_program *program, const nw_timing *timing);
void nw_report_timing_json(nw_text *text, const nw_program *program, const nw_timing *timing);

/* The members that a timing adds to a step's JSON object, and to the whole report's. */
void nw_json_step_time(nw_text *text, const nw_program *program, const nw_timing *timing, int step);
void nw_json_times(nw_text *text, const nw_program *program, const nw_timing *timing);

#endif
