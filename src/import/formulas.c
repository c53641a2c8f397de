#include "import/formulas.h"

#include "graph/ops.h"
#include "import/arrange.h"

nw_value *nw_square(nw_graph *graph, nw_value *x) { return nw_binary(graph, NW_FN_MULTIPLY, x, x); }

nw_value *nw_reciprocal(nw_graph *graph, nw_value *x) {
    return nw_binary(graph, NW_FN_DIVIDE, nw_scalar(graph, x->type.dtype, 1), x);
}

nw_value *nw_scaled(nw_graph *graph, nw_value *x, double factor) {
    return factor == 1 ? x : nw_with_scalar(graph, NW_FN_MULTIPLY, x, factor);
}

nw_value *nw_over_root(nw_graph *graph, nw_value *x, nw_value *power, float epsilon) {
    nw_value *root = nw_unary(graph, NW_FN_SQRT, nw_with_scalar(graph, NW_FN_ADD, power, epsilon));
    return nw_binary(graph, NW_FN_DIVIDE, x, root);
}

nw_value *nw_over_rms(nw_graph *graph, nw_value *x, unsigned axis_mask, float epsilon) {
    return nw_over_root(graph, x, nw_reduce(graph, nw_square(graph, x), NW_MEAN, axis_mask),
                        epsilon);
}

nw_value *nw_times_transposed(nw_graph *graph, nw_value *x, nw_value *weights) {
    return nw_matmul(graph, x, nw_transpose_matrices(graph, weights));
}
