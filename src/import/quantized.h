/* Operators on quantized tensors, whose results match TensorFlow Lite 2.19's reference kernels to
 * the bit. Products can round as ONNX does instead. */
#ifndef NW_IMPORT_QUANTIZED_H
#define NW_IMPORT_QUANTIZED_H

#include "import/fixed_point.h"

/* Integers, and what they stand for. */
typedef struct {
    nw_value *value;
    nw_quantization quantization;

    /* Unless it is NULL, this holds instead, with an entry for each position along the axis. Only
     * weights, and the operand of nw_dequantize(), may have it. */
    const nw_quantization *channels;
    int axis;
} nw_quantized;

/* What a result is to be. */
typedef struct {
    nw_dtype dtype;
    nw_quantization quantization;
    nw_operation activation; /* The identity, or NW_FN_CLAMP with real bounds. */
} nw_quantized_type;

/* The lowest and the highest integer that the type and its activation allow. */
nw_range nw_activation_limits(nw_job *job, nw_quantized_type type);
nw_requantization nw_requantization_to(nw_job *job, nw_quantized_type to, nw_rounding rounding);

/* x - zero_point, as int32. */
nw_value *nw_centered(nw_graph *graph, nw_quantized x);

/* From int32: adds the zero point, clamps to the activation's limits, and casts. */
nw_value *nw_uncentered(nw_graph *graph, nw_value *x, nw_quantized_type to);

/* From a real type to int32: clamps to small whole bounds, and rounds ties away from zero. */
nw_value *nw_round_within(nw_graph *graph, nw_value *x, double low, double high);

/* From float32 with ties away from zero, to float32, and between integers. */
nw_value *nw_quantize(nw_graph *graph, nw_value *x, nw_quantized_type to);
nw_value *nw_dequantize(nw_graph *graph, nw_quantized x);
nw_value *nw_requantize(nw_graph *graph, nw_quantized x, nw_quantized_type to);

/* The 256 numbers of int8 or uint8, in the order of nw_lookup()'s table. Whatever elementwise
 * arithmetic is done on this constant folds into such a table. */
nw_value *nw_every_byte(nw_graph *graph, nw_dtype dtype);

/* These go around the arithmetic of an elementwise function of x. If x has 8 bits, the arithmetic
 * is done on every byte while compiling, and only a lookup is left. */
nw_quantized nw_begin_unary(nw_graph *graph, nw_quantized x);
nw_value *nw_end_unary(nw_graph *graph, nw_quantized x, nw_value *result);

/* NW_FN_ADD, NW_FN_SUBTRACT, NW_FN_MULTIPLY or NW_FN_PRELU. */
nw_value *nw_quantized_binary(nw_graph *graph, nw_function function, nw_quantized a, nw_quantized b,
                              nw_quantized_type to);

/* Products. */

typedef enum {
    NW_PRODUCT_CONV, /* Depthwise too, with weights [O, taps..., 1] and a group a channel. */
    NW_PRODUCT_CONV_TRANSPOSE, /* Like the former, channels of the weights lie along axis 0. */
    NW_PRODUCT_MATMUL /* Weights are [batch..., K, N], with channels along the last axis. */
} nw_product_kind;

typedef struct {
    nw_product_kind kind;
    nw_quantized data, weights;
    nw_value *bias; /* May be NULL. */
    nw_window window;
    int groups;
} nw_quantized_product;

/* For a product that gives its sums as they are. */
#define NW_PLAIN_SUMS ((nw_requantization){NW_I32, NW_UNSCALED, 0, INT32_MIN, INT32_MAX})

/* The bias is int32 or int64, at the scale of data times weights. With NW_UNSCALED the result is
 * the plain sum, and no scale matters. TensorFlow Lite works the multiplier out in double, except
 * that some kernels multiply the two scales in float first: `narrows_scale`. */
nw_value *nw_quantized_multiply(nw_graph *graph, const nw_quantized_product *product,
                                nw_quantized_type to, nw_rounding rounding, bool narrows_scale);

/* Dynamic range: float32 data meets 8-bit weights. */

typedef struct {
    nw_value *value;       /* int8. */
    nw_value *scales;      /* float32, of size one along the axes that share a scale. */
    nw_value *zero_points; /* int32 of that shape, or NULL if symmetric. */
} nw_dynamic;

/* Quantizes x by its own range, with one scale for all the axes from `first_axis` on. */
nw_dynamic nw_quantize_dynamically(nw_graph *graph, nw_value *x, int first_axis, bool asymmetric);

/* The data's value and the bias are float32, as is the result. Each image of a convolution and each
 * row of a matmul is quantized by itself. */
nw_value *nw_hybrid_multiply(nw_graph *graph, const nw_quantized_product *product, bool asymmetric);

#endif
