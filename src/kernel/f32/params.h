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
    int32_t line;      /* The output pixels that are evenly spaced: all, or those of one row. */
    int32_t is_matrix; /* Whether each window is one run of the data, and all are evenly spaced. */
    nw_pitches data, residual, out; /* In the last two, a row is a line. */
    nw_operation activation;
} nw_product;

/* An item of a product is `unit` of its rows, or of its columns. Rows are done a block at a time.
 */
typedef struct {
    int32_t unit, by_columns, row_block;
} nw_split;

/* A product for each turn of `images`: each image, group or matrix of a batch. */
typedef struct {
    nw_product product;
    nw_split split;
    int32_t zeros; /* The floats of scratch that stand in for padding. */
    nw_loops images;
    nw_strides strides[5]; /* Of the data, weights, bias, residual and output. */
} nw_gemm_params;

/* A row of the strip is [plane][x][run]. The channels are the run where they are dense in the data,
 * and else the planes. The weights are those of one group, in one block of depth. */
typedef struct {
    nw_packing weights;
    nw_slide y, x;
    int32_t groups, group_stride;
    int32_t planes, strip_width, run;
    nw_pitches data, residual, out;
    int32_t channel_stride;
    nw_operation activation;
} nw_conv_narrow_params;

static inline ptrdiff_t nw_strip_row_length(const nw_conv_narrow_params *p) {
    return (ptrdiff_t)p->planes * p->strip_width * p->run;
}

/* Along an axis of a Winograd tile, and in all of it. */
#define NW_MAX_POINTS 8
#define NW_MAX_TILE_POINTS 36

/* The positive point of a pair. These keep the rounding error low, and their powers exact. */
static inline float nw_pair_point(int points, int pair) {
    if (points == 6)
        return pair == 0 ? 0.625F : 1.5F;
    return pair == 0 ? 1 : pair == 1 ? 0.5F : 2;
}

static inline int32_t nw_tile_outputs(const nw_slide *slide, int32_t points) {
    return points - slide->taps + 1;
}

/* The slides have a stride and a dilation of one. Each block of the weights' depth is a point. */
typedef struct {
    nw_packing weights;
    int32_t channels;
    nw_slide y, x;
    int32_t y_points, x_points; /* 4, 6 or 8, or 1 for a single tap. */
    int32_t tiles;
    nw_split split;
    nw_pitches data, residual, out;
    nw_operation activation;
} nw_winograd_params;

/* In floats: from tile to tile, from point to point, and where the sums start and end. */
typedef struct {
    ptrdiff_t data_pitch, data_stride, sums_pitch, sums_stride, sums, end;
} nw_winograd_scratch;

/* A stride of an odd count of cache lines spreads the points over the cache's sets. */
static inline nw_winograd_scratch nw_winograd_scratch_of(const nw_winograd_params *p) {
    const ptrdiff_t line = 16, points = (ptrdiff_t)p->y_points * p->x_points;
    nw_winograd_scratch s;
    s.data_pitch = nw_divide_up(p->channels, 16) * line;
    s.sums_pitch = nw_divide_up(nw_min(p->weights.column_block, p->weights.columns), 16) * line;
    s.data_stride = s.data_pitch * p->split.row_block | line;
    s.sums_stride = s.sums_pitch * p->split.row_block | line;
    s.sums = points * s.data_stride;
    s.end = s.sums + points * s.sums_stride;
    return s;
}

/* The rows of taps that have loops of their own: undilated, with a stride of one or two, and with
 * no residual. Generated code holds only those that it names. */
typedef enum {
    NW_ANY_WINDOW,
    NW_3_TAPS,
    NW_3_TAPS_STRIDED,
    NW_5_TAPS,
    NW_5_TAPS_STRIDED,
    NW_7_TAPS
} nw_depthwise_window;

typedef struct {
    nw_depthwise_window window;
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
    int32_t span;   /* The elements in an item. */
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
    int32_t span; /* The outer positions in an item. */
    float epsilon;
} nw_norm_f32_params;

#endif
