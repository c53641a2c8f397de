/* Layers that pick elements by the data. */
#include "import/arrange.h"
#include "import/caffe/layer.h"

/* Of equal values Caffe puts the last first, so the axis is searched from its end. */
static nw_value *best_positions(const nw_caffe_call *call, nw_value *x, int axis, int count) {
    nw_graph *graph = call->graph;
    int size = x->type.shape.dims[axis];
    x = nw_reverse(graph, x, axis);
    nw_value *from_end = nw_top_k(graph, x, (nw_top_k_attrs){.axis = axis, .count = count});
    return nw_binary(graph, NW_FN_SUBTRACT, nw_scalar(graph, NW_I32, size - 1), from_end);
}

/* Along an axis it gives positions or values. Else it searches each item whole, and may give both.
 */
static nw_value *arg_max(nw_caffe_call *call) {
    nw_graph *graph = call->graph;
    int count = nw_caffe_size(call, "top_k", 1);
    bool with_values = nw_prototxt_flag(call->param, "out_max_val", false);
    bool along = nw_caffe_numbers(call, "axis").count > 0;
    nw_caffe_check_rank(call, 1, NW_MAX_RANK);
    int axis = along ? nw_caffe_axis(call, "axis", 0) : 2, items = call->shape->dims[0];
    nw_value *x = call->in[0];
    if (!along)
        x = nw_reshape(graph, x, NW_SHAPE(items, 1, nw_shape_count(call->shape) / items));
    nw_value *positions = best_positions(call, x, axis, count);
    nw_value *parts[] = {nw_cast(graph, positions, NW_F32),
                         nw_gather_along(graph, x, positions, axis)};
    if (along)
        return parts[with_values];
    nw_value *y = nw_concat(graph, parts, 1 + with_values, 1);
    return nw_align(graph, y, 0, nw_max(call->shape->rank, 3));
}

static nw_value *batch_reindex(nw_caffe_call *call) {
    NW_CAFFE_VALID(call, call->in[1]->type.shape.rank == 1, "its second bottom must have one axis");
    return nw_caffe_take(call, call->in[0], call->in[1]);
}

/* Keeps the items of each bottom for which the last bottom is not zero. */
static nw_value *filter(nw_caffe_call *call) {
    nw_graph *graph = call->graph;
    int items = call->shape->dims[0];
    NW_CAFFE_VALID(call, call->out_count == call->in_count - 1,
                   "it needs a top for each bottom but the last");
    nw_value *selector = nw_reshape(graph, call->in[call->out_count], NW_SHAPE(items));
    nw_value *chosen = nw_cast(graph, nw_cast(graph, selector, NW_BOOL), NW_I32);
    nw_value *order = nw_top_k(graph, chosen, (nw_top_k_attrs){.axis = 0, .count = items});
    for (int i = 0; i < call->out_count; i++) {
        NW_CAFFE_VALID(call, call->in[i]->type.shape.dims[0] == items,
                       "its bottoms differ in their first axes");
        call->out[i] = nw_gather(graph, call->in[i], order, 0);
        nw_caffe_size_by_data(call, i, 0, nw_reduce(graph, chosen, NW_SUM, 1));
    }
    return call->out[0];
}

const nw_caffe_kind nw_caffe_selecting[] = {
    {"ArgMax", "argmax_param", 1, 1, arg_max, 0},
    {"BatchReindex", "", 2, 2, batch_reindex, 0},
    {"Filter", "", 2, NW_CAFFE_MANY, filter, 0},
    {0},
};
