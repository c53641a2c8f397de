/* Local response normalization, as AlexNet has it. */
#include "kernel/generic/response_norm.h"
#include "graph/ops/common.h"

static nw_type infer(nw_job *job, const nw_node *node) {
    const nw_response_norm_attrs *attrs = &node->attrs.response_norm;
    const nw_type *x = &node->inputs[0]->type;
    nw_check_real(job, node->inputs[0]);
    nw_check_axes(job, &x->shape, (nw_axes){attrs->axis, 1});
    if (attrs->size < 1)
        nw_fail(job, "its window has the size %d; export the model again", attrs->size);
    nw_narrow(job, (int64_t)attrs->size + x->shape.dims[attrs->axis]);
    return *x;
}

static void describe(nw_text *text, const nw_node *node) {
    const nw_response_norm_attrs *attrs = &node->attrs.response_norm;
    nw_text_print(text, " axis=%d size=%d alpha=%g beta=%g bias=%g", attrs->axis, attrs->size,
                  attrs->alpha, attrs->beta, attrs->bias);
}

static nw_launch reference(nw_job *job, const nw_node *node) {
    const nw_response_norm_attrs *attrs = &node->attrs.response_norm;
    const nw_type *type = &node->output->type;
    nw_lanes lanes = nw_lanes_of(&type->shape, (nw_axes){attrs->axis, 1});
    nw_slide window = {lanes.length, lanes.length, attrs->size, 1, 1, (attrs->size - 1) / 2};
    nw_response_norm_params params = {type->dtype,  lanes,       window,
                                      attrs->alpha, attrs->beta, attrs->bias};
    return nw_launch_new(job, NW_KERNEL_RESPONSE_NORM, &params, lanes.outer * lanes.inner);
}

static double terms(const nw_node *node) {
    const nw_response_norm_attrs *attrs = &node->attrs.response_norm;
    return nw_min(attrs->size, node->output->type.shape.dims[attrs->axis]);
}

const nw_op nw_op_response_norm = {
    .name = "response_norm",
    .attrs_size = sizeof(nw_response_norm_attrs),
    .infer = infer,
    .describe = describe,
    .permute = nw_permute_axis,
    .reference = reference,
    .terms = terms,
};

nw_value *nw_response_norm(nw_graph *graph, nw_value *x, nw_response_norm_attrs attrs) {
    return nw_graph_add_node(graph, &nw_op_response_norm, &x, 1, &attrs);
}
