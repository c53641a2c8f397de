/* A method turns the nodes that it suits into steps. */
#ifndef NW_LOWER_METHOD_H
#define NW_LOWER_METHOD_H

#include "graph/ops.h"
#include "lower/lower.h"

/* The program so far. */
typedef struct nw_lowering {
    nw_job *job;
    nw_program *program;
    const nw_lower_options *options;
    const nw_backend *backend; /* Of the present node. New buffers lie in its memory. */

    /* For its steps. */
    nw_names nodes;
    int value;
    int64_t turns;
} nw_lowering;

/* Where a node's operands lie, and where its output goes. */
typedef struct {
    nw_view inputs[NW_MAX_INPUTS];
    nw_view output;
} nw_operands;

enum { NW_OUTPUT = -1 };

typedef struct nw_method {
    /* Asked only of nodes with no empty operand, and by the float methods only of float32 ones. */
    bool (*suits)(const nw_node *node);

    /* Whether an operand, or NW_OUTPUT, may have this layout, which is not dense. NULL: never. */
    bool (*accepts)(const nw_node *node, int operand, const nw_layout *layout);

    void (*lower)(nw_lowering *lowering, const nw_node *node, const nw_operands *operands);

    /* In place of `lower`, for a concat, which may have any number of parts. The output of a view
     * op or a concat whose method has either of the two never shares memory with an operand. */
    void (*join)(nw_lowering *lowering, const nw_node *node, const nw_view *parts,
                 const nw_view *whole);
} nw_method;

extern const nw_method nw_conv_method, nw_matmul_method, nw_attention_method, nw_pool_method;
extern const nw_method nw_chain_method, nw_lanes_method, nw_resize_method;
extern const nw_method nw_byte_product_method, nw_byte_elementwise_method, nw_byte_pool_method;
extern const nw_method nw_byte_sum_method;

/* Of a map or a chain. Kernels read all three operands of an instruction, so the spare ones repeat
 * the first. */
nw_expression nw_expression_of(const nw_node *node);

/* Dense views of new buffers. */
nw_view nw_new_view(nw_lowering *lowering, nw_buffer_kind kind, nw_type type);
nw_view nw_constant_view(nw_lowering *lowering, nw_tensor tensor);

/* The step stays where it is until the next one is added. */
nw_step *nw_add_step(nw_lowering *lowering, const nw_launch *launch, const nw_operands *operands);

/* Adds no step if the two are the same place. */
void nw_add_copy(nw_lowering *lowering, const nw_view *from, const nw_view *to);

/* The `add_copy` of the back ends that work in the host's memory. */
void nw_add_host_copy(nw_lowering *lowering, const nw_view *from, const nw_view *to);

/* What a generic kernel makes of one operand, such as packed weights: a constant if the operand is
 * one, and else the output of a new step, which only the host can run. */
nw_view nw_derive(nw_lowering *lowering, const nw_launch *launch, const nw_view *source,
                  nw_shape shape);

/* The same, for a dense copy. */
nw_view nw_derive_dense(nw_lowering *lowering, const nw_view *source);

#endif
