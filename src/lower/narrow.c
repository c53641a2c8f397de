#include "lower/narrow.h"

#include "lower/product.h"

/* Where each element of a window lies in the strip, in the order of the weights. */
static nw_view offsets_of(nw_lowering *lowering, const nw_conv_narrow_params *p, int channels) {
    int channel_stride = p->planes > 1 ? p->strip_width : 1;
    int32_t *offsets = NW_NEW_ARRAY(lowering->job, int32_t, p->weights.depth);
    for (int k = 0; k < p->weights.depth; k++) {
        int tap = k / channels;
        offsets[k] = tap / p->x.taps * (int)nw_strip_row_length(p) +
                     tap % p->x.taps * p->x.dilation * p->run + k % channels * channel_stride;
    }
    return nw_constant_view(lowering, (nw_tensor){{NW_I32, NW_SHAPE(p->weights.depth)}, offsets});
}

void nw_lower_narrow(nw_lowering *lowering, nw_convolution conv) {
    nw_view *inputs = conv.operands.inputs;
    const nw_layout *data = &inputs[NW_DATA].layout;
    int channels = data->shape.dims[NW_CHANNEL_AXIS];
    bool is_planar = !nw_has_dense_channels(data);
    nw_conv_narrow_params params = {
        .y = conv.y,
        .x = conv.x,
        .groups = conv.groups,
        .planes = is_planar ? channels : 1,
        .strip_width = nw_tap_position(&conv.x, conv.x.out - 1, conv.x.taps - 1) + conv.x.pad + 1,
        .run = is_planar ? 1 : channels,
        .data = nw_pitches_of(&inputs[NW_DATA]),
        .residual = nw_pitches_of(&inputs[NW_RESIDUAL]),
        .out = nw_pitches_of(&conv.operands.output),
        .channel_stride = data->strides[NW_CHANNEL_AXIS],
        .activation = conv.activation};
    params.group_stride = channels / conv.groups * (is_planar ? params.strip_width : 1);
    int floats = nw_narrow(lowering->job, conv.y.taps * nw_strip_row_length(&params));

    int depth = conv.y.taps * conv.x.taps * (channels / conv.groups);
    nw_pack_params pack = nw_plan_filters(lowering, &conv, depth);
    params.weights = pack.packing;
    inputs[NW_WEIGHTS] = nw_pack_weights(lowering, &pack, &inputs[NW_WEIGHTS]);
    inputs[NW_PRODUCT_OPERANDS] = offsets_of(lowering, &params, channels / conv.groups);

    int rows = nw_shape_span(&conv.operands.output.layout.shape, 0, NW_X_AXIS);
    nw_launch launch = nw_launch_new(lowering->job, NW_KERNEL_CONV_NARROW_F32, &params, rows);
    launch.scratch_bytes = (size_t)floats * sizeof(float);
    nw_step *step = nw_add_step(lowering, &launch, &conv.operands);
    step->in_place = 1U << NW_RESIDUAL;
    step->rows = conv.y;
}
