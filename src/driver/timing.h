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

/* Reals lie between 0 and 1, where roots and logarithms are defined. Other elements are 0 or 1,
 * which serve as indices and as masks. The input's name is the seed. */
void nw_fill_seeded(nw_job *job, const char *name, const nw_type *type, void *data);

double nw_read_seconds(nw_request *asked);

nw_timing nw_time_runs(const nw_runner *model, double seconds, bool profile);

/* Fails with what nw_context_run() gave, and the names of the step's nodes. */
_Noreturn void nw_fail_run(nw_job *job, const nw_program *program, const nw_context *context,
                           int step, int status);

#endif
