#include "pass/pass.h"

#include "pass/passes.h"

#ifdef NW_SANITIZED
static const bool verifies_each_pass = true;
#else
static const bool verifies_each_pass = false;
#endif

/* A sweep carries a rewrite along a whole chain of nodes, so a stage settles in a few rounds. The
 * bound keeps the time linear even on a graph that is built to need more. */
enum { MAX_ROUNDS = 32, MAX_STAGE_PASSES = 12 };

/* No pass undoes the work of another in its own stage. */
static const nw_pass *const stages[][MAX_STAGE_PASSES] = {
    /* Recognition comes first, while the constants are still where the exporter put them. */
    {&nw_pass_merge_reshapes, &nw_pass_drop_expands, &nw_pass_small_powers,
     &nw_pass_common_subexpressions, &nw_pass_find_clamps, &nw_pass_find_hard_sigmoid,
     &nw_pass_find_gated_units, &nw_pass_find_layer_norm, &nw_pass_find_attention},

    /* Transposes move toward the outputs until they cancel. */
    {&nw_pass_swap_products, &nw_pass_sink_transposes, &nw_pass_merge_reshapes,
     &nw_pass_permute_weights},

    /* Constants move into weights, which they could not reach past a fused activation. */
    {&nw_pass_settle_transposes, &nw_pass_merge_reshapes, &nw_pass_common_subexpressions,
     &nw_pass_merge_concats, &nw_pass_nest_concats, &nw_pass_sink_reshapes,
     &nw_pass_merge_arithmetic, &nw_pass_fold_into_producer, &nw_pass_fold_padding,
     &nw_pass_fold_into_reader},

    {&nw_pass_fuse_epilogues, &nw_pass_hoist_activations, &nw_pass_sink_reshapes,
     &nw_pass_merge_reshapes},

    /* No other pass sees into a chain. From here on, stages are for our own kernels. */
    {&nw_pass_fuse_chains},

    {&nw_pass_loop_over_batch},
};

static void report_change(const nw_graph *graph, const nw_pass_options *options, const char *name) {
    if (verifies_each_pass)
        nw_graph_verify(graph);
    if (options->after_pass)
        options->after_pass(name, graph, options->state);
}

static bool run_round(nw_graph *graph, const nw_pass_options *options,
                      const nw_pass *const *stage) {
    bool changed = false;
    for (int i = 0; i < MAX_STAGE_PASSES && stage[i]; i++) {
        const nw_pass *pass = stage[i];
        if (nw_rewrite(graph, pass->rule, pass->prepare ? pass->prepare(graph) : NULL)) {
            report_change(graph, options, pass->name);
            changed = true;
        }
    }
    return changed;
}

void nw_optimize(nw_graph *graph, const nw_pass_options *options) {
    /* Once is enough: a rewrite removes what it leaves unread. */
    if (nw_remove_dead_nodes(graph))
        report_change(graph, options, "dead_code");

    for (int stage = 0; options->optional_rewrites && stage < NW_COUNT_OF(stages); stage++) {
        if (options->keeps_layers && stages[stage][0] == &nw_pass_fuse_chains)
            break;
        int rounds = 0;
        while (rounds < MAX_ROUNDS && run_round(graph, options, stages[stage]))
            rounds++;
    }
    nw_graph_verify(graph);
}
