/* Operators that need the place of every tap of every window. */
#include "import/onnx/window.h"
#include "import/sampling.h"

/* Windows over an image. Both shapes have only the spatial axes. */
typedef struct {
    nw_window window;
    nw_shape image, stops;
} patches;

static nw_shape spatial_shape(const nw_onnx_call *call, const nw_value *x) {
    nw_shape shape = {0};
    nw_append_axes(call->job, &shape, &x->type.shape, 2, x->type.shape.rank);
    return shape;
}

static nw_shape with_batch(const nw_onnx_call *call, int channels, const nw_shape *spatial) {
    nw_shape shape = NW_SHAPE(call->in[0]->type.shape.dims[0], channels);
    nw_append_axes(call->job, &shape, spatial, 0, spatial->rank);
    nw_shape_check(call->job, &shape);
    return shape;
}

static patches whole_windows(const nw_onnx_call *call, nw_window window, nw_shape image) {
    patches result = {window, image, {0}};
    for (int i = 0; i < image.rank; i++) {
        const nw_window_axis *axis = &window.axis[i];
        int64_t slack = (int64_t)image.dims[i] + axis->pad_begin + axis->pad_end - 1 -
                        (int64_t)(axis->taps - 1) * axis->dilation;
        NW_ONNX_VALID(call, axis->taps > 0 && slack >= 0, "the window does not fit the image");
        nw_shape_append(call->job, &result.stops, slack / axis->stride + 1);
    }
    return result;
}

/* Where each tap lies along one axis, as [taps, windows]. */
static nw_value *coordinates(const nw_onnx_call *call, const patches *p, int along) {
    nw_graph *graph = call->graph;
    const nw_window_axis *axis = &p->window.axis[along];
    int rank = p->image.rank;
    nw_shape all = {0};
    for (int i = 0; i < 2 * rank; i++)
        nw_shape_append(call->job, &all,
                        i < rank ? p->window.axis[i].taps : p->stops.dims[i - rank]);
    nw_value *tap =
        nw_with_scalar(graph, NW_FN_MULTIPLY, nw_positions(graph, &all, along), axis->dilation);
    nw_value *start = nw_with_scalar(graph, NW_FN_MULTIPLY, nw_positions(graph, &all, rank + along),
                                     axis->stride);
    start = nw_with_scalar(graph, NW_FN_SUBTRACT, start, axis->pad_begin);
    nw_value *place = nw_expand(graph, nw_binary(graph, NW_FN_ADD, start, tap), all);
    return nw_reshape(graph, place,
                      NW_SHAPE(nw_shape_span(&all, 0, rank), nw_shape_count(&p->stops)));
}

/* The same as indices of pixels. All the padding is one more pixel, past the last. */
static nw_value *tap_pixels(const nw_onnx_call *call, const patches *p) {
    nw_graph *graph = call->graph;
    nw_value *pixel = nw_scalar(graph, NW_I64, 0), *inside = nw_scalar(graph, NW_BOOL, 1);
    for (int axis = 0; axis < p->image.rank; axis++) {
        int size = p->image.dims[axis];
        nw_value *place = coordinates(call, p, axis);
        nw_value *wrapped = nw_cast(graph, place, NW_U64); /* What is negative becomes huge. */
        inside =
            nw_binary(graph, NW_FN_AND, inside, nw_with_scalar(graph, NW_FN_LESS, wrapped, size));
        pixel =
            nw_binary(graph, NW_FN_ADD, nw_with_scalar(graph, NW_FN_MULTIPLY, pixel, size), place);
    }
    pixel = nw_select(graph, inside, pixel, nw_scalar(graph, NW_I64, nw_shape_count(&p->image)));
    return nw_cast(graph, pixel, NW_I32);
}

/* The number of each pixel when the first axis runs fastest. */
static nw_value *column_major_numbers(const nw_onnx_call *call, const nw_shape *image) {
    nw_graph *graph = call->graph;
    nw_value *numbers = nw_scalar(graph, NW_I64, 0);
    for (int axis = image->rank - 1; axis >= 0; axis--)
        numbers = nw_binary(graph, NW_FN_ADD, nw_positions(graph, image, axis),
                            nw_with_scalar(graph, NW_FN_MULTIPLY, numbers, image->dims[axis]));
    return nw_reshape(graph, numbers, NW_SHAPE(nw_shape_count(image)));
}

nw_value *nw_onnx_pooled_indices(nw_onnx_call *call, const nw_window *window, nw_value *pooled) {
    nw_graph *graph = call->graph;
    patches p = {*window, spatial_shape(call, call->in[0]), spatial_shape(call, pooled)};
    int planes = nw_shape_span(&pooled->type.shape, 0, 2), pixels = nw_shape_count(&p.image);
    nw_value *taps = tap_pixels(call, &p);
    nw_value *x = nw_reshape(graph, call->in[0], NW_SHAPE(planes, pixels));
    x = nw_gather(graph, nw_pad(graph, x, NULL, (nw_pad_attrs){.end[1] = 1}), taps, 1);
    nw_value *largest = nw_reshape(graph, pooled, NW_SHAPE(planes, 1, nw_channels(taps)));
    nw_value *hit = nw_binary(graph, NW_FN_OR, nw_binary(graph, NW_FN_EQUAL, x, largest),
                              nw_unary(graph, NW_FN_NOT, nw_binary(graph, NW_FN_EQUAL, x, x)));
    nw_value *index = nw_select(graph, hit, taps, nw_scalar(graph, NW_I32, pixels - 1));
    index = nw_cast(graph, nw_reduce(graph, index, NW_MINIMUM, 1U << 1), NW_I64);
    if (nw_onnx_flag(call, "storage_order", false))
        index = nw_gather(graph, column_major_numbers(call, &p.image), index, 0);
    nw_value *plane = nw_positions(graph, &index->type.shape, 0);
    index =
        nw_binary(graph, NW_FN_ADD, index, nw_with_scalar(graph, NW_FN_MULTIPLY, plane, pixels));
    return nw_reshape(graph, index, pooled->type.shape);
}

static nw_value *max_unpool(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    const nw_type *type = &call->in[0]->type;
    nw_window window = nw_onnx_window(call, NULL);
    nw_shape shape = NW_SHAPE(type->shape.dims[0], type->shape.dims[1]);
    for (int i = 0; i < type->shape.rank - 2; i++) {
        const nw_window_axis *axis = &window.axis[i];
        nw_shape_append(call->job, &shape,
                        (int64_t)(type->shape.dims[2 + i] - 1) * axis->stride + axis->taps -
                            axis->pad_begin - axis->pad_end);
    }
    shape = call->in[2] ? nw_shape_of(call->job, nw_onnx_known_ints(call, 2)) : shape;
    nw_shape_check(call->job, &shape);
    nw_shape flat = NW_SHAPE(nw_shape_count(&type->shape));
    nw_value *y =
        nw_expand(graph, nw_scalar(graph, type->dtype, 0), NW_SHAPE(nw_shape_count(&shape)));
    y = nw_scatter_along(graph, y, nw_reshape(graph, nw_from_start(graph, call->in[1]), flat),
                         nw_reshape(graph, call->in[0], flat), (nw_scatter_attrs){0});
    return nw_reshape(graph, y, shape);
}

static nw_value *col_to_image(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_onnx_widen(call);
    nw_shape image = nw_shape_of(call->job, nw_onnx_known_ints(call, 1));
    nw_shape block = nw_shape_of(call->job, nw_onnx_known_ints(call, 2));
    NW_ONNX_VALID(call, image.rank > 0 && block.rank == image.rank,
                  "the blocks and the image differ in rank");
    nw_window window = nw_onnx_window_steps(call, image.rank);
    for (int i = 0; i < image.rank; i++)
        window.axis[i].taps = block.dims[i];
    patches p = whole_windows(call, window, image);
    nw_value *x = call->in[0], *places = tap_pixels(call, &p);
    const nw_shape *given = &x->type.shape;
    int taps = nw_shape_count(&block), pixels = nw_shape_count(&image);
    NW_ONNX_VALID(call,
                  given->rank == 3 && given->dims[1] % taps == 0 &&
                      given->dims[2] == nw_channels(places),
                  "%s does not hold %d blocks of %d", nw_shape_text(call->job, given),
                  nw_channels(places), taps);
    int planes = nw_shape_span(given, 0, 2) / taps, count = nw_shape_count(&places->type.shape);
    nw_value *y = nw_expand(graph, nw_scalar(graph, x->type.dtype, 0),
                            NW_SHAPE(planes, nw_narrow(call->job, (int64_t)pixels + 1)));
    y = nw_scatter_along(graph, y, nw_reshape(graph, places, NW_SHAPE(1, count)),
                         nw_reshape(graph, x, NW_SHAPE(planes, count)),
                         (nw_scatter_attrs){1, NW_FN_ADD});
    y = nw_slice(graph, y, (nw_slice_attrs){1, 0, pixels, 1});
    return nw_reshape(graph, y, with_batch(call, given->dims[1] / taps, &image));
}

enum { OFFSETS = 2, BIAS, MASK };

/* An input with `count` numbers for each tap, as [batch * group, tap * window, count]. */
static nw_value *by_tap(const nw_onnx_call *call, int input, const patches *p, int groups,
                        int count) {
    nw_graph *graph = call->graph;
    const nw_shape *weights = &call->in[1]->type.shape;
    int taps = nw_shape_span(weights, 2, weights->rank), windows = nw_shape_count(&p->stops);
    int64_t channels = (int64_t)nw_narrow(call->job, (int64_t)groups * taps) * count;
    nw_shape wanted = with_batch(call, nw_narrow(call->job, channels), &p->stops);
    NW_ONNX_VALID(call, nw_shape_equal(&call->in[input]->type.shape, &wanted), "input %d is not %s",
                  input, nw_shape_text(call->job, &wanted));
    int images = wanted.dims[0] * groups;
    nw_value *x = nw_reshape(graph, call->in[input], NW_SHAPE(images, taps, count, windows));
    return nw_reshape(graph, nw_transpose(graph, x, (int[]){0, 1, 3, 2}),
                      NW_SHAPE(images, taps * windows, count));
}

/* What each tap reads, as [batch, window, tap, channel]. */
static nw_value *deformed_taps(nw_onnx_call *call, const patches *p) {
    nw_graph *graph = call->graph;
    nw_shape shape = call->in[0]->type.shape;
    int batch = shape.dims[0], channels = shape.dims[1], windows = nw_shape_count(&p->stops);
    int groups = nw_narrow(call->job, nw_onnx_int(call, "offset_group", 1));
    NW_ONNX_VALID(call, groups > 0 && channels % groups == 0, "%d channels do not form %d groups",
                  channels, groups);
    nw_value *offsets = by_tap(call, OFFSETS, p, groups, p->image.rank), *places[NW_MAX_SPATIAL];
    int samples = offsets->type.shape.dims[1];
    for (int axis = 0; axis < p->image.rank; axis++) {
        nw_value *regular = nw_reshape(graph, coordinates(call, p, axis), NW_SHAPE(samples, 1));
        places[axis] = nw_binary(graph, NW_FN_ADD, nw_cast(graph, regular, offsets->type.dtype),
                                 nw_slice(graph, offsets, (nw_slice_attrs){2, axis, 1, 1}));
    }
    shape.dims[0] *= groups;
    shape.dims[1] /= groups;
    nw_value *x = nw_to_channels_last(graph, nw_reshape(graph, call->in[0], shape));
    x = nw_sample(graph, x, places,
                  (nw_sampling){.mode = NW_RESIZE_LINEAR, .beyond = NW_BEYOND_ZEROS});
    if (call->in[MASK])
        x = nw_binary(graph, NW_FN_MULTIPLY, x, by_tap(call, MASK, p, groups, 1));
    x = nw_reshape(graph, x, NW_SHAPE(batch, groups, samples / windows, windows, shape.dims[1]));
    return nw_reshape(graph, nw_transpose(graph, x, (int[]){0, 3, 2, 1, 4}),
                      NW_SHAPE(batch, windows, samples / windows, channels));
}

/* With the taps of each window in a row of their own, it is a plain convolution. */
static nw_value *deform_conv(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_onnx_widen(call);
    patches p =
        whole_windows(call, nw_onnx_window(call, call->in[1]), spatial_shape(call, call->in[0]));
    nw_value *x = deformed_taps(call, &p);
    const int *dims = call->in[1]->type.shape.dims;
    nw_value *weights = nw_reshape(graph, nw_to_channels_last(graph, call->in[1]),
                                   NW_SHAPE(dims[0], 1, x->type.shape.dims[2], dims[1]));
    nw_conv_attrs attrs = {
        .window.axis = {{.stride = 1, .dilation = 1}, {.stride = 1, .dilation = 1}},
        .groups = nw_narrow(call->job, nw_onnx_int(call, "group", 1))};
    nw_value *y = nw_to_channels_first(graph, nw_conv(graph, x, weights, call->in[BIAS], attrs));
    return nw_reshape(graph, y, with_batch(call, dims[0], &p.stops));
}

const nw_onnx_operator nw_onnx_patches[] = {
    {"Col2Im", 3, 3, col_to_image, 0},
    {"DeformConv", 3, 5, deform_conv, 0},
    {"MaxUnpool", 2, 3, max_unpool, 0},
    {0},
};
