/* What the float and the quantized form of an operator have in common: its operands and options,
 * as the core ops take them. None of these reads the fused activation. */
#ifndef NW_IMPORT_TFLITE_GEOMETRY_H
#define NW_IMPORT_TFLITE_GEOMETRY_H

#include "import/tflite/operator.h"

typedef struct {
    nw_value *x, *weights; /* The weights are [O, taps..., C / groups]. */
    nw_value *bias;        /* [O], or NULL. */
    nw_conv_attrs attrs;
} nw_tflite_conv;

/* From inputs 0 and 2, and these weights of 4 or 5 axes. */
nw_tflite_conv nw_tflite_convolution(nw_tflite_call *call, nw_value *weights);

nw_tflite_conv nw_tflite_conv_2d(nw_tflite_call *call);
nw_tflite_conv nw_tflite_depthwise_conv_2d(nw_tflite_call *call);

/* For nw_conv_transpose(). Its inputs are the output's shape, the weights, the data and the bias.
 */
nw_tflite_conv nw_tflite_transpose_conv(nw_tflite_call *call);

/* The window of any of the three pools. */
nw_window nw_tflite_pool_window(nw_tflite_call *call);

/* FULLY_CONNECTED. */
typedef struct {
    nw_value *x, *weights; /* [rows, K] and [O, K]. */
    nw_value *bias;        /* [O], or NULL. */
    nw_shape shape;        /* Of the output. */
} nw_tflite_dense;

nw_tflite_dense nw_tflite_fully_connected(nw_tflite_call *call);

/* An operand of BATCH_MATMUL, transposed if its option says so. */
nw_value *nw_tflite_matmul_operand(nw_tflite_call *call, int input);

/* The axes that input 1 of a reduction names, and the result without them unless it keeps them. */
unsigned nw_tflite_reduced_axes(const nw_tflite_call *call);
nw_value *nw_tflite_apply_keep_dims(nw_tflite_call *call, nw_value *reduced, unsigned axis_mask);

/* Of either resize. */
typedef struct {
    int sizes[2];
    bool aligns_corners, centres;
} nw_tflite_resizing;

nw_tflite_resizing nw_tflite_resize(nw_tflite_call *call, bool is_bilinear);

/* Sets the padding for an axis of this size: SAME, or else VALID. */
void nw_tflite_pad_window(nw_job *job, nw_window_axis *axis, int size, bool same);

#endif
