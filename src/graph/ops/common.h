/* What the definitions of ops share. */
#ifndef NW_GRAPH_OPS_COMMON_H
#define NW_GRAPH_OPS_COMMON_H

#include "graph/ops.h"

/* Each fails with a message for the user. */
void nw_check_axes(nw_job *job, const nw_shape *shape, nw_axes axes);
void nw_check_real(nw_job *job, const nw_value *value);
void nw_check_same_dtype(nw_job *job, const nw_value *a, const nw_value *b);

/* Of an optional operand. */
void nw_check_type(nw_job *job, const nw_value *value, const nw_type *wanted, const char *role);

/* The bias and residual of a product with this output. */
void nw_check_epilogue(nw_job *job, const nw_node *node, const nw_type *output);

/* Prints " key=1,2,3". */
void nw_describe_numbers(nw_text *text, const char *key, const int *numbers, int count);
void nw_describe_axes(nw_text *text, nw_axes axes);
void nw_describe_operation(nw_text *text, const nw_operation *operation);

/* Prints nothing for the identity. */
void nw_describe_activation(nw_text *text, const nw_operation *activation);

/* For nw_op.permute. False if the axes would no longer be neighbours. */
bool nw_permute_axes(nw_axes *axes, const int *perm);
bool nw_permute_axis(nw_attrs *attrs, int rank, const int *perm);

/* Moves numbers[i] to numbers[perm[i]]. */
void nw_permute_numbers(int *numbers, int rank, const int *perm);

/* The loops over `shape`, and the strides in them of the node's operands, which are dense. */
nw_loops nw_operand_loops(const nw_node *node, const nw_shape *shape, nw_strides *strides);

#endif
