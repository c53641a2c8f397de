/* The core ops of quantized networks. They are apart from the float ones, so that no rewrite that
 * holds only for real numbers can touch them. nw_pool() serves integers too: its mean rounds ties
 * away from zero. What is rare is composed from maps of int32 and int64. */
#ifndef NW_GRAPH_INTEGER_H
#define NW_GRAPH_INTEGER_H

#include "graph/ops.h"

/* The lowest and the highest number of an integer type, as far as int32 goes. */
nw_range nw_integer_limits(nw_dtype dtype);

/* Products. Each output channel c requantizes
 *
 *     sum((data - attrs.zero_point) * (weights - filters[c].zero_point)) + bias[c]
 *
 * by filters[c].multiplier. Data and weights are int8, uint8 or int16, in any mix, and shaped as
 * for the float ops. The bias is NULL, or int32 or int64 [output channels]. The operand NW_FILTERS
 * is a constant: an nw_filter for each output channel, as int32 [output channels, 3]. */

extern const nw_op nw_op_integer_conv, nw_op_integer_conv_transpose, nw_op_integer_matmul;

enum { NW_FILTERS = NW_BIAS + 1 };

typedef struct {
    nw_value *data, *weights, *bias;
    const nw_filter *filters; /* Not copied. NULL stands for zeros. */
} nw_integer_operands;

nw_value *nw_integer_conv(nw_graph *graph, nw_integer_operands operands,
                          nw_integer_product_attrs attrs);
nw_value *nw_integer_conv_transpose(nw_graph *graph, nw_integer_operands operands,
                                    nw_integer_product_attrs attrs);

/* [batch..., M, K] by [batch..., K, N]. Both have two axes or more, and the batches broadcast. */
nw_value *nw_integer_matmul(nw_graph *graph, nw_integer_operands operands,
                            nw_integer_product_attrs attrs);

/* Elementwise. */

extern const nw_op nw_op_quantize, nw_op_dequantize;

enum { NW_SCALES = 1, NW_ZERO_POINTS };

/* With nw_op_quantize, round(x / scale) + zero point, saturated, where ties go to even. With
 * nw_op_dequantize, (x - zero point) * scale. Reals are float32. The zero points have the type of
 * the integers: 8 or 16 bits, or int32 to dequantize. They and the scales broadcast to x. */
nw_value *nw_linear(nw_graph *graph, const nw_op *op, nw_value *x, nw_value *scales,
                    nw_value *zero_points);

extern const nw_op nw_op_lookup, nw_op_squash, nw_op_integer_binary;

/* Any function of int8 or uint8. The table has 256 elements, of any type, and the byte of an
 * element of x is the index: so an int8 of -1 picks the last. */
nw_value *nw_lookup(nw_graph *graph, nw_value *x, nw_value *table);

/* NW_FN_SIGMOID or NW_FN_TANH of int16 with 0 to 6 bits between the sign and the point. The result
 * is all fraction. */
nw_value *nw_squash(nw_graph *graph, nw_value *x, nw_function function, int whole_bits);

/* Of int8, uint8 or int16 operands of one type, which broadcast. */
nw_value *nw_integer_binary(nw_graph *graph, nw_value *a, nw_value *b,
                            nw_integer_binary_attrs attrs);

/* Along axes. The output keeps the rank. */

extern const nw_op nw_op_integer_sum, nw_op_integer_softmax;

/* Requantizes sum(x - zero_point). With a smaller multiplier it is a mean. */
nw_value *nw_integer_sum(nw_graph *graph, nw_value *x, nw_integer_sum_attrs attrs);

/* Along the last axis of int8 or uint8. `exponentials` is int32 [256]: for each distance below the
 * largest element, its exponential with 31 bits of fraction. The output spans [0, 1) with the whole
 * range of its type, which has 8 or 16 bits. */
nw_value *nw_integer_softmax(nw_graph *graph, nw_value *x, nw_value *exponentials, nw_dtype dtype);

#endif
