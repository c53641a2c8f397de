/* Times a program's runs, whole and step by step, for `bench` and `inspect --profile`. */
#ifndef NW_DRIVER_TIMING_H
#define NW_DRIVER_TIMING_H

#include "driver/request.h"
#include "emit/report/report.h"
#include "runtime/context.h"

typedef struct {
    nw_job *job;
    const nw_program *program;
    nw_context *context;
    void (*run)(const void *state); /* Once, on that context. It fails through the job. */
    const void *state;
} nw_runner;

double nw_read_seconds(nw_request *asked);

nw_timing nw_time_runs(const nw_runner *model, double seconds, bool profile);

/* Fails with what nw_context_run() gave, and the names of the step's nodes. */
_Noreturn void nw_fail_run(nw_job *job, const nw_program *program, const nw_context *context,
                           int step, int status);

#endif
