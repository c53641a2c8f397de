#include "graph/fold.h"

#include "base/limits.h"
#include "graph/custom.h"
#include "graph/ops.h"

#include <math.h>

static double operand_elements(const nw_node *node) {
    double elements = 0;
    for (int i = 0; i < node->input_count; i++)
        elements += node->inputs[i] ? nw_shape_count(&node->inputs[i]->type.shape) : 0;
    return elements;
}

double nw_node_work(const nw_node *node) {
    const nw_op *op = node->op;
    double elements = nw_shape_count(&node->output->type.shape);
    if (op->terms)
        return elements * op->terms(node);
    if (op->view || op == &nw_op_gather)
        return elements;
    return fmax(elements, op->macs ? (double)op->macs(node) : operand_elements(node));
}

/* What grows is cheaper to compute than to store, and long work is for the tuned kernels. */
static bool is_worth_folding(const nw_node *node) {
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i] && !node->inputs[i]->data)
            return false;
    double given = operand_elements(node);
    return nw_shape_count(&node->output->type.shape) <= fmax(given, NW_MAX_FOLDED_ELEMENTS) &&
           nw_node_work(node) <= fmax(given * NW_FOLDED_WORK_PER_ELEMENT, NW_MAX_FOLDED_WORK);
}

/* For a node that is about to be computed. */
static void *new_data(nw_job *job, const nw_node *node) {
    nw_spend(job, NW_COST_FOLDING, (uint64_t)nw_node_work(node));
    return nw_allocate(job, 1, nw_type_bytes(&node->output->type));
}

static size_t start_of(const nw_layout *layout, nw_dtype dtype) {
    return (size_t)layout->offset * (size_t)nw_dtypes[dtype].size;
}

static void copy(nw_job *job, const nw_value *source, const nw_layout *from, char *data,
                 const nw_layout *to) {
    nw_dtype dtype = source->type.dtype;
    nw_launch launch = nw_launch_copy(job, dtype, from, to);
    nw_call call = {.in = {(const char *)source->data + start_of(from, dtype)}};
    call.out[0] = data + start_of(to, dtype);
    nw_launch_run(job, &launch, call, 1);
}

static const void *fold_view(nw_job *job, const nw_node *node) {
    const nw_value *source = node->inputs[0];
    nw_layout from = nw_layout_dense(&source->type.shape);
    node->op->view(node, &from);
    if (nw_layout_is_dense(&from))
        return (const char *)source->data + start_of(&from, source->type.dtype);
    nw_layout to = nw_layout_dense(&from.shape);
    char *data = new_data(job, node);
    copy(job, source, &from, data, &to);
    return data;
}

static const void *fold_concat(nw_job *job, const nw_node *node) {
    char *data = new_data(job, node);
    nw_layout whole = nw_layout_dense(&node->output->type.shape);
    int axis = node->attrs.axis;
    for (int i = 0, start = 0; i < node->input_count; i++) {
        nw_layout from = nw_layout_dense(&node->inputs[i]->type.shape);
        nw_layout to = nw_layout_slice(&whole, axis, start, from.shape.dims[axis], 1);
        copy(job, node->inputs[i], &from, data, &to);
        start += from.shape.dims[axis];
    }
    return data;
}

const void *nw_fold(nw_job *job, const nw_node *node) {
    if (nw_shape_count(&node->output->type.shape) == 0)
        return nw_allocate(job, 0, 0);
    if (!is_worth_folding(node))
        return NULL;
    if (node->op->view)
        return fold_view(job, node);
    if (node->op == &nw_op_concat)
        return fold_concat(job, node);
    if (!node->op->reference || node->op == &nw_op_custom)
        return NULL;
    nw_call call = {.out = {new_data(job, node)}};
    for (int i = 0; i < node->input_count; i++)
        call.in[i] = node->inputs[i] ? node->inputs[i]->data : NULL;
    nw_launch launch = node->op->reference(job, node);
    nw_launch_run(job, &launch, call, node->input_count);
    return call.out[0];
}
