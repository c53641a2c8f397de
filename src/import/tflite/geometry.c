#include "import/tflite/geometry.h"

#include "import/arrange.h"

enum { SAME, VALID };

void nw_tflite_pad_window(nw_job *job, nw_window_axis *axis, int size, bool same) {
    NW_VALID(job, axis->taps > 0 && axis->stride > 0 && axis->dilation > 0,
             "the size, stride and dilation of a window must be at least 1");
    int64_t last_start = (int64_t)(nw_divide_up(size, axis->stride) - 1) * axis->stride;
    int64_t end = last_start + (int64_t)(axis->taps - 1) * axis->dilation + 1;
    int total = same && end > size ? nw_narrow(job, end - size) : 0;
    axis->pad_begin = total / 2;
    axis->pad_end = total - total / 2;
}

/* The window over the spatial axes of a shape, with the strides, dilations and padding that the
 * options give. */
static nw_window read_window(nw_tflite_call *call, const nw_shape *shape, const int *taps) {
    int padding = nw_tflite_int(call, "padding", SAME), rank = shape->rank - 2;
    NW_SUPPORTED(call->job, padding == SAME || padding == VALID, "padding number %d", padding);
    nw_window window = {0};
    for (int i = 0; i < rank; i++) {
        char letter = "dhw"[NW_MAX_SPATIAL - rank + i];
        nw_window_axis *axis = &window.axis[i];
        axis->taps = taps[i];
        axis->stride = nw_tflite_int(call, nw_format(call->job, "stride_%c", letter), 0);
        axis->dilation = nw_tflite_int(call, nw_format(call->job, "dilation_%c_factor", letter), 1);
        nw_tflite_pad_window(call->job, axis, shape->dims[1 + i], padding == SAME);
    }
    return window;
}

static nw_value *bias_of(const nw_tflite_call *call, int input, const nw_value *weights) {
    nw_value *bias = call->in[input];
    return bias ? nw_reshape(call->graph, bias, NW_SHAPE(weights->type.shape.dims[0])) : NULL;
}

nw_tflite_conv nw_tflite_convolution(nw_tflite_call *call, nw_value *weights) {
    nw_value *x = nw_tflite_ranked(call, 0, weights->type.shape.rank);
    int group_size = nw_channels(weights);
    NW_VALID(call->job, group_size > 0 && nw_channels(x) % group_size == 0,
             "its weights take %d channels, but its input has %d", group_size, nw_channels(x));
    nw_tflite_ignore(call, "quantized_bias_type"); /* The bias and the data tell it. */
    nw_window window = read_window(call, &x->type.shape, weights->type.shape.dims + 1);
    return (nw_tflite_conv){x, weights, bias_of(call, 2, weights),
                            .attrs = {window, .groups = nw_channels(x) / group_size}};
}

nw_tflite_conv nw_tflite_conv_2d(nw_tflite_call *call) {
    return nw_tflite_convolution(call, nw_tflite_ranked(call, 1, 4));
}

nw_tflite_conv nw_tflite_depthwise_conv_2d(nw_tflite_call *call) {
    nw_value *weights = nw_tflite_ranked(call, 1, 4);
    NW_VALID(call->job, weights->type.shape.dims[0] == 1, "its weights are not 1xHxWxC");
    nw_tflite_ignore(call, "depth_multiplier"); /* The shapes tell it, and files get it wrong. */
    return nw_tflite_convolution(call, nw_transpose(call->graph, weights, (int[]){3, 1, 2, 0}));
}

/* The padding is that of the convolution which leads from the output back to the input. */
nw_tflite_conv nw_tflite_transpose_conv(nw_tflite_call *call) {
    nw_job *job = call->job;
    nw_shape output = nw_shape_of(job, nw_tflite_known_ints(call, 0));
    nw_value *weights = nw_tflite_ranked(call, 1, 4), *x = nw_tflite_ranked(call, 2, 4);
    const int *sizes = x->type.shape.dims;
    NW_VALID(job,
             output.rank == 4 && output.dims[0] == sizes[0] &&
                 output.dims[3] == weights->type.shape.dims[0],
             "an output of %s does not fit its input and weights", nw_shape_text(job, &output));
    nw_tflite_ignore(call, "quantized_bias_type");
    nw_window window = read_window(call, &output, weights->type.shape.dims + 1);
    for (int i = 0; i < 2; i++) {
        nw_window_axis *axis = &window.axis[i];
        int64_t whole = (int64_t)(sizes[1 + i] - 1) * axis->stride + axis->taps;
        axis->pad_end = nw_narrow(job, whole - axis->pad_begin - output.dims[1 + i]);
    }
    return (nw_tflite_conv){x, weights, bias_of(call, 3, weights), .attrs = {window, .groups = 1}};
}

nw_window nw_tflite_pool_window(nw_tflite_call *call) {
    int taps[2] = {nw_tflite_int(call, "filter_height", 0)};
    taps[1] = nw_tflite_int(call, "filter_width", 0);
    return read_window(call, &nw_tflite_ranked(call, 0, 4)->type.shape, taps);
}

nw_tflite_dense nw_tflite_fully_connected(nw_tflite_call *call) {
    nw_job *job = call->job;
    nw_value *x = call->in[0], *weights = nw_tflite_ranked(call, 1, 2);
    int depth = nw_channels(weights), count = nw_shape_count(&x->type.shape);
    bool keeps_axes = nw_tflite_flag(call, "keep_num_dims", false);
    nw_rank_from(job, x, 1);
    NW_VALID(job, depth > 0 && (keeps_axes ? nw_channels(x) == depth : count % depth == 0),
             "its weights take rows of %d, but its input is %s", depth,
             nw_type_text(job, &x->type));
    NW_SUPPORTED(job, nw_tflite_int(call, "weights_format", 0) == 0, "a shuffled weights_format");
    nw_tflite_ignore(call, "quantized_bias_type");
    nw_shape rows = NW_SHAPE(count / depth, depth), shape = keeps_axes ? x->type.shape : rows;
    shape.dims[shape.rank - 1] = weights->type.shape.dims[0];
    return (nw_tflite_dense){nw_reshape(call->graph, x, rows), weights, bias_of(call, 2, weights),
                             shape};
}

nw_value *nw_tflite_matmul_operand(nw_tflite_call *call, int input) {
    nw_rank_from(call->job, call->in[input], 2);
    bool transposed = nw_tflite_flag(call, input == 0 ? "adj_x" : "adj_y", false);
    return transposed ? nw_transpose_matrices(call->graph, call->in[input]) : call->in[input];
}

unsigned nw_tflite_reduced_axes(const nw_tflite_call *call) {
    nw_integers axes = nw_tflite_known_ints(call, 1);
    int rank = call->in[0]->type.shape.rank;
    unsigned mask = 0;
    NW_FOR_EACH (axis, axes)
        mask |= rank > 0 ? 1U << nw_axis(call->job, *axis, rank) : 0;
    return mask;
}

nw_value *nw_tflite_apply_keep_dims(nw_tflite_call *call, nw_value *reduced, unsigned axis_mask) {
    bool keeps = nw_tflite_flag(call, "keep_dims", false);
    return keeps ? reduced : nw_squeeze(call->graph, reduced, axis_mask);
}

nw_tflite_resizing nw_tflite_resize(nw_tflite_call *call, bool is_bilinear) {
    const nw_shape *from = &nw_tflite_ranked(call, 0, 4)->type.shape;
    nw_shape to = nw_shape_of(call->job, nw_tflite_known_ints(call, 1));
    NW_VALID(call->job, to.rank == 2 && nw_shape_count(&to) > 0 && nw_shape_count(from) > 0,
             "it cannot resize %s to %s", nw_shape_text(call->job, from),
             nw_shape_text(call->job, &to));
    nw_tflite_ignore(call, "new_height"); /* Input 1 took the place of these two. */
    nw_tflite_ignore(call, "new_width");
    bool aligns_corners = nw_tflite_flag(call, "align_corners", false);
    bool centres = nw_tflite_flag(call, "half_pixel_centers", false);
    NW_VALID(call->job, !is_bilinear || !aligns_corners || !centres,
             "it has both align_corners and half_pixel_centers");
    return (nw_tflite_resizing){{to.dims[0], to.dims[1]}, aligns_corners, centres};
}
