/* Layers that arrange elements, in a way that the shapes settle. */
#include "import/arrange.h"
#include "import/caffe/layer.h"

static nw_prototxt_list sizes_of_shape(const nw_caffe_call *call) {
    return nw_prototxt_all(nw_prototxt_message(call->param, "shape"), "dim", NW_PROTOTXT_WORD);
}

static nw_value *parameter(nw_caffe_call *call) {
    nw_prototxt_list sizes = sizes_of_shape(call);
    nw_shape shape = {0};
    NW_FOR_EACH (size, sizes)
        nw_shape_append(call->job, &shape, nw_prototxt_as_int(*size));
    return nw_caffe_weights(call, shape);
}

/* A size of 0 copies the bottom's, and one of -1 takes what is left. */
static nw_value *reshape(nw_caffe_call *call) {
    const nw_shape *from = call->shape;
    int first = nw_prototxt_int(call->param, "axis", 0);
    int count = nw_prototxt_int(call->param, "num_axes", -1);
    first += first < 0 ? from->rank + 1 : 0;
    NW_CAFFE_VALID(call,
                   first >= 0 && first <= from->rank && count >= -1 && count <= from->rank - first,
                   "'axis' and 'num_axes' reach outside %s", nw_shape_text(call->job, from));
    nw_prototxt_list sizes = sizes_of_shape(call);
    nw_integers to = {0};
    for (int axis = 0; axis < first; axis++)
        NW_PUSH(call->job, to, from->dims[axis]);
    NW_FOR_EACH (field, sizes) {
        int size = nw_prototxt_as_int(*field), axis = to.count;
        NW_CAFFE_VALID(call, size != 0 || axis < from->rank, "there is no axis %d to copy", axis);
        NW_PUSH(call->job, to, size == 0 ? from->dims[axis] : size);
    }
    for (int axis = first + count; count >= 0 && axis < from->rank; axis++)
        NW_PUSH(call->job, to, from->dims[axis]);
    return nw_reshape_inferring(call->graph, call->in[0], to);
}

static nw_value *flatten(nw_caffe_call *call) {
    int first = nw_caffe_axis(call, "axis", 1), end = nw_caffe_axis(call, "end_axis", -1) + 1;
    NW_CAFFE_VALID(call, first < end, "'end_axis' is before 'axis'");
    nw_shape shape = {0};
    nw_append_axes(call->job, &shape, call->shape, 0, first);
    nw_shape_append(call->job, &shape, nw_shape_span(call->shape, first, end));
    nw_append_axes(call->job, &shape, call->shape, end, call->shape->rank);
    return nw_reshape(call->graph, call->in[0], shape);
}

/* The axes that are not named follow, in their order. */
static nw_value *permute(nw_caffe_call *call) {
    nw_prototxt_list order = nw_caffe_numbers(call, "order");
    int perm[NW_MAX_RANK] = {0}, count = 0;
    bool named[NW_MAX_RANK] = {0};
    NW_FOR_EACH (field, order) {
        int axis = nw_prototxt_as_int(*field);
        NW_CAFFE_VALID(call, axis >= 0 && axis < call->shape->rank && !named[axis],
                       "the 'order' %d is repeated, or is not an axis", axis);
        named[axis] = true;
        perm[count++] = axis;
    }
    for (int axis = 0; axis < call->shape->rank; axis++)
        if (!named[axis])
            perm[count++] = axis;
    return nw_transpose(call->graph, call->in[0], perm);
}

static nw_value *concat(nw_caffe_call *call) {
    return nw_concat(call->graph, call->in, call->in_count,
                     nw_caffe_renamed_axis(call, "concat_dim"));
}

static nw_value *slice(nw_caffe_call *call) {
    int axis = nw_caffe_renamed_axis(call, "slice_dim"), size = call->shape->dims[axis];
    int parts = call->out_count;
    nw_prototxt_list points = nw_caffe_numbers(call, "slice_point");
    NW_CAFFE_VALID(
        call, points.count > 0 ? points.count == parts - 1 : parts > 0 && size % parts == 0,
        "an axis of %d and %d slice points do not make %d tops", size, points.count, parts);
    for (int i = 0, begin = 0; i < parts; i++) {
        int end = i < points.count   ? nw_prototxt_as_int(points.items[i])
                  : points.count > 0 ? size
                                     : begin + size / parts;
        NW_CAFFE_VALID(call, begin < end && end <= size, "its slice points must rise, below %d",
                       size);
        call->out[i] =
            nw_slice(call->graph, call->in[0], (nw_slice_attrs){axis, begin, end - begin, 1});
        begin = end;
    }
    return call->out[0];
}

static nw_value *split(nw_caffe_call *call) {
    for (int i = 0; i < call->out_count; i++)
        call->out[i] = call->in[0];
    return call->in[0];
}

static nw_value *silence(nw_caffe_call *call) {
    NW_CAFFE_VALID(call, call->out_count == 0, "it takes no top");
    return NULL;
}

static nw_value *crop(nw_caffe_call *call) {
    const nw_shape *like = &call->in[1]->type.shape;
    nw_caffe_check_rank(call, like->rank, like->rank);
    int first = nw_caffe_axis(call, "axis", 2);
    nw_prototxt_list offsets = nw_caffe_numbers(call, "offset");
    NW_CAFFE_VALID(call, offsets.count <= 1 || offsets.count == like->rank - first,
                   "it has %d offsets for %d axes", offsets.count, like->rank - first);
    nw_value *x = call->in[0];
    for (int axis = first; axis < like->rank; axis++) {
        int size = like->dims[axis], room = call->shape->dims[axis], offset = 0;
        if (offsets.count > 0)
            offset = nw_prototxt_as_int(offsets.items[(axis - first) % offsets.count]);
        NW_CAFFE_VALID(call, offset >= 0 && offset <= room - size,
                       "a crop of %d from %d on does not fit an axis of %d", size, offset, room);
        x = nw_slice(call->graph, x, (nw_slice_attrs){axis, offset, size, 1});
    }
    return x;
}

static nw_value *tile(nw_caffe_call *call) {
    int axis = nw_caffe_axis(call, "axis", 1), tiles = nw_caffe_size(call, "tiles", 0);
    nw_integers repeats = {0};
    for (int i = 0; i < call->shape->rank; i++)
        NW_PUSH(call->job, repeats, i == axis ? tiles : 1);
    return nw_tile(call->graph, call->in[0], repeats);
}

const nw_caffe_kind nw_caffe_shaping[] = {
    {"Concat", "concat_param", 1, NW_CAFFE_MANY, concat, 0},
    {"Crop", "crop_param", 2, 2, crop, 0},
    {"Flatten", "flatten_param", 1, 1, flatten, 0},
    {"Parameter", "parameter_param", 0, 0, parameter, 0},
    {"Permute", "permute_param", 1, 1, permute, 0},
    {"Reshape", "reshape_param", 1, 1, reshape, 0},
    {"Silence", "", 1, NW_CAFFE_MANY, silence, 0},
    {"Slice", "slice_param", 1, 1, slice, 0},
    {"Split", "", 1, 1, split, 0},
    {"Tile", "tile_param", 1, 1, tile, 0},
    {0},
};
