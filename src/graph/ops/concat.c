#include "graph/ops/common.h"

static nw_type joined_type(nw_job *job, nw_value *const *parts, int count, int axis) {
    nw_type type = parts[0]->type;
    nw_check_axes(job, &type.shape, (nw_axes){axis, 1});
    int64_t length = 0;
    for (int i = 0; i < count; i++) {
        const nw_shape *shape = &parts[i]->type.shape;
        nw_check_same_dtype(job, parts[0], parts[i]);
        type.shape.dims[axis] = shape->dims[axis];
        if (!nw_shape_equal(&type.shape, shape))
            nw_fail(job, "%s and %s cannot be joined on axis %d; check the shapes of the inputs",
                    nw_shape_text(job, &parts[0]->type.shape), nw_shape_text(job, shape), axis);
        length += shape->dims[axis];
    }
    type.shape.dims[axis] = nw_narrow(job, length);
    return type;
}

static nw_type infer(nw_job *job, const nw_node *node) {
    return joined_type(job, node->inputs, node->input_count, node->attrs.axis);
}

const nw_op nw_op_concat = {
    .name = "concat",
    .attrs_size = sizeof(int),
    .infer = infer,
    .describe = nw_describe_axis,
    .permute = nw_permute_axis,
};

bool nw_only_arranges(const nw_node *node) { return node->op->view || node->op == &nw_op_concat; }

nw_value *nw_concat(nw_graph *graph, nw_value *const *parts, int count, int axis) {
    if (count < 1)
        nw_fail(graph->job, "it has nothing to join");
    NW_LIST(nw_value *) filled = {0};
    for (int i = 0; i < count; i++)
        if (nw_shape_count(&parts[i]->type.shape) > 0)
            NW_PUSH(graph->job, filled, parts[i]);
    if (filled.count == 0)
        return nw_constant(graph, joined_type(graph->job, parts, count, axis), NULL);
    if (filled.count > 1)
        return nw_graph_add_node(graph, &nw_op_concat, filled.items, filled.count, &axis);
    nw_check_axes(graph->job, &filled.items[0]->type.shape, (nw_axes){axis, 1});
    return filled.items[0];
}
