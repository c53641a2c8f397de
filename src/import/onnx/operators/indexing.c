/* Operators that pick elements by their positions. */
#include "import/onnx/operator.h"

static int axis_of(nw_onnx_call *call) {
    return nw_onnx_axis(call, nw_onnx_int(call, "axis", 0), call->in[0]->type.shape.rank);
}

static nw_value *gather(nw_onnx_call *call) {
    return nw_gather(call->graph, call->in[0], call->in[1], axis_of(call));
}

/* On the other axes the indices may be shorter than the data, and do not broadcast. */
static nw_value *gather_elements(nw_onnx_call *call) {
    nw_value *x = call->in[0];
    const nw_shape *data = &call->in[0]->type.shape, *picks = &call->in[1]->type.shape;
    int axis = axis_of(call);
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

static nw_value *gather_nd(nw_onnx_call *call) {
    return nw_gather_nd(call->graph, call->in[0], call->in[1], nw_onnx_int(call, "batch_dims", 0));
}

/* With known indices, each row of the result is a known row of the data or of the updates. */
static nw_value *scatter_nd(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_onnx_choice(call, "reduction", (const char *const[]){"none", NULL}, 0);
    nw_onnx_known(call, 1);
    nw_addressing at = nw_address(graph, &call->in[0]->type.shape, call->in[1], 0);
    NW_ONNX_VALID(call, nw_shape_equal(&at.picked, &call->in[2]->type.shape),
                  "the updates are not %s", nw_shape_text(call->job, &at.picked));
    int rows = at.rows.dims[1], width = at.rows.dims[2], updates = at.flat->type.shape.dims[1];
    int64_t *sources = NW_NEW_ARRAY(call->job, int64_t, rows);
    for (int row = 0; row < rows; row++)
        sources[row] = row;
    for (int i = 0; i < updates; i++)
        sources[((const int64_t *)at.flat->data)[i]] = (int64_t)rows + i;
    nw_value *parts[] = {nw_reshape(graph, call->in[0], NW_SHAPE(rows, width)), NULL};
    parts[1] = nw_reshape(graph, call->in[2], NW_SHAPE(updates, width));
    nw_value *both = nw_concat(graph, parts, 2, 0);
    nw_value *picks = nw_constant(graph, (nw_type){NW_I64, NW_SHAPE(rows)}, sources);
    return nw_reshape(graph, nw_gather(graph, both, picks, 0), call->in[0]->type.shape);
}

static nw_value *one_hot(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    const nw_shape *from = &call->in[0]->type.shape;
    int axis = nw_onnx_axis(call, nw_onnx_int(call, "axis", -1), from->rank + 1);
    double given = nw_onnx_known_number(call, 1);
    NW_ONNX_VALID(call, given >= 1 && given <= INT32_MAX, "the depth is %g", given);
    int depth = (int)given;
    nw_value *index = nw_cast(graph, call->in[0], NW_I64);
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
    {"ScatterND", 3, 3, scatter_nd, 0},
    {"Trilu", 1, 2, trilu, 0},
    {0},
};
