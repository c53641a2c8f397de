/* The discrete Fourier transform. Its second operand holds the powers of a root of unity. */
#include "kernel/generic/fourier.h"
#include "graph/ops/common.h"

static nw_type infer(nw_job *job, const nw_node *node) {
    nw_check_real(job, node->inputs[0]);
    return node->inputs[0]->type;
}

static nw_launch reference(nw_job *job, const nw_node *node) {
    const nw_type *type = &node->output->type;
    nw_fourier_params params = {type->dtype, type->shape.dims[1]};
    nw_launch launch = nw_launch_new(job, NW_KERNEL_FOURIER, &params, type->shape.dims[0]);
    launch.scratch_bytes = (size_t)params.length * 4 * sizeof(double);
    return launch;
}

/* A pass for each prime factor of the length, with as many terms. */
static double terms(const nw_node *node) {
    int rest = node->output->type.shape.dims[1], sum = 0;
    for (int factor = 2; factor <= rest / factor; factor++)
        for (; rest % factor == 0; rest /= factor)
            sum += factor;
    return sum + rest;
}

const nw_op nw_op_fourier = {
    .name = "fourier",
    .infer = infer,
    .reference = reference,
    .terms = terms,
};

nw_value *nw_fourier(nw_graph *graph, nw_value *x, bool inverse) {
    nw_shape shape = x->type.shape;
    nw_check_axes(graph->job, &shape, (nw_axes){shape.rank - 2, 2});
    int length = shape.dims[shape.rank - 2];
    nw_spend(graph->job, NW_COST_FOLDING, 2 * (uint64_t)length);
    double(*roots)[2] = nw_allocate(graph->job, (size_t)length, sizeof *roots);
    for (int i = 0; i < length; i++) {
        double angle = (inverse ? 2 : -2) * acos(-1) * i / length;
        roots[i][0] = cos(angle);
        roots[i][1] = sin(angle);
    }
    nw_value *operands[] = {
        nw_reshape(graph, x, NW_SHAPE(nw_shape_span(&shape, 0, shape.rank - 2), length, 2)),
        nw_constant(graph, (nw_type){NW_F64, NW_SHAPE(length, 2)}, roots)};
    return nw_reshape(graph, nw_graph_add_node(graph, &nw_op_fourier, operands, 2, ""), shape);
}
