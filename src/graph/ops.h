/* The core ops, and a builder for each. Builders check their operands, fail with a message for the
 * user, and fold constants. Axes are never negative. Channels are last. */
#ifndef NW_GRAPH_OPS_H
#define NW_GRAPH_OPS_H

#include "graph/op.h"

/* Arranging elements. Those that would change nothing return their operand. */

extern const nw_op nw_op_reshape, nw_op_transpose, nw_op_slice, nw_op_expand;
extern const nw_op nw_op_concat, nw_op_pad, nw_op_gather, nw_op_scatter;

/* Whether it is a view op or a concat, which have no kernel. */
bool nw_only_arranges(const nw_node *node);

nw_value *nw_reshape(nw_graph *graph, nw_value *x, nw_shape shape);
nw_value *nw_transpose(nw_graph *graph, nw_value *x, const int *perm);
nw_value *nw_slice(nw_graph *graph, nw_value *x, nw_slice_attrs attrs);

/* With leading axes of size one, up to the given rank. */
nw_value *nw_raise(nw_graph *graph, nw_value *x, int rank);

/* To exactly this shape, to which x must broadcast. */
nw_value *nw_expand(nw_graph *graph, nw_value *x, nw_shape shape);

/* From [N, C, spatial...] and back. These transposes get no origin: the source has no such node. */
nw_value *nw_to_channels_last(nw_graph *graph, nw_value *x);
nw_value *nw_to_channels_first(nw_graph *graph, nw_value *x);

/* Empty operands are left out. */
nw_value *nw_concat(nw_graph *graph, nw_value *const *parts, int count, int axis);

/* `fill` has one element, or is NULL for zero. The node always has it, at the rank of x. */
nw_value *nw_pad(nw_graph *graph, nw_value *x, nw_value *fill, nw_pad_attrs attrs);

/* Picks along an axis, where negative indices count from the end. The indices have the rank of x,
 * and the two broadcast on the other axes. An index out of range is an error when it is met. */
nw_value *nw_gather_along(nw_graph *graph, nw_value *x, nw_value *indices, int axis);

/* The int64 constant 0, 1, 2... along one axis of a shape, with size one on the others. */
nw_value *nw_positions(nw_graph *graph, const nw_shape *shape, int axis);

/* NumPy's take: the shape of the indices stands in for the axis. */
nw_value *nw_gather(nw_graph *graph, nw_value *x, nw_value *indices, int axis);

/* x with the updates in the places from which nw_gather_along() would read them. */
nw_value *nw_scatter_along(nw_graph *graph, nw_value *x, nw_value *indices, nw_value *updates,
                           nw_scatter_attrs attrs);

/* Elementwise. Operands broadcast by NumPy's rule, and a node's all have the rank of its output. */

extern const nw_op nw_op_map, nw_op_chain, nw_op_bitcast;

typedef struct {
    const char *name;
    int arity;
    int kinds;       /* Bit k: it takes operands of the nw_dtype_kind k. */
    bool compares;   /* Its result is bool. */
    bool vectorized; /* A float32 chain or a fused activation may hold it. */
} nw_function_info;

extern const nw_function_info nw_functions[];

/* The count of operands is the function's arity. */
nw_value *nw_map(nw_graph *graph, nw_operation operation, nw_value *const *operands);

nw_value *nw_unary(nw_graph *graph, nw_function function, nw_value *x);
nw_value *nw_binary(nw_graph *graph, nw_function function, nw_value *a, nw_value *b);
nw_value *nw_with_scalar(nw_graph *graph, nw_function function, nw_value *a, double b);
nw_value *nw_select(nw_graph *graph, nw_value *condition, nw_value *then, nw_value *otherwise);
nw_value *nw_cast(nw_graph *graph, nw_value *x, nw_dtype dtype);

/* The same bits as another type of that width. */
nw_value *nw_bitcast(nw_graph *graph, nw_value *x, nw_dtype dtype);

/* Of float32 operands, at most NW_MAX_INPUTS, and vectorized functions. */
nw_value *nw_chain(nw_graph *graph, const nw_expression *expression, nw_value *const *operands,
                   int count);

/* Along axes. The output keeps the rank. */

extern const nw_op nw_op_reduce, nw_op_accumulate, nw_op_softmax, nw_op_norm, nw_op_resize;

/* Bit i of `axis_mask` reduces axis i to size one. Each run of neighbouring axes is one node. */
nw_value *nw_reduce(nw_graph *graph, nw_value *x, nw_reduction reduction, unsigned axis_mask);

/* A scalar that leaves the reduction as it is. */
nw_value *nw_reduction_of_nothing(nw_graph *graph, nw_dtype dtype, nw_reduction reduction);

/* The reduction of each element and those before it along the axis. Not for the mean. */
nw_value *nw_accumulate(nw_graph *graph, nw_value *x, nw_reduction reduction, int axis);

nw_value *nw_softmax(nw_graph *graph, nw_value *x, nw_softmax_attrs attrs);

/* (x - mean) / sqrt(variance + epsilon) * scale + bias. Scale and bias may be NULL. Else they have
 * the rank of x, its sizes along the axes, and one elsewhere. */
nw_value *nw_norm(nw_graph *graph, nw_value *x, nw_value *scale, nw_value *bias,
                  nw_norm_attrs attrs);

nw_value *nw_resize(nw_graph *graph, nw_value *x, nw_resize_attrs attrs);

extern const nw_op nw_op_response_norm, nw_op_fourier, nw_op_box_pool;

/* x / (bias + alpha * the window's sum of squares / size) ^ beta. */
nw_value *nw_response_norm(nw_graph *graph, nw_value *x, nw_response_norm_attrs attrs);

/* Of complex signals, [..., length, 2]. The inverse is not divided by the length. */
nw_value *nw_fourier(nw_graph *graph, nw_value *x, bool inverse);

/* From [N, H, W, C] to [boxes, rows, columns, C]. Each box has the int64 index of its image, and
 * four numbers: its left and top, and the width and height of a bin. An empty bin gives zero. */
nw_value *nw_box_pool(nw_graph *graph, nw_value *images, nw_value *image_of_box, nw_value *boxes,
                      nw_box_pooling pooling);

nw_lanes nw_lanes_of(const nw_shape *shape, nw_axes axes);

/* A resize node as its kernels take it. */
nw_resampling nw_resize_table(nw_job *job, const nw_node *node, nw_tensor *table);

/* Ranking. Both give int32 positions, the best first, and of equals the earliest first. */

extern const nw_op nw_op_top_k, nw_op_suppress;

/* Of the largest along the axis, or the smallest. NaN is above every number. */
nw_value *nw_top_k(nw_graph *graph, nw_value *x, nw_top_k_attrs attrs);

/* Non-maximum suppression in float32. The scores are [images, classes, N], and the boxes [images,
 * classes or 1, N, 4]: the low corner, then the high one. The result is [images, classes,
 * capacity]: the boxes that overlap no better one that is kept, and then -1. `most_overlap` is
 * a scalar: an intersection over union. */
nw_value *nw_suppress(nw_graph *graph, nw_value *boxes, nw_value *scores, nw_value *most_overlap,
                      nw_suppress_attrs attrs);

/* Products and windows. The first three compute activation(product + bias + residual), where the
 * bias has shape [output channels] and the residual that of the output. Either may be NULL. */

extern const nw_op nw_op_conv, nw_op_conv_transpose, nw_op_matmul, nw_op_attention, nw_op_pool;

enum { NW_DATA, NW_WEIGHTS, NW_BIAS, NW_RESIDUAL, NW_PRODUCT_OPERANDS };

/* x is [N, spatial..., C] and the weights [O, taps..., C / groups], whose sizes fill in the taps of
 * the window. Padding is not negative. */
nw_value *nw_conv(nw_graph *graph, nw_value *x, nw_value *weights, nw_value *bias,
                  nw_conv_attrs attrs);

/* The same operands. Padding crops the output, and negative padding extends it. */
nw_value *nw_conv_transpose(nw_graph *graph, nw_value *x, nw_value *weights, nw_value *bias,
                            nw_conv_attrs attrs);

/* NumPy's matmul. A node's operands are [batch..., M, K] and [batch..., K, N], of one rank. */
nw_value *nw_matmul(nw_graph *graph, nw_value *a, nw_value *b);

enum { NW_QUERIES, NW_KEYS, NW_VALUES, NW_MASK, NW_ATTENTION_OPERANDS };

/* softmax(queries @ keys * scale + mask) @ values, all of one rank. So the keys are [batch..., D,
 * S], already transposed. The mask may be NULL, and broadcasts to the scores. */
nw_value *nw_attention(nw_graph *graph, nw_value *queries, nw_value *keys, nw_value *values,
                       nw_value *mask, nw_attention_attrs attrs);

/* x is [N, spatial..., C]. */
nw_value *nw_pool(nw_graph *graph, nw_value *x, nw_pool_attrs attrs);

/* A node's window as its kernels take it. Past the node's spatial axes lie ones of size one. */
nw_slide nw_window_slide(const nw_node *node, int axis_from_last);
nw_range nw_pool_counted(const nw_node *node, int axis_from_last);

#endif
