/* Pooling over boxes that the data gives, so that the count of samples is not known before. */
#include "kernel/generic/box_pool.h"
#include "graph/ops/common.h"

static nw_type infer(nw_job *job, const nw_node *node) {
    const nw_box_pooling *pooling = &node->attrs.box_pool;
    const nw_type *images = &node->inputs[0]->type;
    nw_check_real(job, node->inputs[0]);
    if (images->shape.rank != 4 || nw_shape_span(&images->shape, 1, 3) == 0)
        nw_fail(job, "%s is not a batch of images", nw_type_text(job, images));
    if (pooling->rows < 1 || pooling->columns < 1 || pooling->samples < 0)
        nw_fail(job, "a box cannot have %dx%d bins of %d samples", pooling->rows, pooling->columns,
                pooling->samples);
    int boxes = node->inputs[2]->type.shape.dims[0];
    nw_check_type(job, node->inputs[1], &(nw_type){NW_I64, NW_SHAPE(boxes)}, "list of images");
    nw_check_type(job, node->inputs[2], &(nw_type){images->dtype, NW_SHAPE(boxes, 4)},
                  "list of boxes");
    return (nw_type){images->dtype,
                     NW_SHAPE(boxes, pooling->rows, pooling->columns, images->shape.dims[3])};
}

static void describe(nw_text *text, const nw_node *node) {
    static const char *const methods[] = {[NW_MEAN_SAMPLE] = "mean_sample",
                                          [NW_LARGEST_TERM] = "largest_term",
                                          [NW_LARGEST_PIXEL] = "largest_pixel"};
    const nw_box_pooling *pooling = &node->attrs.box_pool;
    nw_text_print(text, " %s samples=%d", methods[pooling->method], pooling->samples);
}

static nw_launch reference(nw_job *job, const nw_node *node) {
    const nw_type *type = &node->output->type;
    const int *dims = node->inputs[0]->type.shape.dims;
    nw_box_pool_params params = {type->dtype, node->attrs.box_pool, dims[0], dims[1], dims[2],
                                 dims[3]};
    nw_launch launch =
        nw_launch_new(job, NW_KERNEL_BOX_POOL, &params, nw_shape_span(&type->shape, 0, 3));
    launch.scratch_bytes = (size_t)params.channels * sizeof(double);
    return launch;
}

static double terms(const nw_node *node) {
    double samples = node->attrs.box_pool.samples;
    return samples > 0 ? samples * samples : nw_shape_span(&node->inputs[0]->type.shape, 1, 3);
}

const nw_op nw_op_box_pool = {
    .name = "box_pool",
    .attrs_size = sizeof(nw_box_pooling),
    .infer = infer,
    .describe = describe,
    .reference = reference,
    .terms = terms,
};

nw_value *nw_box_pool(nw_graph *graph, nw_value *images, nw_value *image_of_box, nw_value *boxes,
                      nw_box_pooling pooling) {
    nw_value *operands[] = {images, image_of_box, boxes};
    return nw_graph_add_node(graph, &nw_op_box_pool, operands, 3, &pooling);
}
