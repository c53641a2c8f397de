/* The activations of an integer LSTM. */
#include "kernel/generic/squash.h"
#include "graph/integer.h"
#include "graph/ops/common.h"

static nw_type infer_squash(nw_job *job, const nw_node *node) {
    nw_type type = {NW_I16, node->inputs[0]->type.shape};
    nw_check_type(job, node->inputs[0], &type, "operand");
    return type;
}

static void describe_squash(nw_text *text, const nw_node *node) {
    const nw_squash_attrs *attrs = &node->attrs.squash;
    nw_text_print(text, " %s whole_bits=%d", nw_functions[attrs->function].name, attrs->whole_bits);
}

static nw_launch reference_squash(nw_job *job, const nw_node *node) {
    const nw_squash_attrs *attrs = &node->attrs.squash;
    nw_squash_params params = {attrs->function == NW_FN_TANH, attrs->whole_bits};
    return nw_launch_new(job, NW_KERNEL_SQUASH, &params, nw_shape_count(&node->output->type.shape));
}

const nw_op nw_op_squash = {
    .name = "squash",
    .attrs_size = sizeof(nw_squash_attrs),
    .infer = infer_squash,
    .describe = describe_squash,
    .permute = nw_permute_nothing,
    .reference = reference_squash,
    .in_place = 1U << 0,
};

nw_value *nw_squash(nw_graph *graph, nw_value *x, nw_function function, int whole_bits) {
    return nw_graph_add_node(graph, &nw_op_squash, &x, 1, &(nw_squash_attrs){function, whole_bits});
}
