/* The parameters of the float32 vector kernels, which are the same for every vector layer. */
#ifndef NW_KERNEL_F32_PARAMS_H
#define NW_KERNEL_F32_PARAMS_H

#include "kernel/function.h"
#include "kernel/generic/pack.h"
#include "kernel/geometry.h"

#define NW_TILE_ROWS 6

/* The most taps that one block of depth may touch. */
#define NW_MAX_SEGMENTS 16

/* A convolution as a matrix product: a row for each output pixel, and a depth of taps times
 * channels. A plain matrix is an image of one row under a window of one tap. */
typedef struct {
    nw_packing weights;
    int32_t channels;
    nw_slide y, x;
    int32_t line; /* The output pixels that are evenly spaced: all, or those of one row. */
    nw_pitches data, residual, out; /* In the last two, a row is a line. */
    nw_operation activation;
} nw_product;

/* A product for each turn of `images`: each image, group or matrix of a batch. */
typedef struct {
    nw_product product;
    int32_t pixel_block;
    int32_t zeros; /* The floats of scratch that stand in for padding. */
    nw_loops images;
    nw_strides strides[5]; /* Of the data, weights, bias, residual and output. */
} nw_gemm_params;

/* The product is that of one output row, and its data is the strip. */
typedef struct {
    nw_product product;
    nw_slide y;
    int32_t width, pad, channels, strip_width;
    nw_pitches data;
    int32_t channel_stride;
} nw_conv_narrow_params;

typedef struct {
    int32_t channels;
    nw_slide y, x;
    nw_pitches data, residual, out;
    nw_operation activation;
} nw_depthwise_params;

typedef struct {
    int32_t averages, channels;
    nw_slide y, x;
    nw_range counted_y, counted_x;
    nw_pitches data, out;
} nw_pool_f32_params;

typedef struct {
    nw_pack_params keys, values;
    nw_product scores, mixed;
    int32_t row_block, mask_pitch;
    float scale;
    int32_t drops_nans;
    nw_loops heads;
    nw_strides strides[5]; /* Of the queries, keys, values, mask and output. */
} nw_attention_f32_params;

/* In the last loop the output is dense, and each input is dense or still. */
typedef struct {
    nw_expression expression;
    nw_loops loops; /* At least two. */
    int32_t strip_rows, strip_columns;
    nw_strides strides[NW_MAX_INPUTS], out;
} nw_chain_f32_params;

typedef struct {
    nw_lanes lanes;
    nw_reduction reduction;
} nw_reduce_f32_params;

typedef struct {
    nw_lanes lanes;
    int32_t logarithm;
} nw_softmax_f32_params;

typedef struct {
    nw_lanes lanes;
    float epsilon;
} nw_norm_f32_params;

#endif
