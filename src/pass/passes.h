/* The passes. Each is one file of pass/passes/, named after it, and pass.c gives their order. */
#ifndef NW_PASS_PASSES_H
#define NW_PASS_PASSES_H

#include "graph/rewrite.h"

typedef struct {
    const char *name;
    nw_rule *rule;

    /* Makes the rule's state before each sweep. May be NULL. */
    void *(*prepare)(const nw_graph *graph);
} nw_pass;

extern const nw_pass nw_pass_common_subexpressions, nw_pass_merge_reshapes, nw_pass_drop_expands;

extern const nw_pass nw_pass_small_powers, nw_pass_find_clamps, nw_pass_find_hard_sigmoid;
extern const nw_pass nw_pass_find_gated_units, nw_pass_find_layer_norm, nw_pass_find_attention;

extern const nw_pass nw_pass_swap_products;
extern const nw_pass nw_pass_sink_transposes, nw_pass_permute_weights, nw_pass_settle_transposes;
extern const nw_pass nw_pass_sink_reshapes, nw_pass_merge_concats, nw_pass_nest_concats;

extern const nw_pass nw_pass_merge_arithmetic, nw_pass_fold_into_producer;
extern const nw_pass nw_pass_fold_into_reader, nw_pass_fold_padding;

extern const nw_pass nw_pass_hoist_activations, nw_pass_fuse_epilogues, nw_pass_fuse_chains;

extern const nw_pass nw_pass_loop_over_batch;

#endif
