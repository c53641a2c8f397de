#include "import/planar.h"

#include "graph/ops.h"
#include "import/operands.h"

nw_value *nw_planar_conv(nw_graph *graph, nw_value *x, nw_value *weights, nw_value *bias,
                         nw_conv_attrs attrs) {
    x = nw_to_channels_last(graph, x);
    weights = nw_to_channels_last(graph, weights);
    return nw_to_channels_first(graph, nw_conv(graph, x, weights, bias, attrs));
}

/* To [O, taps..., C / groups]. */
static nw_value *transposed_weights(nw_graph *graph, nw_value *weights, int groups) {
    const nw_shape *from = &weights->type.shape;
    int inputs = from->dims[0] / groups;
    nw_shape to = NW_SHAPE(nw_narrow(graph->job, (int64_t)from->dims[1] * groups));
    nw_append_axes(graph->job, &to, from, 2, from->rank);
    nw_shape_append(graph->job, &to, inputs);
    weights =
        nw_reshape(graph, weights, NW_SHAPE(groups, inputs, nw_shape_span(from, 1, from->rank)));
    return nw_reshape(graph, nw_transpose(graph, weights, (int[]){0, 2, 1}), to);
}

nw_value *nw_planar_conv_transpose(nw_graph *graph, nw_value *x, nw_value *weights, nw_value *bias,
                                   nw_conv_attrs attrs) {
    x = nw_to_channels_last(graph, x);
    weights = transposed_weights(graph, weights, attrs.groups);
    return nw_to_channels_first(graph, nw_conv_transpose(graph, x, weights, bias, attrs));
}

nw_value *nw_planar_pool(nw_graph *graph, nw_value *x, nw_pool_attrs attrs) {
    return nw_to_channels_first(graph, nw_pool(graph, nw_to_channels_last(graph, x), attrs));
}
