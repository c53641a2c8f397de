#include "import/response_norm.h"

#include "graph/ops.h"
#include "import/operands.h"

/* The window slides over the axis, which a pool sees as the one spatial axis of three. */
nw_value *nw_local_response_norm(nw_graph *graph, nw_value *x, nw_lrn_attrs attrs) {
    const nw_shape *shape = &x->type.shape;
    int size = attrs.size;
    NW_VALID(graph->job, size > 0, "the size is %d", size);
    nw_shape lanes = NW_SHAPE(nw_shape_span(shape, 0, attrs.axis), shape->dims[attrs.axis],
                              nw_shape_span(shape, attrs.axis + 1, shape->rank));
    nw_pool_attrs pool = {.window.axis = {{size, 1, 1, (size - 1) / 2, size / 2}},
                          .reduction = NW_MEAN,
                          .counts_padding = true};
    nw_value *y = nw_binary(graph, NW_FN_MULTIPLY, x, x);
    y = nw_reshape(graph, nw_pool(graph, nw_reshape(graph, y, lanes), pool), *shape);
    y = nw_with_scalar(graph, NW_FN_MULTIPLY, y, attrs.alpha);
    y = nw_with_scalar(graph, NW_FN_ADD, y, attrs.bias);
    return nw_binary(graph, NW_FN_DIVIDE, x, nw_with_scalar(graph, NW_FN_POWER, y, attrs.beta));
}
