/* Resize, pad and gather, of dense tensors. */
#include "backend/opencl/methods.h"
#include "kernel/generic/gather.h"

#include <string.h>

static bool suits_resize(const nw_node *node) { return node->op == &nw_op_resize; }

static void lower_resize(nw_lowering *lowering, const nw_node *node, const nw_operands *given) {
    nw_tensor table;
    nw_resampling shape = nw_resize_table(lowering->job, node, &table);
    int images = nw_lanes_of(&node->output->type.shape, node->attrs.resize.axes).outer;
    nw_cl_resize_params params = {{shape.inner, shape.out_width, images * shape.out_height}, shape};
    nw_operands operands = {{given->inputs[0], nw_constant_view(lowering, table)}, given->output};
    nw_cl_add_step(lowering, NW_CL_RESIZE, &params, &operands);
}

const nw_method nw_cl_resize_method = {suits_resize, NULL, .lower = lower_resize};

static bool suits_pad(const nw_node *node) { return node->op == &nw_op_pad; }

static void lower_pad(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    const nw_shape *shape = &node->output->type.shape;
    nw_cl_pad_params params = {
        {nw_channels(node->output), nw_shape_span(shape, 0, shape->rank - 1), 1},
        node->attrs.pad.mode,
        .loops.rank = shape->rank};
    memcpy(params.loops.sizes, shape->dims, sizeof shape->dims);
    memcpy(params.lengths, node->inputs[0]->type.shape.dims, sizeof params.lengths);
    memcpy(params.before, node->attrs.pad.begin, sizeof params.before);
    nw_cl_add_step(lowering, NW_CL_PAD, &params, operands);
}

const nw_method nw_cl_pad_method = {suits_pad, NULL, .lower = lower_pad};

static bool suits_gather(const nw_node *node) {
    return node->op == &nw_op_gather && node->output->type.dtype == NW_F32 &&
           nw_dtypes[node->inputs[1]->type.dtype].size >= 4;
}

static void lower_gather(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    nw_launch reference = node->op->reference(lowering->job, node);
    const nw_gather_params *places = reference.params;
    nw_cl_gather_params params = {{places->run, reference.work, 1},
                                  nw_dtypes[places->index_dtype].size,
                                  places->axis_length,
                                  places->axis_stride,
                                  places->loops,
                                  places->data,
                                  places->indices};
    nw_cl_add_step(lowering, NW_CL_GATHER, &params, operands);
}

const nw_method nw_cl_gather_method = {suits_gather, NULL, .lower = lower_gather};
