/* State, branches and loops, from the builder to a run. */
#include "graph/control.h"
#include "graph/ops.h"
#include "graph/scan.h"
#include "pass/pass.h"
#include "plan/check.h"
#include "runtime/context.h"
#include "support/execute.h"
#include "support/unit.h"

#include <string.h>

static const nw_type PAIR = {NW_F32, {1, {2}}};

static nw_value *plus(nw_graph *graph, nw_value *a, nw_value *b) {
    return nw_binary(graph, NW_FN_ADD, a, b);
}

static nw_program *optimized_program(nw_graph *graph) {
    nw_optimize(graph, &(nw_pass_options){.optional_rewrites = true});
    return program_for(graph, next_runnable_target(NULL), &nw_backend_cpu);
}

static void expect_run(nw_context *context, const float *input, const float *want, size_t bytes) {
    int failed_step = 0;
    memcpy(nw_context_input(context, 0), input, bytes);
    assert_int_equal(nw_context_run(context, &failed_step), NW_DONE);
    assert_memory_equal(nw_context_output(context, 0).data, want, bytes);
}

#define EXPECT_PAIR(context, a, b, want_a, want_b)                                                 \
    expect_run(context, (float[]){a, b}, (float[]){want_a, want_b}, 2 * sizeof(float))

static void state_lasts_until_reset_and_is_updated_in_place(nw_job *job, void *unused) {
    (void)unused;
    nw_graph *graph = nw_graph_new(job);
    nw_value *x = nw_graph_add_input(graph, "x", PAIR);
    nw_value *sum = nw_graph_add_state(graph, "sum", (nw_tensor){PAIR, (float[]){10, 20}});
    nw_graph_add_output(graph, "y", nw_unary(graph, NW_FN_NEGATE, sum));
    nw_graph_set_next_state(graph, sum, plus(graph, sum, x));
    const nw_program *program = optimized_program(graph);
    assert_int_equal(copies_in(program), 0);
    nw_context *context = context_for(job, program);
    EXPECT_PAIR(context, 1, 2, -10, -20);
    EXPECT_PAIR(context, 1, 2, -11, -22);
    nw_context_reset(context);
    EXPECT_PAIR(context, 0, 0, -10, -20);
}

static void states_swap_and_keep_their_old_values_for_late_readers(nw_job *job, void *unused) {
    (void)unused;
    nw_graph *graph = nw_graph_new(job);
    nw_value *x = nw_graph_add_input(graph, "x", PAIR);
    nw_value *a = nw_graph_add_state(graph, "a", (nw_tensor){PAIR, (float[]){1, 2}});
    nw_value *b = nw_graph_add_state(graph, "b", (nw_tensor){PAIR, NULL});
    nw_graph_set_next_state(graph, a, plus(graph, b, x));
    nw_graph_set_next_state(graph, b, nw_slice(graph, a, (nw_slice_attrs){0, 1, 2, -1}));
    nw_graph_add_output(graph, "y", a);
    nw_context *context = context_for(job, optimized_program(graph));
    EXPECT_PAIR(context, 5, 7, 1, 2);
    EXPECT_PAIR(context, 10, 10, 5, 7);
    EXPECT_PAIR(context, 0, 0, 12, 11);
}

static void only_the_chosen_branch_runs_and_shares_nothing(nw_job *job, void *unused) {
    (void)unused;
    nw_graph *graph = nw_graph_new(job);
    nw_value *x = nw_graph_add_input(graph, "x", PAIR);
    nw_value *first = nw_slice(graph, x, (nw_slice_attrs){0, 0, 1, 1});
    nw_begin_if(graph, nw_with_scalar(graph, NW_FN_LESS, first, 2));
    nw_value *picked = nw_gather(graph, plus(graph, x, x), nw_cast(graph, first, NW_I32), 0);
    nw_value *value = nw_expand(graph, picked, PAIR.shape);
    nw_begin_else(graph, &value, 1);
    value = plus(graph, x, x);
    nw_end_region(graph, &value, 1);
    nw_graph_add_output(graph, "y", plus(graph, value, plus(graph, x, x)));
    nw_context *context = context_for(job, optimized_program(graph));
    EXPECT_PAIR(context, 1, 5, 12, 20);
    EXPECT_PAIR(context, 9, 5, 36, 20);
}

/* Adds |x| to x until the first element reaches 10. */
static nw_program *adding_loop(nw_job *job) {
    nw_graph *graph = nw_graph_new(job);
    nw_value *x = nw_graph_add_input(graph, "x", PAIR);
    nw_value *step = nw_unary(graph, NW_FN_ABS, x);
    nw_value *carried[] = {nw_scalar(graph, NW_BOOL, 1), x};
    nw_begin_while(graph, carried, 2);
    carried[1] = plus(graph, carried[1], step);
    nw_value *first = nw_gather(graph, carried[1], nw_scalar(graph, NW_I32, 0), 0);
    carried[0] = nw_with_scalar(graph, NW_FN_LESS, first, 10);
    nw_end_region(graph, carried, 2);
    nw_graph_add_output(graph, "y", carried[1]);
    return optimized_program(graph);
}

static void a_loop_keeps_what_was_computed_before_it(nw_job *job, void *unused) {
    (void)unused;
    const nw_program *program = adding_loop(job);
    assert_int_equal(program->steps.items[0].kernel, NW_KERNEL_CHAIN_F32);
    EXPECT_PAIR(context_for(job, program), 3, -1, 12, 2);
}

static void release_inside_the_loop(nw_job *job, void *unused) {
    (void)unused;
    nw_program *program = adding_loop(job);
    program->steps.items[0].output.buffer->last_step--;
    nw_check_plan(job, program);
}

static void the_checker_catches_a_release_inside_a_loop(void **unused) {
    (void)unused;
    expect_failure(release_inside_the_loop, NULL, "while a loop still needs it");
}

static nw_value *running_sum(nw_graph *graph, nw_value *item, nw_value **states, void *unused) {
    (void)unused;
    return states[0] = plus(graph, states[0], item);
}

static void a_scan_runs_either_way(nw_job *job, void *unused) {
    (void)unused;
    static const float sums[2][4] = {{1, 3, 7, 15}, {15, 14, 12, 8}};
    for (int backward = 0; backward < 2; backward++) {
        nw_graph *graph = nw_graph_new(job);
        nw_value *x = nw_graph_add_input(graph, "x", (nw_type){NW_F32, NW_SHAPE(1, 4)});
        nw_value *sum = nw_raise(graph, nw_scalar(graph, NW_F32, 0), 2);
        nw_graph_add_output(
            graph, "y",
            nw_scan(graph, &(nw_scan_spec){x, 1, backward, &sum, 1, running_sum, NULL}));
        expect_run(context_for(job, optimized_program(graph)), (float[]){1, 2, 4, 8},
                   sums[backward], sizeof sums[0]);
    }
}

static void an_output_takes_its_shape_from_the_data(nw_job *job, void *unused) {
    (void)unused;
    nw_graph *graph = nw_graph_new(job);
    nw_value *x = nw_graph_add_input(graph, "x", PAIR);
    nw_graph_add_output(graph, "y", x);
    nw_graph_add_output_shape(
        graph, nw_cast(graph, nw_slice(graph, x, (nw_slice_attrs){0, 0, 1, 1}), NW_I32));
    nw_context *context = context_for(job, optimized_program(graph));
    EXPECT_PAIR(context, 1, 5, 1, 5);
    assert_int_equal(nw_context_output(context, 0).type.shape.dims[0], 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JOB_TEST(state_lasts_until_reset_and_is_updated_in_place),
        JOB_TEST(states_swap_and_keep_their_old_values_for_late_readers),
        JOB_TEST(only_the_chosen_branch_runs_and_shares_nothing),
        JOB_TEST(a_loop_keeps_what_was_computed_before_it),
        cmocka_unit_test(the_checker_catches_a_release_inside_a_loop),
        JOB_TEST(a_scan_runs_either_way),
        JOB_TEST(an_output_takes_its_shape_from_the_data),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
