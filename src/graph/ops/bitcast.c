/* The same bytes as another type. It copies, since C may not read one buffer as two types. */
#include "graph/ops.h"

static nw_type infer(nw_job *job, const nw_node *node) {
    const nw_type *from = &node->inputs[0]->type;
    const nw_dtype_info *to = &nw_dtypes[node->attrs.dtype];
    if (nw_dtypes[from->dtype].size != to->size)
        nw_fail(job, "%s and %s differ in width; export the model again",
                nw_dtypes[from->dtype].name, to->name);
    return (nw_type){node->attrs.dtype, from->shape};
}

static nw_launch reference(nw_job *job, const nw_node *node) {
    nw_layout dense = nw_layout_dense(&node->output->type.shape);
    return nw_launch_copy(job, node->attrs.dtype, &dense, &dense);
}

const nw_op nw_op_bitcast = {
    .name = "bitcast",
    .attrs_size = sizeof(nw_dtype),
    .infer = infer,
    .reference = reference,
};

nw_value *nw_bitcast(nw_graph *graph, nw_value *x, nw_dtype dtype) {
    nw_dtype raw = dtype == NW_BOOL ? NW_U8 : dtype; /* Kernels count on exactly 0 and 1. */
    return nw_cast(graph, nw_graph_add_node(graph, &nw_op_bitcast, &x, 1, &raw), dtype);
}
