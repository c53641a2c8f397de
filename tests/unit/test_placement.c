/* The placement that given costs lead to. */
#include "driver/placement/cut.h"
#include "graph/ops.h"
#include "support/unit.h"

#include <math.h>

enum { MOST_NODES = 9 };

static nw_costs new_costs(const nw_graph *graph, double transfer) {
    return (nw_costs){NW_NEW_ARRAY(graph->job, double, graph->value_count),
                      NW_NEW_ARRAY(graph->job, double, graph->value_count), transfer, 0};
}

/* The first node is quicker on the host by 1, and the second on the device by 8. */
static void expect_split(nw_job *job, double transfer, bool first, bool second) {
    nw_graph *graph = nw_graph_new(job);
    nw_value *a =
        nw_unary(graph, NW_FN_ABS, nw_graph_add_input(graph, "x", (nw_type){NW_F32, NW_SHAPE(4)}));
    nw_value *b = nw_unary(graph, NW_FN_EXP, a);
    nw_graph_add_output(graph, "y", b);
    nw_costs costs = new_costs(graph, transfer);
    costs.on_host[a->id] = 1;
    costs.on_device[a->id] = costs.on_device[b->id] = 2;
    costs.on_host[b->id] = 10;
    const bool *on_device = nw_cheapest_placement(graph, &costs);
    assert_int_equal(on_device[a->id], first);
    assert_int_equal(on_device[b->id], second);
}

static void it_splits_a_graph_where_that_gains(nw_job *job, void *unused) {
    (void)unused;
    expect_split(job, 3.9, false, true);
}

static void it_declines_where_transfers_eat_the_gain(nw_job *job, void *unused) {
    (void)unused;
    expect_split(job, 4.1, false, false);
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
        JOB_TEST(no_placement_is_cheaper),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
