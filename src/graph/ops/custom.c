/* A call of a user's function, and the copies that take its outputs apart if it has several. */
#include "graph/custom.h"

#include "graph/ops.h"

#include <string.h>

enum { OUTPUT_ALIGNMENT = 8 };

const nw_custom_operator *nw_find_custom(const nw_custom_operator *list, const char *name) {
    while (list && strcmp(list->name, name) != 0)
        list = list->next;
    return list;
}

static nw_type infer(nw_job *job, const nw_node *node) {
    (void)job;
    return node->attrs.custom->type;
}

static void describe(nw_text *text, const nw_node *node) {
    nw_text_print(text, " %s", nw_printable(text->job, node->attrs.custom->definition->name));
}

static nw_launch reference(nw_job *job, const nw_node *node) {
    (void)job;
    (void)node;
    return (nw_launch){NW_KERNEL_FOREIGN, .work = 1};
}

const nw_op nw_op_custom = {
    .name = "custom",
    .attrs_size = sizeof(const nw_custom_call *),
    .infer = infer,
    .describe = describe,
    .reference = reference,
};

static nw_type infer_part(nw_job *job, const nw_node *node) {
    (void)job;
    int size = nw_dtypes[node->attrs.dtype].size;
    return (nw_type){node->attrs.dtype, NW_SHAPE(node->inputs[0]->type.shape.dims[0] / size)};
}

static nw_launch copy_part(nw_job *job, const nw_node *node) {
    nw_layout bytes = nw_layout_dense(&node->inputs[0]->type.shape);
    return nw_launch_copy(job, NW_U8, &bytes, &bytes);
}

static const nw_op from_bytes = {
    .name = "from_bytes",
    .attrs_size = sizeof(nw_dtype),
    .infer = infer_part,
    .reference = copy_part,
};

nw_value **nw_custom(nw_graph *graph, const nw_custom_operator *definition,
                     nw_value *const *operands, int operand_count, const nw_type *types,
                     int count) {
    nw_job *job = graph->job;
    nw_custom_call *call = NW_NEW(job, nw_custom_call);
    *call = (nw_custom_call){definition, types[0], count, {0}, {0}};
    for (int i = 0, end = 0; count > 1 && i < count; i++) {
        call->offsets[i] =
            nw_narrow(job, (int64_t)nw_divide_up(end, OUTPUT_ALIGNMENT) * OUTPUT_ALIGNMENT);
        end = call->ends[i] = nw_narrow(job, call->offsets[i] + (int64_t)nw_type_bytes(&types[i]));
        call->type = (nw_type){NW_U8, NW_SHAPE(end)};
    }
    nw_value *whole = nw_graph_add_node(graph, &nw_op_custom, operands, operand_count, &call);
    nw_value **outputs = NW_NEW_ARRAY(job, nw_value *, count);
    outputs[0] = whole;
    for (int i = 0; count > 1 && i < count; i++) {
        nw_value *bytes = nw_slice(
            graph, whole, (nw_slice_attrs){0, call->offsets[i], (int)nw_type_bytes(&types[i]), 1});
        outputs[i] =
            nw_reshape(graph, nw_graph_add_node(graph, &from_bytes, &bytes, 1, &types[i].dtype),
                       types[i].shape);
    }
    return outputs;
}
