#include "kernel/generic/pad.h"
#include "graph/ops/common.h"

#include <string.h>

static nw_type infer(nw_job *job, const nw_node *node) {
    const nw_pad_attrs *pad = &node->attrs.pad;
    const nw_type *x = &node->inputs[0]->type;
    nw_check_same_dtype(job, node->inputs[0], node->inputs[1]);
    nw_type type = {.dtype = x->dtype};
    for (int axis = 0; axis < x->shape.rank; axis++) {
        int64_t added = (int64_t)pad->begin[axis] + pad->end[axis];
        if (pad->begin[axis] < 0 || pad->end[axis] < 0)
            nw_fail(job, "the padding of axis %d is negative", axis);
        if (pad->mode != NW_PAD_CONSTANT && x->shape.dims[axis] == 0 && added > 0)
            nw_fail(job, "axis %d is empty, so it can only be padded with a constant", axis);
        nw_shape_append(job, &type.shape, x->shape.dims[axis] + added);
    }
    return type;
}

static void describe(nw_text *text, const nw_node *node) {
    static const char *const modes[] = {"constant", "reflect", "edge", "wrap"};
    int rank = node->output->type.shape.rank;
    nw_text_print(text, " %s", modes[node->attrs.pad.mode]);
    nw_describe_numbers(text, "begin", node->attrs.pad.begin, rank);
    nw_describe_numbers(text, "end", node->attrs.pad.end, rank);
}

static bool permute(nw_attrs *attrs, int rank, const int *perm) {
    nw_permute_numbers(attrs->pad.begin, rank, perm);
    nw_permute_numbers(attrs->pad.end, rank, perm);
    return true;
}

static nw_launch reference(nw_job *job, const nw_node *node) {
    const nw_type *type = &node->output->type;
    nw_pad_params params = {.mode = node->attrs.pad.mode, .size = nw_dtypes[type->dtype].size};
    params.loops.rank = type->shape.rank;
    memcpy(params.loops.sizes, type->shape.dims, sizeof params.loops.sizes);
    memcpy(params.lengths, node->inputs[0]->type.shape.dims, sizeof params.lengths);
    memcpy(params.before, node->attrs.pad.begin, sizeof params.before);
    return nw_launch_new(job, NW_KERNEL_PAD, &params,
                         nw_loops_turns(&params.loops, params.loops.rank - 1));
}

const nw_op nw_op_pad = {
    .name = "pad",
    .attrs_size = sizeof(nw_pad_attrs),
    .infer = infer,
    .describe = describe,
    .permute = permute,
    .reference = reference,
};

nw_value *nw_pad(nw_graph *graph, nw_value *x, nw_value *fill, nw_pad_attrs attrs) {
    bool pads = false;
    for (int axis = 0; axis < x->type.shape.rank; axis++)
        pads |= attrs.begin[axis] != 0 || attrs.end[axis] != 0;
    if (!pads)
        return x;
    nw_shape ones = nw_shape_raise(&(nw_shape){0}, x->type.shape.rank);
    fill = nw_reshape(graph, fill ? fill : nw_scalar(graph, x->type.dtype, 0), ones);
    return nw_graph_add_node(graph, &nw_op_pad, (nw_value *[]){x, fill}, 2, &attrs);
}
