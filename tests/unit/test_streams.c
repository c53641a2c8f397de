/* Random networks in random streams, bands and parts must give the bits of their plain plan. */
#include "graph/ops.h"
#include "lower/lower.h"
#include "plan/check.h"
#include "plan/fit.h"
#include "plan/lifetimes.h"
#include "plan/plan.h"
#include "plan/streams.h"
#include "support/execute.h"
#include "support/networks.h"
#include "support/unit.h"

enum { TRIAL_COUNT = 400, MOST_THREADS = 4 };

static nw_program *lowered(nw_graph *graph, int threads) {
    return nw_lower(graph, &(nw_lower_options){next_runnable_target(NULL), &nw_backend_cpu, threads,
                                               .winograd = false});
}

/* Returns the count of windows. */
static int group_at_random(nw_job *job, nw_program *program) {
    nw_stream_survey survey = nw_survey_streams(job, program);
    int windows = 0;
    for (int first = 0, count; first < program->steps.count; first += count) {
        count = random_int(1, 8);
        while (count > 1 && !nw_can_stream(&survey, first, count))
            count--;
        nw_step_group group = {first, count, count > 1 ? random_int(1, 4) : 0,
                               .parts = random_int(1, program->threads)};
        nw_join_group(&survey, group);
        windows += count - 1;
    }
    return windows;
}

static void run_trial(nw_job *job, void *windows) {
    nw_graph *graph = random_network(job);
    const void *input = random_input(graph);
    nw_program *plain = lowered(graph, 1);
    nw_plan(job, plain);
    nw_program *streamed = lowered(graph, random_int(1, MOST_THREADS));
    *(int *)windows += group_at_random(job, streamed);
    nw_plan(job, streamed);
    nw_check_plan(job, streamed);
    assert_memory_equal(run_in_arena(job, streamed, &input), run_in_arena(job, plain, &input),
                        nw_type_bytes(&graph->outputs.items[0].value->type));
}

static void streams_and_threads_change_no_bit(void **unused) {
    (void)unused;
    int windows = 0;
    for (int seed = 0; seed < TRIAL_COUNT; seed++) {
        seed_random((uint64_t)seed);
        expect_success(run_trial, &windows);
    }
    assert_true(windows > TRIAL_COUNT);
}

static void run_lean_trial(nw_job *job, void *overlaps) {
    nw_graph *graph = random_network(job);
    const void *input = random_input(graph);
    nw_program *plain = lowered(graph, 1);
    nw_plan(job, plain);
    nw_lower_options options = {next_runnable_target(NULL), &nw_backend_cpu, random_int(1, 2),
                                .saves_memory = true};
    nw_program *given = nw_lower(graph, &options), *lean = nw_fit(job, given, 0);
    size_t bytes = nw_program_memory_bytes(lean);
    assert_true(bytes * 100 <= (nw_instance_bytes(lean) + plain->arena_bytes) * 103);
    if (one_in(2)) {
        bytes += (size_t)random_int(0, (int)bytes);
        lean = nw_fit(job, given, bytes);
        assert_true(nw_program_memory_bytes(lean) <= bytes);
    }
    nw_check_plan(job, lean);
    NW_FOR_EACH (step, lean->steps)
        *(int *)overlaps += step->group.consumed != NULL;
    assert_memory_equal(run_in_arena(job, lean, &input), run_in_arena(job, plain, &input),
                        nw_type_bytes(&graph->outputs.items[0].value->type));
}

static void plans_for_memory_change_no_bit(void **unused) {
    (void)unused;
    int overlaps = 0;
    for (int seed = 0; seed < TRIAL_COUNT / 2; seed++) {
        seed_random((uint64_t)seed);
        expect_success(run_lean_trial, &overlaps);
    }
    assert_true(overlaps > TRIAL_COUNT / 2);
}

typedef enum {
    SHORT_LEAD,
    SMALL_WINDOW,
    SHARED_WINDOW,
    EARLY_RELEASE,
    OWN_VARIABLE,
    LATE_OUTPUT
} fault;

static void check_spoiled_stream(nw_job *job, void *argument) {
    nw_graph *graph = nw_graph_new(job);
    nw_value *x = nw_graph_add_input(graph, "x", (nw_type){NW_F32, NW_SHAPE(1, 12, 4, 4)});
    nw_pool_attrs pool = {{{{3, 1, 1, 1, 1}, {1, 1, 1, 0, 0}}}, .reduction = NW_MAXIMUM};
    for (int i = 0; i < 3; i++)
        x = nw_pool(graph, x, pool);
    nw_graph_add_output(graph, "y", x);
    nw_program *program = lowered(graph, 2);
    nw_find_lifetimes(program);
    nw_stream_survey survey = nw_survey_streams(job, program);
    nw_step_group group = {1, 2, .band = 1, .parts = 2};
    if (*(const fault *)argument == SHORT_LEAD) {
        group.parts = 1;
        assert_true(nw_find_overlap(&survey, &group));
    }
    nw_join_group(&survey, group);
    nw_plan(job, program);
    nw_check_plan(job, program);
    const nw_step *steps = program->steps.items;
    switch (*(const fault *)argument) {
    case SHORT_LEAD:
        steps[0].output.buffer->offset = 2 * program->arena_bytes;
        steps[2].output.buffer->offset = 2 * program->arena_bytes - (size_t)group.lead;
        program->arena_bytes *= 4;
        nw_check_plan(job, program);
        steps[2].output.buffer->offset += 64;
        break;
    case SMALL_WINDOW: steps[1].output.buffer->share -= 64; break;
    case SHARED_WINDOW: steps[1].output.buffer->share = 0; break;
    case EARLY_RELEASE: steps[0].output.buffer->last_step = 1; break;
    case OWN_VARIABLE:
        steps[0].output.buffer->kind = NW_BUFFER_VARIABLE;
        program->steps.items[2].output.buffer = steps[0].output.buffer;
        break;
    case LATE_OUTPUT: steps[2].output.buffer->first_step = 2; break;
    }
    nw_check_plan(job, program);
}

static void the_checker_catches_each_planted_fault(void **unused) {
    (void)unused;
    static const char *const words[] = {[SHORT_LEAD] = "overwrites rows that are still to be read",
                                        [SMALL_WINDOW] = "is too small a window",
                                        [SHARED_WINDOW] = "is shared by threads",
                                        [EARLY_RELEASE] = "does not last through its stream",
                                        [OWN_VARIABLE] =
                                            "overwrites rows that are still to be read",
                                        [LATE_OUTPUT] = "does not last through its stream"};
    for (fault planted = SHORT_LEAD; planted <= LATE_OUTPUT; planted++)
        expect_failure(check_spoiled_stream, &planted, words[planted]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(streams_and_threads_change_no_bit),
        cmocka_unit_test(plans_for_memory_change_no_bit),
        cmocka_unit_test(the_checker_catches_each_planted_fault),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
