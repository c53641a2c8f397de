/* Convolutions of all kinds and matrix products, with constant weights. */
#include "backend/acl/methods/operands.h"

/* Beyond so many taps ConvolutionLayer may go by Fourier transforms, which lose precision. */
enum { MOST_TAPS_FOR_ANY_WAY = 7 };

enum { MOST_COPIED_BYTES = 1 << 20 };

static void add_plain(nw_lowering *lowering, const nw_node *node, const nw_operands *operands,
                      int first, const nw_acl_product *p) {
    nw_acl_window window = p->window;
    nw_shape shape =
        NW_SHAPE(nw_acl_size(&operands->output.layout.shape, 0), window.y.taps, window.x.taps,
                 nw_acl_size(&operands->inputs[NW_DATA].layout.shape, 0));
    bool any_way = lowering->options->winograd && !nw_acl_is_integer(node) &&
                   nw_max(window.x.taps, window.y.taps) <= MOST_TAPS_FOR_ANY_WAY;
    const char *function = nw_acl_is_transposed(node) ? "DeconvolutionLayer"
                           : any_way                  ? "ConvolutionLayer"
                                                      : "GEMMConvolutionLayer";
    nw_acl_layer layer = nw_acl_product_layer(lowering, node, function, operands, first);
    layer.operands.inputs[NW_WEIGHTS] =
        nw_acl_rows_of(lowering, &operands->inputs[NW_WEIGHTS], first, shape);
    NW_ACL_ARGUMENT(lowering, layer, "%s", nw_acl_strides(lowering->job, &window));
    if (!nw_acl_is_transposed(node)) {
        NW_ACL_ARGUMENT(lowering, layer, "acl::WeightsInfo()");
        NW_ACL_ARGUMENT(lowering, layer, "acl::Size2D(%d, %d)", window.x.dilation,
                        window.y.dilation);
        NW_ACL_ARGUMENT(lowering, layer, "%s",
                        nw_acl_activation_info(lowering->job, p->activation));
    }
    nw_acl_add(lowering, &layer);
}

/* TensorFlow's SAME, or none. */
static bool has_usual_padding(const nw_window_axis *axis) {
    return axis->pad_begin == 0 || (axis->stride == 1 && axis->pad_begin == axis->pad_end);
}

/* With other padding, as PyTorch's at stride 2, NEON's 3x3 works on planar copies of its input and
 * output. Taken a few channels at a time, those copies stay small. */
static int channels_at_once(const nw_lowering *lowering, const nw_node *node) {
    nw_acl_product p = nw_acl_product_of(node);
    const nw_type *data = &node->inputs[NW_DATA]->type;
    int filters = nw_channels(node->output);
    if (lowering->program->target->library != NW_ACL_NEON || p.window.x.taps != 3 ||
        p.window.y.taps != 3 || filters != p.groups || filters % NW_ACL_SAFE_CHANNELS != 0 ||
        (has_usual_padding(&p.window.x) && has_usual_padding(&p.window.y)))
        return filters;
    size_t least_bytes = nw_type_bytes(data) / (size_t)filters * NW_ACL_SAFE_CHANNELS;
    return nw_max((int)(MOST_COPIED_BYTES / least_bytes), 1) * NW_ACL_SAFE_CHANNELS;
}

static void add_depthwise(nw_lowering *lowering, const nw_node *node, const nw_operands *operands,
                          const nw_acl_product *p) {
    int filters = nw_channels(node->output), at_once = channels_at_once(lowering, node);
    int axis = node->output->type.shape.rank - 1;
    for (int first = 0; first < filters; first += at_once) {
        int count = nw_min(at_once, filters - first);
        nw_operands own = *operands;
        nw_layout *from = &own.inputs[NW_DATA].layout, *to = &own.output.layout;
        if (count < filters) {
            *from = nw_layout_slice(from, axis, first, count, 1);
            *to = nw_layout_slice(to, axis, first, count, 1);
        }
        nw_acl_layer layer =
            nw_acl_product_layer(lowering, node, "DepthwiseConvolutionLayer", &own, first);
        nw_view weights = nw_acl_rows_of(lowering, &operands->inputs[NW_WEIGHTS], first,
                                         NW_SHAPE(count, p->window.y.taps * p->window.x.taps));
        layer.operands.inputs[NW_WEIGHTS] = nw_acl_transposed(
            lowering, &weights, count, NW_SHAPE(p->window.y.taps, p->window.x.taps, count));
        NW_ACL_ARGUMENT(lowering, layer, "%s", nw_acl_strides(lowering->job, &p->window));
        NW_ACL_ARGUMENT(lowering, layer, "%d", filters / p->groups);
        NW_ACL_ARGUMENT(lowering, layer, "%s",
                        nw_acl_activation_info(lowering->job, p->activation));
        NW_ACL_ARGUMENT(lowering, layer, "acl::Size2D(%d, %d)", p->window.x.dilation,
                        p->window.y.dilation);
        nw_acl_add(lowering, &layer);
    }
}

static nw_view group_of(nw_lowering *lowering, const nw_view *whole, int groups) {
    nw_shape shape = whole->layout.shape;
    shape.dims[shape.rank - 1] /= groups;
    return nw_acl_temporary(lowering, whole->dtype, shape);
}

/* ACL has no groups in NHWC, so each is a layer of its own. */
static void add_groups(nw_lowering *lowering, const nw_node *node, const nw_operands *operands,
                       const nw_acl_product *p) {
    int groups = p->groups, axis = node->output->type.shape.rank - 1;
    int depth = nw_channels(node->inputs[NW_DATA]) / groups;
    nw_view *results = NW_NEW_ARRAY(lowering->job, nw_view, groups);
    for (int group = 0; group < groups; group++) {
        nw_operands own = *operands;
        own.inputs[NW_DATA] = group_of(lowering, &operands->inputs[NW_DATA], groups);
        own.output = results[group] = group_of(lowering, &operands->output, groups);
        nw_acl_add_slice(lowering, &operands->inputs[NW_DATA], &own.inputs[NW_DATA],
                         (nw_slice_attrs){axis, group * depth, depth, 1});
        add_plain(lowering, node, &own, group * (nw_channels(node->output) / groups), p);
    }
    nw_acl_add_concat(lowering, results, groups, axis, &operands->output);
}

static bool is_depthwise(const nw_node *node) {
    int groups = nw_acl_product_of(node).groups;
    return groups > 1 && groups == nw_channels(node->inputs[NW_DATA]) &&
           !nw_acl_is_transposed(node);
}

/* FullyConnectedLayer takes one matrix, and one scale. Anything else is a 1x1 convolution. */
static bool is_fully_connected(const nw_node *node) {
    return nw_acl_is_matmul(node) && nw_acl_rank(&node->output->type.shape) <= 2 &&
           nw_acl_is_uniform(node);
}

/* OpenCL's 3x3 depthwise kernels read the middle row of a window without a check. */
static bool needs_padded_rows(const nw_node *node) {
    nw_acl_window window = nw_acl_product_of(node).window;
    return is_depthwise(node) && window.x.taps == 3 && window.y.taps == 3 &&
           nw_max(window.y.pad_begin, window.y.pad_end) > window.y.dilation;
}

/* Moves the padding of the height out of the window, into a layer of its own. */
static nw_view with_padded_rows(nw_lowering *lowering, const nw_view *data, nw_acl_product *p) {
    nw_pad_attrs pad = {NW_PAD_CONSTANT, {0, p->window.y.pad_begin}, {0, p->window.y.pad_end}};
    nw_shape shape = data->layout.shape;
    shape.dims[1] += pad.begin[1] + pad.end[1];
    nw_view padded = nw_acl_temporary(lowering, data->dtype, shape);
    nw_acl_add_pad(lowering, data, &padded, &pad, (float)p->data_scale.zero_point);
    p->window.y.pad_begin = p->window.y.pad_end = 0;
    return padded;
}

static void add_product(nw_lowering *lowering, const nw_node *node, nw_operands operands,
                        nw_operation activation) {
    nw_acl_product p = nw_acl_product_of(node);
    p.activation = activation;
    if (lowering->program->target->library == NW_ACL_CL && needs_padded_rows(node))
        operands.inputs[NW_DATA] = with_padded_rows(lowering, &operands.inputs[NW_DATA], &p);
    nw_view *weights = &operands.inputs[NW_WEIGHTS];
    if (is_fully_connected(node)) {
        nw_acl_layer layer =
            nw_acl_product_layer(lowering, node, "FullyConnectedLayer", &operands, 0);
        NW_ACL_ARGUMENT(lowering, layer, "untransposed(%s)",
                        nw_acl_activation_info(lowering->job, activation));
        nw_acl_add(lowering, &layer);
    } else if (nw_acl_is_matmul(node)) {
        int depth = nw_channels(node->inputs[NW_DATA]);
        *weights =
            nw_acl_transposed(lowering, weights, depth, NW_SHAPE(nw_channels(node->output), depth));
        add_plain(lowering, node, &operands, 0, &p);
    } else if (is_depthwise(node)) {
        add_depthwise(lowering, node, &operands, &p);
    } else if (p.groups > 1) {
        add_groups(lowering, node, &operands, &p);
    } else {
        add_plain(lowering, node, &operands, 0, &p);
    }
}

static bool fuses_activation(const nw_node *node) {
    nw_operation activation = nw_acl_product_of(node).activation;
    return activation.function == NW_FN_IDENTITY ||
           (nw_acl_can_fuse(activation) && !nw_acl_is_transposed(node) &&
            (!is_fully_connected(node) || activation.function == NW_FN_CLAMP));
}

static void lower_product(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    const nw_view *output = &operands->output, *residual = &operands->inputs[NW_RESIDUAL];
    nw_operation activation = nw_acl_product_of(node).activation;
    bool adds = !nw_acl_is_integer(node) && residual->buffer;
    if (!adds && fuses_activation(node)) {
        add_product(lowering, node, *operands, activation);
        return;
    }
    nw_operands bare = *operands;
    bare.output = nw_acl_temporary(lowering, output->dtype, output->layout.shape);
    add_product(lowering, node, bare, (nw_operation){0});
    if (adds)
        nw_acl_add_binary(lowering, (nw_acl_layer){.operands = {{bare.output, *residual}, *output}},
                          NW_FN_ADD, activation);
    else
        nw_acl_add_activation(lowering, activation, &bare.output, output);
}

static bool can_finish(const nw_node *node) {
    return nw_acl_is_integer(node) ? fuses_activation(node)
                                   : nw_acl_can_activate(nw_acl_product_of(node).activation);
}

/* ACL spreads the input out, pads it by the rest of the window, and convolves. */
static bool can_transpose(const nw_window_axis *axis) {
    return axis->dilation == 1 && nw_min(axis->pad_begin, axis->pad_end) >= 0 &&
           nw_max(axis->pad_begin, axis->pad_end) < axis->taps;
}

/* ACL takes a pointwise convolution's input as it is, whatever the padding. */
static bool is_padded_pointwise(const nw_acl_window *window) {
    const nw_window_axis *x = &window->x, *y = &window->y;
    return x->taps == 1 && y->taps == 1 &&
           (x->pad_begin || x->pad_end || y->pad_begin || y->pad_end);
}

static bool is_convolution(const nw_node *node) {
    if (node->op != &nw_op_conv && node->op != &nw_op_integer_conv && !nw_acl_is_transposed(node))
        return false;
    if (node->output->type.shape.rank > NW_ACL_MAX_RANK || !nw_acl_has_fitting_operands(node))
        return false;
    nw_acl_window window = nw_acl_product_of(node).window;
    /* A single row lacks the stride of the height, by which ACL's depthwise kernels go, and
     * OpenCL's others find the padding. */
    bool pads_rows = !nw_acl_is_transposed(node) && (window.y.pad_begin || window.y.pad_end);
    if ((is_depthwise(node) || pads_rows) && nw_acl_rank(&node->inputs[NW_DATA]->type.shape) < 3)
        return false;
    return can_finish(node) && !is_padded_pointwise(&window) &&
           (!nw_acl_is_transposed(node) ||
            (can_transpose(&window.x) && can_transpose(&window.y) &&
             window.x.taps == window.y.taps && nw_acl_is_uniform(node)));
}

static bool accepts_channels(const nw_node *node, int operand, const nw_layout *layout) {
    return !nw_acl_is_transposed(node) && !needs_padded_rows(node) &&
           (nw_acl_product_of(node).groups == 1 || is_depthwise(node)) &&
           nw_acl_accepts_channels(node, operand, layout);
}

const nw_method nw_acl_convolution = {
    .suits = is_convolution, .accepts = accepts_channels, .lower = lower_product};

static bool is_matmul(const nw_node *node) {
    return nw_acl_is_matmul(node) && nw_acl_rank(&node->inputs[NW_WEIGHTS]->type.shape) <= 2 &&
           nw_acl_has_fitting_operands(node) && can_finish(node);
}

const nw_method nw_acl_matmul = {.suits = is_matmul, .lower = lower_product};
