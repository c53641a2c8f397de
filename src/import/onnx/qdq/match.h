/* What the rules that find integer ops share. Each returns NULL, or false, if it does not apply. */
#ifndef NW_IMPORT_ONNX_QDQ_MATCH_H
#define NW_IMPORT_ONNX_QDQ_MATCH_H

#include "graph/integer.h"

/* It gives its operand, a constant, and has no kernel: so nothing that follows it folds. */
extern const nw_op nw_op_withhold;

/* Integers, and constants that say what they stand for. One that is shared by all has rank 0. */
typedef struct {
    nw_value *integers, *scales, *zero_points;
} nw_dequantized;

/* Whether x is dequantized and then at most rearranged. The integers are rearranged likewise. */
bool nw_match_dequantized(nw_graph *graph, const nw_value *x, nw_dequantized *found);

/* From constants of one element. The scale is zero unless they are that, and it is an ordinary
 * positive number. */
nw_quantization nw_shared_quantization(const nw_value *scales, const nw_value *zero_points);

/* Such integers of 8 bits with a shared quantization. */
nw_value *nw_match_bytes(nw_graph *graph, const nw_value *x, nw_quantization *quantization);

/* The integers that a rule is to make. */
typedef struct {
    float scale;
    nw_requantization output;
} nw_integer_goal;

/* Whether NW_ROUND_AS_FLOAT can multiply by it. */
bool nw_is_multiplier(float real);

/* A convolution, a matmul with or without an addend, or an average pool. */
nw_value *nw_quantized_product_of(nw_graph *graph, const nw_node *node, nw_integer_goal goal);

/* A convolution or a matmul whose result stays float: it is summed in integers, and then scaled. */
nw_value *nw_scaled_product_of(nw_graph *graph, const nw_node *node);

#endif
