#include "import/onnx/sizes.h"

#include "graph/lengths.h"

#include <math.h>

nw_value *nw_onnx_settled(nw_graph *graph, nw_value *x) {
    int count = nw_shape_count(&x->type.shape);
    if (x->data || x->lengths || count > NW_MAX_RANK || nw_dtypes[x->type.dtype].kind == NW_REAL)
        return x;
    double *numbers = NW_NEW_ARRAY(graph->job, double, count);
    for (int i = 0; i < count; i++) {
        nw_interval bounds = nw_interval_of(x, i);
        if (bounds.low != bounds.high)
            return x;
        numbers[i] = bounds.low;
    }
    return nw_cast(graph, nw_constant(graph, (nw_type){NW_F64, x->type.shape}, numbers),
                   x->type.dtype);
}

nw_values nw_onnx_sizes(const nw_onnx_call *call, int input) {
    nw_graph *graph = call->graph;
    nw_value *x = call->in[input];
    NW_ONNX_VALID(call, x, "its input %d is missing", input);
    if (!x->follows_lengths)
        nw_onnx_known(call, input);
    int count = nw_shape_count(&x->type.shape);
    NW_ONNX_VALID(
        call, nw_dtypes[x->type.dtype].kind == NW_SIGNED && count <= NW_MAX_RANK && !x->lengths,
        "input %d is %s, where a few integers belong", input, nw_type_text(call->job, &x->type));
    x = nw_reshape(graph, nw_cast(graph, x, NW_I64), NW_SHAPE(count));
    nw_values sizes = {NW_NEW_ARRAY(call->job, nw_value *, count), count};
    for (int i = 0; i < count; i++)
        sizes.items[i] =
            nw_onnx_settled(graph, nw_gather(graph, x, nw_scalar(graph, NW_I64, i), 0));
    return sizes;
}

nw_value *nw_onnx_size(const nw_onnx_call *call, int input) {
    nw_values sizes = nw_onnx_sizes(call, input);
    NW_ONNX_VALID(call, sizes.count == 1, "input %d is not one number", input);
    return sizes.items[0];
}

bool nw_onnx_size_is(const nw_value *size, int64_t number) {
    return size->data && *(const int64_t *)size->data == number;
}

nw_value *nw_onnx_steps_between(nw_graph *graph, nw_value *start, nw_value *end, int64_t step) {
    nw_value *span = step > 0 ? nw_binary(graph, NW_FN_SUBTRACT, end, start)
                              : nw_binary(graph, NW_FN_SUBTRACT, start, end);
    double stride = fmin(fabs((double)step), INT32_MAX);
    nw_value *count = nw_with_scalar(graph, NW_FN_MAX, span, 0);
    if (stride > 1)
        count = nw_with_scalar(graph, NW_FN_DIVIDE,
                               nw_with_scalar(graph, NW_FN_ADD, count, stride - 1), stride);
    nw_value *positions = nw_positions(graph, &NW_SHAPE(nw_room_for(graph->job, count)), 0);
    positions = nw_with_scalar(graph, NW_FN_MULTIPLY, positions, step > 0 ? stride : -stride);
    return nw_limit(graph, nw_binary(graph, NW_FN_ADD, positions, start), 0, count);
}
