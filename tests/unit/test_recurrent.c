/* What the recurrent layers do at the ends of their sequences. */
#include "graph/ops.h"
#include "import/recurrent.h"
#include "runtime/context.h"
#include "support/execute.h"
#include "support/unit.h"

#include <string.h>

enum { STEPS = 3, BATCH = 2 };

/* A layer that keeps a running sum, from 100. `want` ends with the last states. */
static void expect_sums(nw_graph *graph, nw_recurrence layer, const float want[STEPS + 1][BATCH]) {
    static const float items[STEPS][BATCH] = {{1, 10}, {2, 20}, {4, 40}};
    layer.sequence = nw_graph_add_input(graph, "x", (nw_type){NW_F32, NW_SHAPE(STEPS, BATCH, 1)});
    layer.input_weights = layer.recurrent_weights = nw_raise(graph, nw_scalar(graph, NW_F32, 1), 2);
    layer.hidden = nw_constant(graph, (nw_type){NW_F32, NW_SHAPE(BATCH, 1)}, (float[]){100, 100});
    nw_value *parts[2] = {nw_rnn(graph, &layer, (nw_operation){0})};
    parts[1] = nw_raise(graph, layer.hidden, 3);
    nw_graph_add_output(graph, "y", nw_concat(graph, parts, 2, 0));

    nw_context *context =
        context_for(graph->job, program_for(graph, next_runnable_target(NULL), &nw_backend_cpu));
    int failed_step = 0;
    memcpy(nw_context_input(context, 0), items, sizeof items);
    assert_int_equal(nw_context_run(context, &failed_step), NW_DONE);
    assert_memory_equal(nw_context_output(context, 0).data, want, (STEPS + 1) * sizeof want[0]);
}

static void a_short_sequence_keeps_its_state_and_gives_zeros(nw_job *job, void *unused) {
    (void)unused;
    static const float sums[2][STEPS + 1][BATCH] = {{{101, 110}, {103, 130}, {107, 0}, {107, 130}},
                                                    {{107, 130}, {106, 120}, {104, 0}, {107, 130}}};
    for (int backward = 0; backward < 2; backward++) {
        nw_graph *graph = nw_graph_new(job);
        nw_value *lengths =
            nw_constant(graph, (nw_type){NW_I32, NW_SHAPE(BATCH)}, (int32_t[]){3, 2});
        expect_sums(graph, (nw_recurrence){.backward = backward, .lengths = lengths},
                    sums[backward]);
    }
}

static void a_step_that_does_not_continue_starts_from_zero(nw_job *job, void *unused) {
    (void)unused;
    static const float flags[STEPS][BATCH] = {{0, 1}, {1, 1}, {1, 0}};
    static const float sums[STEPS + 1][BATCH] = {{1, 110}, {3, 130}, {7, 40}, {7, 40}};
    nw_graph *graph = nw_graph_new(job);
    nw_value *continues = nw_constant(graph, (nw_type){NW_F32, NW_SHAPE(STEPS, BATCH)}, flags);
    expect_sums(graph, (nw_recurrence){.continues = continues}, sums);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JOB_TEST(a_short_sequence_keeps_its_state_and_gives_zeros),
        JOB_TEST(a_step_that_does_not_continue_starts_from_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
