/* The parameters of the kernels. Both C and OpenCL C read this, so it holds only 32-bit fields. */
#ifndef NW_BACKEND_OPENCL_KERNELS_PARAMS_H
#define NW_BACKEND_OPENCL_KERNELS_PARAMS_H

#include "kernel/function.h"
#include "kernel/geometry.h"

/* Packed weights are [matrices, panels, depth, NW_CL_PANEL], with zeros past the last column. */
#define NW_CL_PANEL 16

/* The extent of the output, which starts every kernel's parameters. */
typedef struct {
    int32_t columns, rows, batches;
} nw_cl_work;

/* The strides of [N, H, W, C]. */
typedef struct {
    nw_pitches pitches;
    int32_t channel;
} nw_cl_image;

typedef struct {
    nw_slide y, x;
    int32_t transposed;
    nw_cl_image data, output;
} nw_cl_window;

/* activation(sum * scale + bias + residual). */
typedef struct {
    float scale;
    nw_cl_image residual;
    nw_operation activation;
} nw_cl_epilogue;

/* The last loop is the columns. The output follows the inputs in `strides` and `bools`. */
typedef struct {
    nw_cl_work work;
    nw_expression expression;
    int32_t inputs;
    int32_t bools; /* Bit i: operand i is bool, not float. */
    nw_loops loops;
    nw_strides strides[NW_MAX_INPUTS + 1];
} nw_cl_chain_params;

/* The rows are the depth. */
typedef struct {
    nw_cl_work work;
    int32_t columns, row_stride, column_stride;
    nw_loops batches;
    nw_strides batch_strides;
} nw_cl_pack_params;

/* The rows are pixels. A batch is a matrix of a matmul, or a group of a convolution. */
typedef struct {
    nw_cl_work work;
    int32_t depth; /* Of one tap. */
    nw_cl_window window;
    nw_cl_epilogue epilogue;
    nw_loops batches;
    nw_strides batch_strides[5]; /* Of the data, weights, bias, residual and output. */
} nw_cl_product_params;

/* Here and in a pool, the rows are the pixels of a line, and the batches the lines. */
typedef struct {
    nw_cl_work work;
    nw_cl_window window;
    nw_cl_epilogue epilogue;
} nw_cl_depthwise_params;

typedef struct {
    nw_cl_work work;
    nw_cl_window window;
    int32_t averages;
    nw_range counted_y, counted_x;
} nw_cl_pool_params;

/* For [batches, length, columns]. */
typedef struct {
    nw_cl_work work;
    int32_t length;
    nw_reduction reduction;
    int32_t logarithm, drops_nans; /* Of a softmax. */
    float epsilon;                 /* Of a norm. */
} nw_cl_lanes_params;

typedef struct {
    nw_cl_work work;
    nw_resampling shape;
} nw_cl_resize_params;

typedef struct {
    nw_cl_work work;
    nw_pad_mode mode;
    nw_loops loops; /* The shape of the output. */
    int32_t lengths[NW_MAX_RANK], before[NW_MAX_RANK];
} nw_cl_pad_params;

/* A row is the run of elements that one index picks. */
typedef struct {
    nw_cl_work work;
    int32_t index_bytes, axis_length, axis_stride;
    nw_loops loops;
    nw_strides data, indices;
} nw_cl_gather_params;

#endif
