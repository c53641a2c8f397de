/* A map broadcasts by itself, so its operands need not repeat their elements: neither by an expand,
 * nor in a constant. If the map then shrinks, one expand follows it. */
#include "graph/ops.h"
#include "pass/passes.h"

#include <string.h>

static bool repeats_along(const nw_value *constant, int axis) {
    const nw_shape *shape = &constant->type.shape;
    size_t slab = (size_t)nw_shape_span(shape, axis + 1, shape->rank) *
                  (size_t)nw_dtypes[constant->type.dtype].size;
    size_t block = slab * (size_t)shape->dims[axis];
    const char *bytes = constant->data;
    for (size_t at = 0, end = nw_type_bytes(&constant->type); at < end; at += block)
        if (memcmp(bytes + at, bytes + at + slab, block - slab) != 0)
            return false;
    return true;
}

static nw_value *without_repeats(nw_graph *graph, nw_value *x) {
    const nw_node *expand = nw_producer(x, &nw_op_expand);
    if (expand)
        return expand->inputs[0];
    for (int axis = 0; x->data && axis < x->type.shape.rank; axis++)
        if (x->type.shape.dims[axis] > 1 && repeats_along(x, axis))
            x = nw_slice(graph, x, (nw_slice_attrs){.axis = axis, .count = 1, .step = 1});
    return x;
}

static nw_value *drop_expands(nw_graph *graph, const nw_node *node, void *state) {
    (void)state;
    if (node->op != &nw_op_map)
        return NULL;
    nw_value *operands[NW_MAX_INPUTS];
    bool changed = false;
    for (int i = 0; i < node->input_count; i++) {
        nw_value *smaller = without_repeats(graph, node->inputs[i]);
        changed |= smaller != node->inputs[i];
        operands[i] = nw_raise(graph, smaller, node->output->type.shape.rank);
    }
    if (!changed)
        return NULL;
    nw_value *result =
        nw_graph_add_node(graph, node->op, operands, node->input_count, &node->attrs);
    return nw_expand(graph, result, node->output->type.shape);
}

const nw_pass nw_pass_drop_expands = {"drop_expands", drop_expands, NULL};
