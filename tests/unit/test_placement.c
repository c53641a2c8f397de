/* The placement that given costs lead to. */
#include "backend/backends.h"
#include "driver/placement/measure.h"
#include "graph/ops.h"
#include "support/unit.h"

#include <math.h>

enum { MOST_NODES = 9 };

static nw_costs new_costs(const nw_graph *graph, double transfer) {
    return (nw_costs){NW_NEW_ARRAY(graph->job, double, graph->value_count),
                      NW_NEW_ARRAY(graph->job, double, graph->value_count), transfer, 0};
}

/* The first node is quicker on the host by 1,000, and the other on the device by 8,000. The
 * result has a letter for each step: on the host, on the device, or a transfer. */
static const char *steps_for(nw_job *job, const char *runs, const char *transfer) {
    nw_graph *graph = nw_graph_new(job);
    nw_value *x = nw_graph_add_input(graph, "x", (nw_type){NW_F32, NW_SHAPE(4)});
    nw_graph_add_output(graph, "y", nw_unary(graph, NW_FN_EXP, nw_unary(graph, NW_FN_ABS, x)));
    const char *text =
        nw_format(job, "nnweld profile 1\nrun %s\ntransfer %s\nnode 1000 2000\nnode 10000 2000\n",
                  runs, transfer);
    nw_profile profile = nw_profile_new(graph);
    assert_false(nw_profile_parse(nw_format(job, "%.50s", text), graph, &profile));
    assert_true(nw_profile_parse(text, graph, &profile));
    nw_text printed = nw_text_new(job);
    nw_profile_print(&printed, graph, &profile);
    assert_string_equal(printed.chars, text);

    nw_lower_options options = {nw_target_named("native"), &nw_backend_opencl, 1,
                                .fallback = &nw_backend_cpu};
    options.wishes = nw_wishes_of(graph, &options, &profile.costs, nw_best_strategy(&profile));
    const nw_program *program = nw_build_program(graph, options, 0);
    nw_text letters = nw_text_new(job);
    NW_FOR_EACH (step, program->steps)
        nw_text_print(&letters, "%c",
                      step->kernel == NW_KERNEL_TRANSFER ? 't'
                      : step->backend->device            ? 'd'
                                                         : 'h');
    return letters.chars;
}

static void it_splits_a_graph_where_that_gains(nw_job *job, void *unused) {
    (void)unused;
    assert_string_equal(steps_for(job, "11 12 10", "3900 0"), "htdt");
}

static void it_declines_where_transfers_eat_the_gain(nw_job *job, void *unused) {
    (void)unused;
    assert_string_equal(steps_for(job, "11 12 10", "4100 0"), "hh");
    assert_string_equal(steps_for(job, "11 12 10", "3900 13"), "hh");
}

static void whole_runs_have_the_last_word(nw_job *job, void *unused) {
    (void)unused;
    assert_string_equal(steps_for(job, "100 120 98", "0 0"), "hh");
    assert_string_equal(steps_for(job, "100 80 90", "0 0"), "tddt");
}

/* Bit i of `placement` puts the value with id i on the device. */
static double total_of(const nw_graph *graph, const nw_costs *costs, unsigned placement) {
    double total = 0;
    unsigned moved = placement & 1U << graph->outputs.items[0].value->id;
    NW_FOR_EACH_NODE (node, graph) {
        int id = node->output->id;
        total += (placement >> id & 1 ? costs->on_device : costs->on_host)[id];
        for (int i = 0; i < node->input_count; i++)
            if ((placement >> node->inputs[i]->id & 1) != (placement >> id & 1))
                moved |= 1U << node->inputs[i]->id;
    }
    for (; moved; moved &= moved - 1)
        total += costs->transfer;
    return total;
}

static void no_placement_is_cheaper(nw_job *job, void *unused) {
    (void)unused;
    for (int seed = 0; seed < 300; seed++) {
        seed_random((uint64_t)seed);
        nw_graph *graph = nw_graph_new(job);
        nw_value *values[1 + MOST_NODES] = {
            nw_graph_add_input(graph, "x", (nw_type){NW_F32, NW_SHAPE(4)})};
        for (int i = 0; i < MOST_NODES; i++)
            values[i + 1] = nw_binary(graph, NW_FN_ADD, values[i], values[random_int(0, i)]);
        nw_graph_add_output(graph, "y", values[MOST_NODES]);
        nw_costs costs = new_costs(graph, random_int(0, 6));
        for (int id = 1; id <= MOST_NODES; id++) {
            costs.on_host[id] = random_int(0, 20);
            costs.on_device[id] = one_in(6) ? (double)INFINITY : random_int(0, 12);
        }
        const bool *on_device = nw_cheapest_placement(graph, &costs);
        unsigned chosen = 0;
        for (int id = 1; id <= MOST_NODES; id++)
            chosen |= (unsigned)on_device[id] << id;
        for (unsigned other = 0; other < 2U << MOST_NODES; other += 2)
            assert_true(total_of(graph, &costs, chosen) <= total_of(graph, &costs, other));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JOB_TEST(it_splits_a_graph_where_that_gains),
        JOB_TEST(it_declines_where_transfers_eat_the_gain),
        JOB_TEST(whole_runs_have_the_last_word),
        JOB_TEST(no_placement_is_cheaper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
