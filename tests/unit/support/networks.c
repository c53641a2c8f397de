#include "networks.h"

#include "trials.h"

/* One that the image fits, and that keeps its size if `same`. */
static nw_window window_for(const nw_value *image, bool same) {
    nw_window window = {0};
    for (int i = 0; i < 2; i++) {
        int taps = one_in(3) ? 1 : random_int(1, 5), dilation = one_in(5) ? 2 : 1;
        int reach = (taps - 1) * dilation;
        int before = random_int(0, same ? reach : reach + 1);
        int least = nw_max(reach + 1 - before - image->type.shape.dims[1 + i], 0);
        window.axis[i] =
            (nw_window_axis){taps, same || one_in(2) ? 1 : random_int(1, 3), dilation, before,
                             same ? reach - before : random_int(least, least + 2)};
    }
    return window;
}

static nw_value *convolved(nw_graph *graph, nw_value *x, int filters, bool same,
                           nw_value *residual) {
    int channels = nw_channels(x);
    nw_conv_attrs attrs = {
        window_for(x, same), filters == channels && one_in(2) ? channels : 1, {NW_FN_TANH, 0, 0}};
    nw_shape shape = NW_SHAPE(filters, attrs.window.axis[0].taps, attrs.window.axis[1].taps,
                              channels / attrs.groups);
    nw_value *operands[] = {x, random_constant(graph, NW_F32, shape), NULL, residual};
    return nw_graph_add_node(graph, &nw_op_conv, operands, NW_PRODUCT_OPERANDS, &attrs);
}

static nw_value *layer(nw_graph *graph, nw_value *x) {
    int channels = nw_channels(x), other = random_length(24);
    switch (random_int(0, 9)) {
    case 0:
        return nw_pool(graph, x,
                       (nw_pool_attrs){window_for(x, true), NW_MEAN, .counts_padding = 1});
    case 1: return convolved(graph, convolved(graph, x, other, true, NULL), channels, true, x);
    case 2: {
        nw_value *first = convolved(graph, x, other, true, NULL);
        return nw_binary(graph, NW_FN_MULTIPLY, first, convolved(graph, x, other, true, NULL));
    }
    case 3: {
        nw_value *first = convolved(graph, x, other, true, NULL);
        return nw_concat(graph, (nw_value *[]){first, nw_unary(graph, NW_FN_ABS, x)}, 2, 3);
    }
    case 4: return nw_binary(graph, NW_FN_ADD, x, nw_reduce(graph, x, NW_MEAN, one_in(2) ? 2 : 6));
    case 6: return nw_norm(graph, x, NULL, NULL, (nw_norm_attrs){{3, 1}, 0.1F});
    case 7: return nw_matmul(graph, x, random_constant(graph, NW_F32, NW_SHAPE(channels, other)));
    case 5: return convolved(graph, x, channels, false, NULL);
    default: return convolved(graph, x, other, false, NULL);
    }
}

nw_graph *random_network(nw_job *job) {
    nw_graph *graph = nw_graph_new(job);
    nw_shape shape = NW_SHAPE(one_in(4) ? 3 : 1, 0, 0, 0);
    for (int axis = 1; axis < shape.rank; axis++)
        shape.dims[axis] = random_int(1, axis == 1 ? 40 : 12);
    nw_value *x = nw_graph_add_input(graph, "x", (nw_type){NW_F32, shape});
    for (int layers = random_int(2, 6); layers > 0; layers--)
        x = layer(graph, x);
    nw_graph_add_output(graph, "y", x);
    return graph;
}

const void *random_input(nw_graph *graph) {
    return random_constant(graph, NW_F32, graph->inputs.items[0].value->type.shape)->data;
}
