/* The method for conv and conv_transpose, which picks among four kernels. */
#include "lower/image.h"
#include "lower/narrow.h"
#include "lower/product.h"
#include "lower/winograd.h"

/* With so few channels to a group, a tap's work does not pay for aiming at it. */
enum { FEWEST_WIDE_CHANNELS = 8, FEWEST_WIDE_IN_A_WINDOW = 17 };

static int channels_of(const nw_view *image) { return image->layout.shape.dims[NW_CHANNEL_AXIS]; }

static bool is_narrow(const nw_node *node) {
    return node->op == &nw_op_conv && node->attrs.conv.groups == 1 &&
           nw_channels(node->inputs[NW_DATA]) < FEWEST_WIDE_CHANNELS;
}

/* Taps that lie side by side in the data, and never in its padding, count as one longer tap. */
static void merge_taps(nw_product *product) {
    nw_slide *x = &product->x;
    if (x->taps > 1 && x->dilation == 1 && product->data.pixel == product->channels &&
        x->pad <= 0 && nw_tap_position(x, x->out - 1, x->taps - 1) < x->in) {
        product->channels *= x->taps;
        x->taps = 1;
    }
}

static nw_product product_of(const nw_convolution *conv) {
    const nw_operands *operands = &conv->operands;
    return (nw_product){.channels = channels_of(&operands->inputs[NW_WEIGHTS]),
                        .y = conv->y,
                        .x = conv->x,
                        .line = conv->x.out,
                        .data = nw_pitches_of(&operands->inputs[NW_DATA]),
                        .residual = nw_pitches_of(&operands->inputs[NW_RESIDUAL]),
                        .out = nw_pitches_of(&operands->output),
                        .activation = conv->activation};
}

/* Whether the pixels of an operand, from this axis on, are evenly spaced. */
static bool is_one_line(const nw_view *view, int axis, int32_t *pitch) {
    return !view->buffer || nw_layout_merges(&view->layout, axis, NW_CHANNEL_AXIS, pitch);
}

/* Makes lines as long as the strides allow, and returns the count of images that remain. */
static int lengthen_lines(const nw_convolution *conv, nw_product *product) {
    const nw_view *inputs = conv->operands.inputs;
    const nw_view *output = &conv->operands.output;
    int images = output->layout.shape.dims[NW_BATCH_AXIS];
    nw_product longer = *product;
    for (int axis = NW_Y_AXIS; axis >= NW_BATCH_AXIS; axis--) {
        if (!is_one_line(output, axis, &longer.out.pixel) ||
            !is_one_line(&inputs[NW_RESIDUAL], axis, &longer.residual.pixel))
            break;
        longer.line = nw_shape_span(&output->layout.shape, axis, NW_CHANNEL_AXIS);
        if (axis == NW_BATCH_AXIS) {
            if (!nw_is_pointwise(&conv->y) || !nw_is_pointwise(&conv->x) ||
                !is_one_line(&inputs[NW_DATA], axis, &longer.data.pixel))
                break;
            longer.y = nw_pointwise_slide(1);
            longer.data.row = longer.line * longer.data.pixel;
            longer.x = nw_pointwise_slide(longer.line);
            images = 1;
        }
        *product = longer;
    }
    return images;
}

static void lower_wide(nw_lowering *lowering, nw_convolution conv) {
    nw_product product = product_of(&conv);
    int channels = product.channels;
    merge_taps(&product);
    nw_view *weights = &conv.operands.inputs[NW_WEIGHTS];
    int depth = conv.y.taps * conv.x.taps * channels;
    nw_pack_params pack =
        nw_plan_filters(lowering, &conv, nw_choose_depth_block(depth, product.channels));
    product.weights = pack.packing;
    *weights = nw_pack_weights(lowering, &pack, weights);
    nw_shape images = NW_SHAPE(lengthen_lines(&conv, &product), conv.groups);
    product.is_matrix = nw_is_pointwise(&conv.y) && nw_is_pointwise(&conv.x) &&
                        product.data.row == product.x.in * product.data.pixel;
    int filters = product.weights.columns;
    nw_layout starts[] = {{.strides = {product.data.image, channels}},
                          {.strides = {0, weights->layout.strides[0]}},
                          {.strides = {0, filters}},
                          {.strides = {product.residual.image, filters}},
                          {.strides = {product.out.image, filters}}};
    nw_step *step = nw_add_gemm(lowering, &product, conv.x.out, &images, starts, &conv.operands);
    if (conv.groups == 1 && !nw_splits_columns(step))
        step->rows = conv.y;
}

static void lower_dense(nw_lowering *lowering, nw_convolution conv) {
    if (nw_try_winograd(lowering, &conv))
        return;
    /* The narrow kernel takes a row at a time, so a short one would leave its tiles half empty. */
    if (channels_of(&conv.operands.inputs[NW_WEIGHTS]) < FEWEST_WIDE_IN_A_WINDOW &&
        conv.y.taps * conv.x.taps > 1 && conv.x.out >= NW_TILE_ROWS)
        nw_lower_narrow(lowering, conv);
    else
        lower_wide(lowering, conv);
}

static nw_depthwise_window window_of(const nw_convolution *conv) {
    static const nw_depthwise_window windows[][2] = {[3] = {NW_3_TAPS, NW_3_TAPS_STRIDED},
                                                     [5] = {NW_5_TAPS, NW_5_TAPS_STRIDED},
                                                     [7] = {NW_7_TAPS}};
    const nw_slide *x = &conv->x;
    if (x->taps >= NW_COUNT_OF(windows) || x->stride > 2 || x->dilation > 1 ||
        conv->operands.inputs[NW_RESIDUAL].buffer)
        return NW_ANY_WINDOW;
    return windows[x->taps][x->stride - 1];
}

static void lower_depthwise(nw_lowering *lowering, nw_convolution conv) {
    nw_view *inputs = conv.operands.inputs;
    const nw_view *output = &conv.operands.output;
    inputs[NW_WEIGHTS].layout = nw_layout_permute(&inputs[NW_WEIGHTS].layout, (int[]){1, 2, 3, 0});
    inputs[NW_WEIGHTS] = nw_derive_dense(lowering, &inputs[NW_WEIGHTS]);
    /* With four axes, a stream could take them for an image that is read row for row. */
    nw_layout_reshape(&inputs[NW_WEIGHTS].layout,
                      &NW_SHAPE(conv.y.taps * conv.x.taps, channels_of(output)));
    nw_depthwise_params params = {.window = window_of(&conv),
                                  .channels = channels_of(output),
                                  .y = conv.y,
                                  .x = conv.x,
                                  .data = nw_pitches_of(&inputs[NW_DATA]),
                                  .residual = nw_pitches_of(&inputs[NW_RESIDUAL]),
                                  .out = nw_pitches_of(output),
                                  .activation = conv.activation};
    nw_launch launch = nw_launch_new(lowering->job, NW_KERNEL_DEPTHWISE_F32, &params,
                                     nw_shape_span(&output->layout.shape, 0, NW_X_AXIS));
    nw_add_step(lowering, &launch, &conv.operands)->rows = conv.y;
}

static void slice(nw_view *view, int axis, int start, int count, int step) {
    if (view->buffer)
        view->layout = nw_layout_slice(&view->layout, axis, start, count, step);
}

/* The outputs of a transposed convolution that lie a stride apart meet the same taps. Taken
 * backwards, those taps make them a forward convolution, with no zeros to multiply. */
static void take_phase(nw_convolution *conv, nw_slide *slide, int axis, int phase) {
    const nw_slide whole = *slide;
    int last = 0;
    int spacing = 1;
    int count = 0;
    for (int tap = 0; tap < whole.taps; tap++) {
        if ((phase + whole.pad - tap * whole.dilation) % whole.stride == 0) {
            spacing = count++ > 0 ? tap - last : whole.stride;
            last = tap;
        }
    }
    *slide = (nw_slide){.in = whole.in,
                        .out = nw_divide_up(whole.out - phase, whole.stride),
                        .taps = count,
                        .stride = 1,
                        .dilation = count > 1 ? spacing * whole.dilation / whole.stride : 1,
                        .pad = (last * whole.dilation - phase - whole.pad) / whole.stride};
    slice(&conv->operands.inputs[NW_WEIGHTS], axis, last, count, -spacing);
    slice(&conv->operands.inputs[NW_RESIDUAL], axis, phase, slide->out, whole.stride);
    slice(&conv->operands.output, axis, phase, slide->out, whole.stride);
}

static void lower(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    nw_convolution conv = {.operands = {.output = nw_as_image(&operands->output)},
                           .y = nw_window_slide(node, 1),
                           .x = nw_window_slide(node, 0),
                           .groups = node->attrs.conv.groups,
                           .activation = node->attrs.conv.activation};
    nw_view *inputs = conv.operands.inputs;
    for (int i = 0; i < NW_PRODUCT_OPERANDS; i++)
        inputs[i] = nw_as_image(&operands->inputs[i]);
    void (*lower_forward)(nw_lowering *, nw_convolution) =
        is_narrow(node) ? nw_lower_narrow : lower_dense;
    if (conv.groups > 1 && channels_of(&inputs[NW_WEIGHTS]) == 1) {
        inputs[NW_DATA] = nw_repeat_channels(lowering, inputs[NW_DATA], nw_channels(node->output));
        lower_forward = lower_depthwise;
    }
    if (node->op == &nw_op_conv) {
        lower_forward(lowering, conv);
        return;
    }
    for (int y = 0; y < nw_min(conv.y.stride, conv.y.out); y++) {
        for (int x = 0; x < nw_min(conv.x.stride, conv.x.out); x++) {
            nw_spend(lowering->job, NW_COST_FOLDING, (uint64_t)conv.y.taps + (uint64_t)conv.x.taps);
            nw_convolution phase = conv;
            take_phase(&phase, &phase.y, NW_Y_AXIS, y);
            take_phase(&phase, &phase.x, NW_X_AXIS, x);
            lower_forward(lowering, phase);
        }
    }
}

static bool suits(const nw_node *node) {
    return (node->op == &nw_op_conv || node->op == &nw_op_conv_transpose) &&
           node->output->type.shape.rank <= NW_IMAGE_RANK;
}

static bool accepts(const nw_node *node, int operand, const nw_layout *layout) {
    return operand == NW_WEIGHTS || (operand == NW_DATA && is_narrow(node)) ||
           nw_has_dense_channels(layout);
}

const nw_method nw_conv_method = {suits, accepts, .lower = lower};
