/* The ops that give the positions of the best: top_k and suppress. */
#include "kernel/generic/rank.h"
#include "graph/ops/common.h"

static nw_type infer_top_k(nw_job *job, const nw_node *node) {
    const nw_top_k_attrs *attrs = &node->attrs.top_k;
    nw_shape shape = node->inputs[0]->type.shape;
    nw_check_axes(job, &shape, (nw_axes){attrs->axis, 1});
    if (attrs->count < 0 || attrs->count > shape.dims[attrs->axis])
        nw_fail(job, "an axis of %d has no top %d; check the shapes of the inputs",
                shape.dims[attrs->axis], attrs->count);
    shape.dims[attrs->axis] = attrs->count;
    return (nw_type){NW_I32, shape};
}

static void describe_top_k(nw_text *text, const nw_node *node) {
    const nw_top_k_attrs *attrs = &node->attrs.top_k;
    nw_text_print(text, " axis=%d%s", attrs->axis, attrs->ascending ? " ascending" : "");
}

static nw_launch reference_top_k(nw_job *job, const nw_node *node) {
    const nw_type *type = &node->inputs[0]->type;
    nw_axes axes = {node->attrs.top_k.axis, 1};
    nw_top_k_params params = {type->dtype, node->attrs.top_k.ascending != 0,
                              nw_lanes_of(&type->shape, axes),
                              nw_lanes_of(&node->output->type.shape, axes)};
    return nw_launch_new(job, NW_KERNEL_TOP_K, &params, params.to.outer * params.to.inner);
}

const nw_op nw_op_top_k = {
    .name = "top_k",
    .attrs_size = sizeof(nw_top_k_attrs),
    .infer = infer_top_k,
    .describe = describe_top_k,
    .permute = nw_permute_axis,
    .reference = reference_top_k,
};

nw_value *nw_top_k(nw_graph *graph, nw_value *x, nw_top_k_attrs attrs) {
    return nw_graph_add_node(graph, &nw_op_top_k, &x, 1, &attrs);
}

static nw_type infer_suppress(nw_job *job, const nw_node *node) {
    const nw_value *boxes = node->inputs[0], *scores = node->inputs[1];
    const int *dims = scores->type.shape.dims;
    int sets = boxes->type.shape.dims[1] == 1 ? 1 : dims[1];
    nw_check_type(job, scores, &(nw_type){NW_F32, NW_SHAPE(dims[0], dims[1], dims[2])}, "score");
    nw_check_type(job, boxes, &(nw_type){NW_F32, NW_SHAPE(dims[0], sets, dims[2], 4)}, "box");
    nw_check_type(job, node->inputs[2], &(nw_type){.dtype = NW_F32}, "overlap");
    nw_type type = {NW_I32, NW_SHAPE(dims[0], dims[1])};
    nw_shape_append(job, &type.shape, node->attrs.suppress.capacity);
    return type;
}

static void describe_suppress(nw_text *text, const nw_node *node) {
    const nw_suppress_attrs *attrs = &node->attrs.suppress;
    nw_text_print(text, " candidates=%d least_score=%g decay=%g", attrs->candidates,
                  attrs->least_score, attrs->decay);
}

static nw_launch reference_suppress(nw_job *job, const nw_node *node) {
    const nw_suppress_attrs *attrs = &node->attrs.suppress;
    const int *dims = node->inputs[1]->type.shape.dims;
    nw_suppress_params params = {.boxes = dims[2],
                                 .lanes_per_box_set = dims[1] / node->inputs[0]->type.shape.dims[1],
                                 .candidates = attrs->candidates,
                                 .capacity = attrs->capacity,
                                 .least_score = attrs->least_score,
                                 .decay = attrs->decay};
    nw_launch launch = nw_launch_new(job, NW_KERNEL_SUPPRESS, &params, dims[0] * dims[1]);
    launch.scratch_bytes = (size_t)params.boxes * sizeof(int32_t);
    return launch;
}

static double suppress_terms(const nw_node *node) { return node->inputs[1]->type.shape.dims[2]; }

const nw_op nw_op_suppress = {
    .name = "suppress",
    .attrs_size = sizeof(nw_suppress_attrs),
    .infer = infer_suppress,
    .describe = describe_suppress,
    .reference = reference_suppress,
    .terms = suppress_terms,
};

nw_value *nw_suppress(nw_graph *graph, nw_value *boxes, nw_value *scores, nw_value *most_overlap,
                      nw_suppress_attrs attrs) {
    return nw_graph_add_node(graph, &nw_op_suppress, (nw_value *[]){boxes, scores, most_overlap}, 3,
                             &attrs);
}
