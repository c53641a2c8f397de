#include "driver/timing.h"

#include "base/os.h"
#include "emit/report/words.h"

#include <stdlib.h>

/* A sample is one run, or the mean of a batch of runs where more than this many would fit the time.
 * That bounds memory, and keeps the cost of the clock out of a tiny model's time. */
enum { SAMPLES = 2000 };

enum { LONGEST_SECONDS = 24 * 60 * 60 };

static const double WARM_UP_SHARE = 0.1;

typedef NW_LIST(double) samples;

double nw_read_seconds(nw_request *asked) {
    const char *word = nw_value_of(asked, NW_OPTION_SECONDS);
    if (!word)
        return 1;
    char *end;
    double seconds = strtod(word, &end);
    if (*end || !(seconds > 0 && seconds <= LONGEST_SECONDS))
        nw_reject_value(asked, NW_OPTION_SECONDS, word,
                        nw_format(asked->job, "a number above 0 and up to %d", LONGEST_SECONDS));
    return seconds;
}

/* Returns how many runs make a sample. */
static int64_t warm_up(const nw_runner *model, double seconds) {
    double start = nw_os_seconds();
    int64_t runs = 0;
    do {
        model->run(model->state);
        runs++;
    } while (nw_os_seconds() - start < WARM_UP_SHARE * seconds);
    return 1 + (int64_t)((double)runs / WARM_UP_SHARE / SAMPLES);
}

static void sample_whole(const nw_runner *model, int64_t batch, samples *times) {
    double start = nw_os_seconds();
    for (int64_t run = 0; run < batch; run++)
        model->run(model->state);
    double ms = 1e3 * (nw_os_seconds() - start) / (double)batch;
    NW_PUSH(model->job, *times, ms);
}

typedef struct {
    samples *times; /* By step. */
    double share;
} stopwatch;

/* The parts of a step take about as long as each other, so the first stands for all. */
static void charge_step(void *state, const nw_span *span) {
    const stopwatch *watch = state;
    samples *times = &watch->times[span->step];
    if (span->part == 0)
        times->items[times->count - 1] += 1e3 * (span->end - span->begin) * watch->share;
}

/* The steps run in their order, so each finds the caches as a real run leaves them. */
static void sample_steps(const nw_runner *model, int64_t batch, samples *times) {
    for (int step = 0; step < model->program->steps.count; step++)
        NW_PUSH(model->job, times[step], 0);
    stopwatch watch = {times, 1 / (double)batch};
    nw_context_watch(model->context, charge_step, &watch);
    for (int64_t run = 0; run < batch; run++)
        model->run(model->state);
    nw_context_watch(model->context, NULL, NULL);
}

static int rising(const void *a, const void *b) {
    double difference = *(const double *)a - *(const double *)b;
    return (difference > 0) - (difference < 0);
}

/* Leaves the samples in rising order. */
static double median(samples times) {
    qsort(times.items, (size_t)times.count, sizeof *times.items, rising);
    return (times.items[(times.count - 1) / 2] + times.items[times.count / 2]) / 2;
}

/* Plain and profiled runs alternate, so that a machine's drift touches both alike. */
nw_timing nw_time_runs(const nw_runner *model, double seconds, bool profile) {
    int step_count = model->program->steps.count;
    samples whole = {0};
    samples *steps = NW_NEW_ARRAY(model->job, samples, step_count);
    nw_announce(model->job, "warming up");
    int64_t batch = warm_up(model, seconds);
    nw_announce(model->job, "measuring");
    double end = nw_os_seconds() + seconds;
    do {
        sample_whole(model, batch, &whole);
        if (profile)
            sample_steps(model, batch, steps);
    } while (nw_os_seconds() < end);

    nw_timing timing = {.runs = whole.count * batch, .median_ms = median(whole)};
    timing.min_ms = whole.items[0];
    if (profile) {
        double *step_ms = NW_NEW_ARRAY(model->job, double, step_count);
        for (int step = 0; step < step_count; step++)
            timing.steps_ms += step_ms[step] = median(steps[step]);
        timing.step_ms = step_ms;
    }
    return timing;
}

void nw_fail_run(nw_job *job, const nw_program *program, const nw_context *context, int step,
                 int status) {
    nw_fail(job, "step %d, which computes '%s': %s", step,
            nw_names_text(job, program->steps.items[step].nodes),
            nw_context_failure(context, status));
}
