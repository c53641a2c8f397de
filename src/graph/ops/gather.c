/* The ops that follow indices: gather and scatter. */
#include "graph/lengths.h"
#include "graph/ops/common.h"
#include "kernel/generic/scatter.h"

static nw_type infer(nw_job *job, const nw_node *node) {
    nw_type type = node->inputs[0]->type;
    const nw_type *indices = &node->inputs[1]->type;
    nw_check_axes(job, &type.shape, (nw_axes){node->attrs.axis, 1});
    if (nw_dtypes[indices->dtype].kind != NW_SIGNED || indices->shape.rank != type.shape.rank)
        nw_fail(job, "%s cannot index %s", nw_type_text(job, indices), nw_type_text(job, &type));
    type.shape.dims[node->attrs.axis] = 1;
    type.shape = nw_shape_broadcast(job, &type.shape, &indices->shape);
    return type;
}

/* `runs` is the shape of what is picked, and loses the axes that lie within a run. */
static nw_gather_params places_of(const nw_node *node, nw_shape *runs) {
    const nw_type *data = &node->inputs[0]->type;
    const nw_type *indices = &node->inputs[1]->type;
    int axis = node->attrs.axis;
    nw_layout layouts[] = {nw_layout_dense(&data->shape), nw_layout_dense(&indices->shape)};
    nw_gather_params params = {.index_dtype = indices->dtype,
                               .size = nw_dtypes[data->dtype].size,
                               .run = 1,
                               .axis_length = data->shape.dims[axis],
                               .axis_stride = layouts[0].strides[axis]};
    layouts[0].strides[axis] = 0;
    while (runs->rank - 1 > axis && indices->shape.dims[runs->rank - 1] == 1)
        params.run *= runs->dims[--runs->rank];
    nw_strides strides[2];
    params.loops = nw_layouts_to_loops(runs, layouts, 2, strides);
    params.data = strides[0];
    params.indices = strides[1];
    return params;
}

static nw_launch reference(nw_job *job, const nw_node *node) {
    nw_shape runs = node->output->type.shape;
    nw_gather_params params = places_of(node, &runs);
    return nw_launch_new(job, NW_KERNEL_GATHER, &params, nw_shape_count(&runs));
}

const nw_op nw_op_gather = {
    .name = "gather",
    .attrs_size = sizeof(int),
    .infer = infer,
    .describe = nw_describe_axis,
    .permute = nw_permute_axis,
    .reference = reference,
};

/* Constant indices in equal steps, such as a single one, are a slice, which needs no kernel. */
static bool is_slice(const nw_value *x, const nw_value *indices, nw_slice_attrs *slice) {
    int length = x->type.shape.dims[slice->axis];
    nw_tensor tensor = nw_constant_tensor(indices);
    if (!indices->data || nw_length(x, slice->axis) ||
        nw_dtypes[indices->type.dtype].kind != NW_SIGNED)
        return false;
    slice->count = nw_shape_count(&indices->type.shape);
    for (int i = 0; i < slice->count; i++) {
        int64_t index = nw_tensor_integer(&tensor, i);
        index += index < 0 ? length : 0;
        if (index < 0 || index >= length)
            return false;
        if (i == 0)
            slice->start = (int)index;
        else if (i == 1)
            slice->step = (int)index - slice->start;
        if (index != slice->start + (int64_t)i * slice->step || slice->step == 0)
            return false;
    }
    return true;
}

nw_value *nw_positions(nw_graph *graph, const nw_shape *shape, int axis) {
    nw_type type = {NW_I64, nw_shape_raise(&(nw_shape){0}, shape->rank)};
    int count = type.shape.dims[axis] = shape->dims[axis];
    int64_t *positions = NW_NEW_ARRAY(graph->job, int64_t, count);
    for (int i = 0; i < count; i++)
        positions[i] = i;
    return nw_constant(graph, type, positions);
}

nw_value *nw_gather_along(nw_graph *graph, nw_value *x, nw_value *indices, int axis) {
    return nw_graph_add_node(graph, &nw_op_gather, (nw_value *[]){x, indices}, 2, &axis);
}

nw_value *nw_gather(nw_graph *graph, nw_value *x, nw_value *indices, int axis) {
    const nw_shape *outer = &x->type.shape;
    const nw_shape *inner = &indices->type.shape;
    nw_check_axes(graph->job, outer, (nw_axes){axis, 1});
    nw_shape shape = {0};
    for (int i = 0; i < outer->rank; i++)
        for (int j = 0; j < (i == axis ? inner->rank : 1); j++)
            nw_shape_append(graph->job, &shape, i == axis ? inner->dims[j] : outer->dims[i]);

    nw_slice_attrs slice = {.axis = axis, .step = 1};
    if (is_slice(x, indices, &slice))
        return nw_reshape(graph, nw_slice(graph, x, slice), shape);
    nw_shape line = nw_shape_raise(&(nw_shape){0}, outer->rank);
    line.dims[axis] = nw_shape_count(inner);
    nw_value *picked = nw_gather_along(graph, x, nw_reshape(graph, indices, line), axis);
    return nw_reshape(graph, picked, shape);
}

static nw_type infer_scatter(nw_job *job, const nw_node *node) {
    nw_type picked = infer(job, node);
    nw_check_type(job, node->inputs[2], &picked, "update");
    return node->inputs[0]->type;
}

static nw_launch reference_scatter(nw_job *job, const nw_node *node) {
    const nw_type *type = &node->output->type;
    nw_shape runs = node->inputs[2]->type.shape;
    nw_scatter_params params = {.places = places_of(node, &runs),
                                .dtype = type->dtype,
                                .combine = {.function = node->attrs.scatter.combine},
                                .elements = nw_shape_count(&type->shape)};
    params.runs = nw_shape_count(&runs);
    if (params.combine.function != NW_FN_IDENTITY)
        params.way = nw_is_real(type->dtype) ? NW_COMBINES_REALS : NW_COMBINES_INTEGERS;
    return nw_launch_new(job, NW_KERNEL_SCATTER, &params, 1);
}

const nw_op nw_op_scatter = {
    .name = "scatter",
    .attrs_size = sizeof(nw_scatter_attrs),
    .infer = infer_scatter,
    .describe = nw_describe_axis,
    .reference = reference_scatter,
    .in_place = 1,
};

nw_value *nw_scatter_along(nw_graph *graph, nw_value *x, nw_value *indices, nw_value *updates,
                           nw_scatter_attrs attrs) {
    return nw_graph_add_node(graph, &nw_op_scatter, (nw_value *[]){x, indices, updates}, 3, &attrs);
}
