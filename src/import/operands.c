#include "import/operands.h"

#include "import/names.h"
#include "import/specialize.h"

void nw_invalid(nw_job *job, const char *cause) {
    nw_fail(job, "%s; check the shapes of the model's inputs, or export it again", cause);
}

void nw_unsupported(nw_job *job, const char *feature) {
    nw_fail(job, "%s is not supported; export the model without it", feature);
}

nw_tensor nw_known(nw_graph *graph, nw_value *value, const char *name) {
    if (!value->data && nw_shape_count(&value->type.shape) > 0)
        nw_ask_for_constants(graph, &value, 1,
                             nw_format(graph->job, "the value of %s must be known when compiling",
                                       nw_quote(graph->job, name)));
    return nw_constant_tensor(value);
}

nw_integers nw_known_ints(nw_graph *graph, nw_value *value, const char *name) {
    nw_job *job = graph->job;
    nw_tensor tensor = nw_known(graph, value, name);
    NW_VALID(job, nw_dtypes[tensor.type.dtype].kind == NW_SIGNED, "%s is %s, where integers belong",
             nw_quote(job, name), nw_type_text(job, &tensor.type));
    nw_integers integers = {0};
    for (int i = 0; i < nw_shape_count(&tensor.type.shape); i++)
        NW_PUSH(job, integers, nw_tensor_integer(&tensor, i));
    return integers;
}

int nw_axis(nw_job *job, int64_t axis, int rank) {
    NW_VALID(job, axis >= -rank && axis < rank, "there is no axis %lld among %d", (long long)axis,
             rank);
    return (int)(axis < 0 ? axis + rank : axis);
}

nw_shape nw_shape_of(nw_job *job, nw_integers sizes) {
    nw_shape shape = {0};
    NW_FOR_EACH (size, sizes)
        nw_shape_append(job, &shape, *size);
    nw_shape_check(job, &shape);
    return shape;
}

int nw_rank_from(nw_job *job, const nw_value *x, int least) {
    NW_VALID(job, x->type.shape.rank >= least, "it needs at least %d axes, but gets %s", least,
             nw_type_text(job, &x->type));
    return x->type.shape.rank;
}

void nw_append_axes(nw_job *job, nw_shape *shape, const nw_shape *from, int begin, int end) {
    for (int axis = begin; axis < end; axis++)
        nw_shape_append(job, shape, from->dims[axis]);
}
