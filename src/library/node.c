/* What a user's nnweld_prepare may call. A failure must not jump past the user's frames, so it is
 * caught here, and raised again when they have returned. */
#include "import/custom.h"
#include "library/call.h"

#include <string.h>

int nnweld_node_input_count(const nnweld_node *node) { return node->input_count; }

int nnweld_node_output_count(const nnweld_node *node) { return node->output_count; }

const nnweld_tensor *nnweld_node_input(const nnweld_node *node, int index) {
    bool exists = index >= 0 && index < node->input_count && node->operands[1 + index];
    return exists ? &node->inputs[index].tensor : NULL;
}

const nnweld_tensor *nnweld_node_attribute(nnweld_node *node, const char *name) {
    const nw_custom_attribute *found = NULL;
    NW_FOR_EACH (attribute, node->attributes)
        if (strcmp((*attribute)->told.tensor.name, name) == 0)
            found = *attribute;
    if (!found)
        return NULL;
    NW_FOR_EACH (attribute, node->attributes)
        (*attribute)->is_read |= *attribute == found || found->covers_all;
    return &found->told.tensor;
}

static nnweld_status change(nnweld_node *node, nw_work *work, void *argument) {
    nnweld_status status = nw_attempt(node->graph->job, work, argument);
    node->has_failed |= status != NNWELD_OK;
    return status;
}

typedef struct {
    nnweld_node *node;
    int index;
    int32_t dtype, rank;
    const int64_t *shape;
} new_output;

static void set_output(nw_job *job, void *argument) {
    const new_output *given = argument;
    if (given->index < 0 || given->index >= given->node->output_count)
        nw_fail(job, "it has no output %d; check nnweld_node_output_count()", given->index);
    if (given->dtype < 0 || given->dtype >= NW_DTYPE_COUNT || given->rank < 0 ||
        (given->rank > 0 && !given->shape))
        nw_fail(job, "its output %d needs an nnweld_dtype, a rank and a shape", given->index);
    nw_type type = {.dtype = (nw_dtype)given->dtype};
    for (int axis = 0; axis < given->rank; axis++)
        nw_shape_append(job, &type.shape, given->shape[axis]);
    nw_shape_check(job, &type.shape);
    given->node->outputs[given->index] = type;
    given->node->is_set[given->index] = true;
}

nnweld_status nnweld_node_set_output(nnweld_node *node, int index, int32_t dtype, int32_t rank,
                                     const int64_t *shape) {
    NW_REQUIRE(node);
    return change(node, set_output, &(new_output){node, index, dtype, rank, shape});
}

typedef struct {
    nnweld_node *node;
    const void *bytes;
    size_t size;
} new_params;

static void set_params(nw_job *job, void *argument) {
    const new_params *given = argument;
    if (!given->bytes || given->size == 0 || given->size > INT32_MAX)
        nw_fail(job, "its parameters must be from 1 byte to 2 GB");
    given->node->operands[0] =
        nw_constant(given->node->graph, (nw_type){NW_U8, NW_SHAPE((int)given->size)},
                    nw_duplicate(job, given->bytes, given->size));
}

nnweld_status nnweld_node_set_params(nnweld_node *node, const void *bytes, size_t size) {
    NW_REQUIRE(node);
    return change(node, set_params, &(new_params){node, bytes, size});
}
