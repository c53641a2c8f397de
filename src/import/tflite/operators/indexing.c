/* Operators that pick elements by their positions. */
#include "import/indexing.h"
#include "import/arrange.h"
#include "import/tflite/geometry.h"

#include <math.h>

static nw_value *gather(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    const nw_shape *data = &call->in[0]->type.shape, *picks = &call->in[1]->type.shape;
    int axis = nw_axis(call->job, nw_tflite_int(call, "axis", 0), data->rank);
    int shared = nw_tflite_int(call, "batch_dims", 0);
    shared += shared < 0 ? picks->rank : 0;
    bool fits = shared >= 0 && shared <= axis && shared <= picks->rank;
    for (int i = 0; fits && i < shared; i++)
        fits = data->dims[i] == picks->dims[i];
    NW_VALID(call->job, fits, "indices of %s do not fit %s", nw_shape_text(call->job, picks),
             nw_shape_text(call->job, data));
    nw_value *indices = nw_from_start(graph, call->in[1]);
    if (shared == 0)
        return nw_gather(graph, call->in[0], indices, axis);
    nw_shape shape = {0};
    nw_append_axes(call->job, &shape, data, 0, axis);
    nw_append_axes(call->job, &shape, picks, shared, picks->rank);
    nw_append_axes(call->job, &shape, data, axis + 1, data->rank);
    int batch = nw_shape_span(data, 0, shared);
    nw_value *x = nw_reshape(graph, call->in[0],
                             NW_SHAPE(batch, nw_shape_span(data, shared, axis), data->dims[axis],
                                      nw_shape_span(data, axis + 1, data->rank)));
    indices = nw_reshape(graph, indices,
                         NW_SHAPE(batch, 1, nw_shape_span(picks, shared, picks->rank), 1));
    return nw_reshape(graph, nw_gather_along(graph, x, indices, 2), shape);
}

/* A quantized table stays so, and only the rows that are picked become float. */
static nw_value *embedding_lookup(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    const nw_tflite_tensor *table = call->inputs[1];
    int rank = nw_rank_from(call->job, call->in[1], 2), count = table->channels.count;
    nw_value *rows = nw_look_up(graph, call->in[1], nw_tflite_ranked(call, 0, 1));
    if (count == 0 || call->outputs[0]->type.dtype != NW_F32)
        return rows;
    float *numbers = NW_NEW_ARRAY(call->job, float, count);
    for (int i = 0; i < count; i++) {
        NW_SUPPORTED(call->job,
                     rows->type.dtype == NW_I8 && table->channel_axis == 0 &&
                         table->channels.items[i].zero_point == 0,
                     "a table that is not symmetric int8, with scales by row,");
        numbers[i] = table->channels.items[i].scale;
    }
    nw_value *scales = nw_constant(graph, (nw_type){NW_F32, NW_SHAPE(count)}, numbers);
    scales =
        nw_align(graph, count > 1 ? nw_gather(graph, scales, call->in[0], 0) : scales, 0, rank);
    return nw_binary(graph, NW_FN_MULTIPLY, nw_cast(graph, rows, NW_F32), scales);
}

static nw_value *gather_nd(nw_tflite_call *call) {
    return nw_gather_nd(call->graph, call->in[0], nw_from_start(call->graph, call->in[1]), 0);
}

/* Updates to one place add up. */
static nw_value *scatter_nd(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    nw_shape shape = nw_shape_of(call->job, nw_tflite_known_ints(call, 2));
    nw_addressing at = nw_address(graph, &shape, nw_from_start(graph, call->in[0]), 0);
    nw_value *updates = call->in[1];
    NW_VALID(call->job, nw_shape_equal(&at.picked, &updates->type.shape), "the updates are not %s",
             nw_shape_text(call->job, &at.picked));
    nw_shape rows = NW_SHAPE(1, at.flat->type.shape.dims[1], at.rows.dims[2]);
    nw_value *places = nw_expand(graph, at.flat, rows);
    nw_value *zeros = nw_expand(graph, nw_scalar(graph, updates->type.dtype, 0), at.rows);
    nw_value *sums = nw_scatter_along(graph, zeros, places, nw_reshape(graph, updates, rows),
                                      (nw_scatter_attrs){1, NW_FN_ADD});
    return nw_reshape(graph, sums, shape);
}

static nw_value *one_hot(nw_tflite_call *call) {
    int axis = nw_axis(call->job, nw_tflite_int(call, "axis", 0), call->in[0]->type.shape.rank + 1);
    int depth = nw_tflite_known_int(call, 1);
    NW_VALID(call->job, depth >= 0, "the depth is %d", depth);
    nw_value *hot = nw_one_hot(call->graph, call->in[0], axis, depth);
    nw_value *on = nw_reshape(call->graph, call->in[2], (nw_shape){0});
    return nw_select(call->graph, hot, on, nw_reshape(call->graph, call->in[3], (nw_shape){0}));
}

/* The positions are worked out in float as TensorFlow Lite does, since they round at the edge. */
static nw_value *nearest_along(nw_graph *graph, nw_value *x, int axis, int out, bool aligns_corners,
                               bool centres) {
    nw_shape shape = x->type.shape;
    int in = shape.dims[axis], ends = aligns_corners && out > 1;
    float scale = (float)(in - ends) / (float)(out - ends);
    int32_t *sources = NW_NEW_ARRAY(graph->job, int32_t, out);
    bool repeats = out % in == 0;
    for (int i = 0; i < out; i++) {
        float place = ((float)i + (centres ? 0.5F : 0)) * scale;
        sources[i] = (int32_t)fmin(aligns_corners ? roundf(place) : floorf(place), in - 1);
        repeats = repeats && sources[i] == i / (out / in);
    }
    if (!repeats)
        return nw_gather(graph, x, nw_constant(graph, (nw_type){NW_I32, NW_SHAPE(out)}, sources),
                         axis);
    x = nw_unsqueeze(graph, x, 2U << axis);
    nw_shape repeated = x->type.shape;
    repeated.dims[axis + 1] = out / in;
    shape.dims[axis] = out;
    return nw_reshape(graph, nw_expand(graph, x, repeated), shape);
}

static nw_value *resize_nearest(nw_tflite_call *call) {
    nw_tflite_resizing to = nw_tflite_resize(call, false);
    nw_value *x = call->in[0];
    for (int i = 1; i >= 0; i--)
        x = nearest_along(call->graph, x, 1 + i, to.sizes[i], to.aligns_corners, to.centres);
    return x;
}

static nw_value *resize_bilinear(nw_tflite_call *call) {
    nw_tflite_resizing to = nw_tflite_resize(call, true);
    NW_SUPPORTED(call->job, call->in[0]->type.dtype == NW_F32, "resizing integers with no scale");
    nw_resize_attrs attrs = {{1, 2}, .mode = NW_RESIZE_LINEAR, .coordinates = NW_ASYMMETRIC};
    if (to.aligns_corners || to.centres)
        attrs.coordinates = to.centres ? NW_HALF_PIXEL : NW_ALIGN_CORNERS;
    for (int i = 0; i < 2; i++) {
        attrs.sizes[i] = to.sizes[i];
        attrs.scales[i] = (float)to.sizes[i] / (float)call->in[0]->type.shape.dims[1 + i];
    }
    return nw_resize(call->graph, call->in[0], attrs);
}

const nw_tflite_operator nw_tflite_indexing[] = {
    {"EMBEDDING_LOOKUP", NW_TFLITE_ANY, 2, 2, embedding_lookup, 0},
    {"GATHER", NW_TFLITE_ANY, 2, 2, gather, 0},
    {"GATHER_ND", NW_TFLITE_ANY, 2, 2, gather_nd, 0},
    {"ONE_HOT", NW_TFLITE_ANY, 4, 4, one_hot, 0},
    {"RESIZE_BILINEAR", NW_TFLITE_PLAIN, 2, 2, resize_bilinear, 0},
    {"RESIZE_NEAREST_NEIGHBOR", NW_TFLITE_ANY, 2, 2, resize_nearest, 0},
    {"SCATTER_ND", NW_TFLITE_PLAIN, 3, 3, scatter_nd, 0},
    {0},
};
