/* The guarded mode catches each fault that is planted in a real kernel, and names its step. */
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier): for setenv.

#include "lower/lower.h"
#include "plan/plan.h"
#include "plan/streams.h"
#include "runtime/cpu/kernels.h"
#include "runtime/guard.h"
#include "support/execute.h"
#include "support/trials.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { HEIGHT = 12, WIDTH = 4, CHANNELS = 4, ROW = WIDTH * CHANNELS, FLOATS = HEIGHT * ROW };

/* The steps. The middle two are a stream in two parts, and the last two fill a concat. */
enum { FIRST, INTO_WINDOW, WITH_SCRATCH, LAST };

typedef enum {
    NONE,
    OVERRUN,
    UNDERRUN,
    WINDOW_OVERRUN,
    SCRATCH_OVERRUN,
    INTO_NEIGHBOUR,
    OUTPUT_UNWRITTEN,
    SCRATCH_UNWRITTEN,
    NEIGHBOUR_UNWRITTEN,
    EARLY_DEATH,
    OVER_READ
} fault;

typedef struct {
    fault fault;
    int step;
    const char *words;
} trial;

static const trial *planted;
static nw_action honest;
static int scratch_bytes;

static int misbehave(const void *state, const nw_call *given) {
    nw_call call = *given;
    float *out = call.out[0], stale = call.scratch ? *(float *)call.scratch : 0;
    call.end -= planted->fault == OUTPUT_UNWRITTEN;
    int status = honest.run(state, &call);
    switch (planted->fault) {
    case OVERRUN: out[FLOATS] = 0; break;
    case UNDERRUN:
    case INTO_NEIGHBOUR: out[-1] = 1; break;
    case WINDOW_OVERRUN: out[call.end * ROW - call.out_skipped] = 0; break;
    case SCRATCH_OVERRUN: ((char *)call.scratch)[scratch_bytes] = 0; break;
    case SCRATCH_UNWRITTEN: out[0] = stale; break;
    case NEIGHBOUR_UNWRITTEN: out[0] = out[CHANNELS]; break;
    case OVER_READ: out[0] += 0 * ((const float *)call.in[0])[FLOATS]; break;
    default: break;
    }
    return status;
}

static nw_action bind_faulty(nw_job *job, void *session, const nw_step *step, nw_isa isa) {
    honest = nw_bind_on_host(job, session, step, isa);
    scratch_bytes = step->scratch.layout.shape.dims[0];
    return (nw_action){misbehave, honest.state};
}

static nw_program *program_with_fault(nw_job *job) {
    static const nw_backend faulty = {"faulty", NW_HOST, .bind = bind_faulty};
    const nw_window window = {{{3, 1, 1, 1, 1}, {1, 1, 1, 0, 0}}};
    const nw_pool_attrs pool = {window, .reduction = NW_MAXIMUM};
    nw_graph *graph = nw_graph_new(job);
    nw_type image = {NW_F32, NW_SHAPE(1, HEIGHT, WIDTH, CHANNELS)};
    nw_value *x = nw_pool(graph, nw_graph_add_input(graph, "x", image), pool);
    nw_value *weights = random_constant(graph, NW_F32, NW_SHAPE(CHANNELS, 3, 1, CHANNELS));
    nw_value *left = nw_conv(graph, nw_pool(graph, x, pool), weights, NULL,
                             (nw_conv_attrs){window, .groups = 1});
    nw_graph_add_output(graph, "y",
                        nw_concat(graph, (nw_value *[]){left, nw_pool(graph, x, pool)}, 2, 3));
    nw_program *program = nw_lower(
        graph, &(nw_lower_options){next_runnable_target(NULL), &nw_backend_cpu, .threads = 2});
    assert_int_equal(program->steps.count, LAST + 1);
    nw_stream_survey survey = nw_survey_streams(job, program);
    nw_join_group(&survey, (nw_step_group){INTO_WINDOW, 2, .band = 2, .parts = 2});
    nw_plan(job, program);
    program->steps.items[planted->step].backend = &faulty;
    if (planted->fault == EARLY_DEATH)
        program->steps.items[FIRST].output.buffer->last_step = WITH_SCRATCH;
    return program;
}

static void run_trial(nw_job *job, void *argument) {
    planted = argument;
    nw_context *context = context_for(job, program_with_fault(job));
    memset(nw_context_input(context, 0), 0, FLOATS * sizeof(float));
    for (int run = 0; run < 2; run++) {
        int step = -1, status = nw_context_run(context, &step);
        assert_int_equal(status, planted->words ? NW_GUARD_TRIPPED : NW_DONE);
        if (planted->words) {
            assert_int_equal(step, planted->step);
            assert_non_null(strstr(nw_context_failure(context, status), planted->words));
        }
    }
}

static void each_planted_fault_is_caught_in_its_step(void **unused) {
    (void)unused;
    static const trial all[] = {
        {NONE, WITH_SCRATCH, NULL},
        {OVERRUN, FIRST, "wrote outside a buffer"},
        {UNDERRUN, FIRST, "wrote outside a buffer"},
        {WINDOW_OVERRUN, INTO_WINDOW, "wrote outside a buffer"},
        {SCRATCH_OVERRUN, WITH_SCRATCH, "wrote outside a buffer"},
        {INTO_NEIGHBOUR, LAST, "wrote outside its part"},
        {OUTPUT_UNWRITTEN, FIRST, "left some of its output unwritten"},
        {SCRATCH_UNWRITTEN, WITH_SCRATCH, "read memory that holds no value"},
        {NEIGHBOUR_UNWRITTEN, WITH_SCRATCH, "read memory that holds no value"},
        {EARLY_DEATH, LAST, "read memory that holds no value"},
    };
    for (int i = 0; i < NW_COUNT_OF(all); i++)
        expect_success(run_trial, (void *)&all[i]);
}

static void a_read_past_the_end_is_caught_in_its_step(void **unused) {
    (void)unused;
    trial over_read = {OVER_READ, LAST, "read memory that holds no value"};
#ifdef NW_SANITIZED /* The sanitizer sees it first, and ends the process. */
    static char text[1 << 16];
    FILE *report = tmpfile();
    if (fork() == 0) {
        dup2(fileno(report), STDERR_FILENO);
        expect_success(run_trial, &over_read);
        _exit(0);
    }
    wait(NULL);
    assert_true(pread(fileno(report), text, sizeof text - 1, 0) > 0);
    fclose(report);
    assert_non_null(strstr(text, "use-after-poison"));
    assert_non_null(strstr(text, "It happened in step 3, pool_f32."));
#else
    expect_success(run_trial, &over_read);
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_planted_fault_is_caught_in_its_step),
        cmocka_unit_test(a_read_past_the_end_is_caught_in_its_step),
    };
    setenv("NNWELD_GUARD", "1", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
