/* What the definitions of ops share. */
#ifndef NW_GRAPH_OPS_COMMON_H
#define NW_GRAPH_OPS_COMMON_H

#include "graph/integer.h"

/* Each fails with a message for the user. */
void nw_check_axes(nw_job *job, const nw_shape *shape, nw_axes axes);
void nw_check_real(nw_job *job, const nw_value *value);
void nw_check_same_dtype(nw_job *job, const nw_value *a, const nw_value *b);

/* That it is int8, uint8 or int16, and can hold the zero point. */
void nw_check_quantized(nw_job *job, const nw_value *value, int zero_point);

/* Of an optional operand. */
void nw_check_type(nw_job *job, const nw_value *value, const nw_type *wanted, const char *role);

/* The bias and residual of a product with this output. */
void nw_check_epilogue(nw_job *job, const nw_node *node, const nw_type *output);

/* Prints " key=1,2,3". */
void nw_describe_numbers(nw_text *text, const char *key, const int *numbers, int count);
void nw_describe_axis(nw_text *text, const nw_node *node);
void nw_describe_axes(nw_text *text, nw_axes axes);
void nw_describe_operation(nw_text *text, const nw_operation *operation);
void nw_describe_requantization(nw_text *text, const nw_requantization *requantization);

/* Prints nothing for the identity. */
void nw_describe_activation(nw_text *text, const nw_operation *activation);

/* For nw_op.permute, of attributes that start with axes, with an axis, or that hold neither. The
 * first is false if the axes would no longer be neighbours. */
bool nw_permute_axes(nw_attrs *attrs, int rank, const int *perm);
bool nw_permute_axis(nw_attrs *attrs, int rank, const int *perm);
bool nw_permute_nothing(nw_attrs *attrs, int rank, const int *perm);

/* Moves numbers[i] to numbers[perm[i]]. */
void nw_permute_numbers(int *numbers, int rank, const int *perm);

/* The loops over `shape`, and the strides in them of the node's operands, which are dense. */
nw_loops nw_operand_loops(const nw_node *node, const nw_shape *shape, nw_strides *strides);

/* What an integer op has in common with its float kin, in whose file each is defined. */

nw_value *nw_add_elementwise(nw_graph *graph, const nw_op *op, nw_value *const *operands, int count,
                             const void *attrs);
nw_shape nw_reduced_shape(nw_job *job, const nw_shape *shape, nw_axes axes);

void nw_fill_taps(nw_job *job, nw_window *window, const nw_value *x, const nw_value *weights);
nw_shape nw_conv_shape(nw_job *job, const nw_node *node, int groups);
void nw_describe_window(nw_text *text, const nw_node *node);
int64_t nw_conv_macs(const nw_node *node);
double nw_window_terms(const nw_node *node);

/* With eight bytes of scratch for each channel of the output. */
nw_launch nw_voxel_launch(nw_job *job, const nw_node *node, nw_kernel_id kernel,
                          const void *params);

nw_shape nw_matmul_shape(nw_job *job, const nw_shape *a, const nw_shape *b);
int64_t nw_matmul_macs(const nw_node *node);

/* The loops over the rows of the output. Bit i of `whole` says that all rows of a matrix read the
 * whole of that operand's. */
nw_loops nw_row_loops(const nw_node *node, int count, unsigned whole, nw_strides *strides);

#endif
