/* Operators that pick elements by their positions. */
#include "import/onnx/operator.h"

static nw_value *gather(nw_onnx_call *call) {
    return nw_gather(call->graph, call->in[0], call->in[1], nw_onnx_axis_attribute(call, 0));
}

/* On the other axes the indices may be shorter than the data, and do not broadcast. */
static nw_value *pick_elements(nw_onnx_call *call, nw_value *x) {
    const nw_shape *data = &call->in[0]->type.shape, *picks = &call->in[1]->type.shape;
    int axis = nw_onnx_axis_attribute(call, 0);
    for (int i = 0; i < data->rank; i++) {
        NW_ONNX_VALID(call,
                      picks->rank == data->rank && (i == axis || picks->dims[i] <= data->dims[i]),
                      "indices of %s do not fit %s", nw_shape_text(call->job, picks),
                      nw_shape_text(call->job, data));
        if (i != axis)
            x = nw_slice(call->graph, x, (nw_slice_attrs){i, 0, picks->dims[i], 1});
    }
    return nw_gather_along(call->graph, x, call->in[1], axis);
}

static nw_value *gather_elements(nw_onnx_call *call) { return pick_elements(call, call->in[0]); }

/* Takes the updates, which must have the shape `picked`, in the shape that the core op wants. */
static nw_value *scatter(nw_onnx_call *call, nw_value *x, nw_value *indices, int axis,
                         const nw_shape *picked) {
    static const char *const reductions[] = {"none", "add", "mul", "max", "min", NULL};
    static const nw_function functions[] = {NW_FN_IDENTITY, NW_FN_ADD, NW_FN_MULTIPLY, NW_FN_MAX,
                                            NW_FN_MIN};
    nw_graph *graph = call->graph;
    NW_ONNX_VALID(call, nw_shape_equal(picked, &call->in[2]->type.shape), "the updates are not %s",
                  nw_shape_text(call->job, picked));
    nw_shape shape = x->type.shape;
    shape.dims[axis] = indices->type.shape.dims[axis];
    nw_scatter_attrs attrs = {axis, functions[nw_onnx_choice(call, "reduction", reductions, 0)]};
    x = nw_scatter_along(graph, x, indices, nw_reshape(graph, call->in[2], shape), attrs);
    return nw_reshape(graph, x, call->in[0]->type.shape);
}

static nw_value *scatter_elements(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0], *indices = call->in[1];
    const nw_shape *picks = &indices->type.shape;
    int axis = nw_onnx_axis_attribute(call, 0);
    nw_shape whole = x->type.shape, flat = NW_SHAPE(nw_shape_count(&whole));
    whole.dims[axis] = picks->dims[axis];
    if (nw_shape_equal(&whole, picks))
        return scatter(call, x, indices, axis, picks);
    /* The indices cover only a corner, so they become places in the flattened data. */
    nw_value *places =
        pick_elements(call, nw_reshape(graph, nw_positions(graph, &flat, 0), x->type.shape));
    places = nw_reshape(graph, places, NW_SHAPE(nw_shape_count(picks)));
    return scatter(call, nw_reshape(graph, x, flat), places, 0, picks);
}

/* Writes a stretch of each sequence of a cache. */
static nw_value *tensor_scatter(nw_onnx_call *call) {
    static const char *const modes[] = {"linear", "circular", NULL};
    nw_graph *graph = call->graph;
    nw_value *cache = call->in[0], *update = call->in[1];
    int rank = cache->type.shape.rank,
        axis = nw_onnx_axis(call, nw_onnx_int(call, "axis", -2), rank);
    NW_ONNX_VALID(call, axis > 0 && update->type.shape.rank == rank,
                  "it needs a batch of sequences");
    bool is_circular = nw_onnx_choice(call, "mode", modes, 0);
    nw_value *places = nw_positions(graph, &update->type.shape, axis);
    if (call->in[2]) {
        nw_value *starts = nw_reshape(graph, call->in[2], NW_SHAPE(cache->type.shape.dims[0]));
        starts = is_circular ? starts : nw_from_start(graph, starts);
        places = nw_binary(graph, NW_FN_ADD, places, nw_align(graph, starts, 0, rank));
    }
    if (is_circular)
        places = nw_with_scalar(graph, NW_FN_MODULO, places, cache->type.shape.dims[axis]);
    return nw_scatter_along(graph, cache, places, update, (nw_scatter_attrs){.axis = axis});
}

static nw_value *reverse_sequence(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    const nw_shape *shape = &call->in[0]->type.shape;
    int batch = nw_onnx_axis(call, nw_onnx_int(call, "batch_axis", 1), shape->rank);
    int time = nw_onnx_axis(call, nw_onnx_int(call, "time_axis", 0), shape->rank);
    NW_ONNX_VALID(call, batch != time, "the batch and the time share an axis");
    nw_value *lengths =
        nw_reshape(graph, nw_from_start(graph, call->in[1]), NW_SHAPE(shape->dims[batch]));
    nw_value *last =
        nw_with_scalar(graph, NW_FN_SUBTRACT, nw_align(graph, lengths, batch, shape->rank), 1);
    nw_value *own = nw_positions(graph, shape, time);
    nw_value *places = nw_select(graph, nw_binary(graph, NW_FN_LESS, last, own), own,
                                 nw_binary(graph, NW_FN_SUBTRACT, last, own));
    return nw_gather_along(graph, call->in[0], places, time);
}

static nw_value *gather_nd(nw_onnx_call *call) {
    return nw_gather_nd(call->graph, call->in[0], call->in[1], nw_onnx_int(call, "batch_dims", 0));
}

static nw_value *scatter_nd(nw_onnx_call *call) {
    nw_addressing at = nw_address(call->graph, &call->in[0]->type.shape, call->in[1], 0);
    return scatter(call, nw_reshape(call->graph, call->in[0], at.rows), at.flat, 1, &at.picked);
}

static nw_value *one_hot(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    const nw_shape *from = &call->in[0]->type.shape;
    int axis = nw_onnx_axis(call, nw_onnx_int(call, "axis", -1), from->rank + 1);
    double given = nw_onnx_known_number(call, 1);
    NW_ONNX_VALID(call, given >= 1 && given <= INT32_MAX, "the depth is %g", given);
    int depth = (int)given;
    nw_value *index = nw_as_indices(graph, call->in[0]);
    nw_value *negative = nw_with_scalar(graph, NW_FN_LESS, index, 0);
    index = nw_select(graph, negative, nw_with_scalar(graph, NW_FN_ADD, index, depth), index);
    nw_value *hot = nw_one_hot(graph, index, axis, depth);
    nw_value *values = nw_reshape(graph, call->in[2], NW_SHAPE(2));
    nw_value *off = nw_slice(graph, values, (nw_slice_attrs){0, 0, 1, 1});
    return nw_select(graph, hot, nw_slice(graph, values, (nw_slice_attrs){0, 1, 1, 1}), off);
}

/* For the last two axes of the input: how far each element lies above the diagonal. */
static nw_value *diagonals(const nw_onnx_call *call) {
    int rank = nw_onnx_rank_from(call, 2);
    const nw_shape *shape = &call->in[0]->type.shape;
    nw_value *rows = nw_positions(call->graph, shape, rank - 2);
    return nw_binary(call->graph, NW_FN_SUBTRACT, nw_positions(call->graph, shape, rank - 1), rows);
}

static nw_value *trilu(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[0], *above = diagonals(call);
    nw_value *k =
        call->in[1] ? nw_reshape(graph, call->in[1], (nw_shape){0}) : nw_scalar(graph, NW_I64, 0);
    nw_value *kept = nw_onnx_flag(call, "upper", true)
                         ? nw_binary(graph, NW_FN_LESS_EQUAL, k, above)
                         : nw_binary(graph, NW_FN_LESS_EQUAL, above, k);
    return nw_select(graph, kept, x, nw_scalar(graph, x->type.dtype, 0));
}

static nw_value *eye_like(nw_onnx_call *call) {
    const nw_onnx_attribute *code = nw_onnx_attribute_of(call, "dtype", NW_ONNX_INT);
    nw_dtype dtype =
        code ? nw_onnx_dtype(call->job, code->integers.items[0]) : call->in[0]->type.dtype;
    NW_ONNX_VALID(call, call->in[0]->type.shape.rank == 2, "it needs a matrix");
    int k = nw_narrow(call->job, nw_onnx_int(call, "k", 0));
    return nw_cast(call->graph, nw_with_scalar(call->graph, NW_FN_EQUAL, diagonals(call), k),
                   dtype);
}

const nw_onnx_operator nw_onnx_indexing[] = {
    {"EyeLike", 1, 1, eye_like, 0},
    {"Gather", 2, 2, gather, 0},
    {"GatherElements", 2, 2, gather_elements, 0},
    {"GatherND", 2, 2, gather_nd, 0},
    {"OneHot", 3, 3, one_hot, 0},
    {"ReverseSequence", 2, 2, reverse_sequence, 0},
    {"Scatter", 3, 3, scatter_elements, 0},
    {"ScatterElements", 3, 3, scatter_elements, 0},
    {"ScatterND", 3, 3, scatter_nd, 0},
    {"TensorScatter", 2, 3, tensor_scatter, 0},
    {"Trilu", 1, 2, trilu, 0},
    {0},
};
