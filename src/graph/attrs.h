/* The attributes of the core ops. They hold no padding, so that they compare as bytes. */
#ifndef NW_GRAPH_ATTRS_H
#define NW_GRAPH_ATTRS_H

#include "graph/type.h"
#include "kernel/fixed.h"
#include "kernel/function.h"
#include "kernel/geometry.h"

enum { NW_MAX_SPATIAL = 3 };

/* Neighbouring axes. */
typedef struct {
    int first, count;
} nw_axes;

typedef struct {
    float scale;
    int drops_nans; /* Weights that are NaN, as those of a wholly masked row are, count as zero. */
} nw_attention_attrs;

typedef struct {
    int taps, stride, dilation, pad_begin, pad_end;
} nw_window_axis;

/* One entry for each spatial axis of the input. The rest are zero. */
typedef struct {
    nw_window_axis axis[NW_MAX_SPATIAL];
} nw_window;

typedef struct {
    int perm[NW_MAX_RANK]; /* Axis i of the output is axis perm[i] of the input. */
    int pinned;            /* A pass put it here, so it must not sink again. */
} nw_transpose_attrs;

typedef struct {
    int axis, start, count, step;
} nw_slice_attrs;

typedef struct {
    nw_pad_mode mode;
    int begin[NW_MAX_RANK], end[NW_MAX_RANK]; /* Not negative. */
} nw_pad_attrs;

typedef struct {
    int axis;
    nw_function combine; /* Of the old element and the update. The identity replaces. */
} nw_scatter_attrs;

typedef struct {
    nw_operation operation;
    nw_dtype dtype; /* Of the output. */
} nw_map_attrs;

typedef struct {
    nw_axes axes;
    nw_reduction reduction;
} nw_reduce_attrs;

typedef struct {
    nw_axes axes;
    int logarithm;
} nw_softmax_attrs;

typedef struct {
    nw_axes axes;
    float epsilon;
} nw_norm_attrs;

typedef struct {
    int axis, size; /* Of the window. */
    float alpha, beta, bias;
} nw_response_norm_attrs;

typedef struct {
    int axis, count, ascending;
} nw_top_k_attrs;

typedef struct {
    int candidates; /* Only so many of the best are looked at. */
    int capacity;
    float least_score;
    float decay; /* Each box that is kept multiplies the overlap, while that is over 0.5. */
} nw_suppress_attrs;

typedef struct {
    nw_window window;
    int groups;
    nw_operation activation;
} nw_conv_attrs;

typedef struct {
    nw_window window;
    nw_reduction reduction; /* NW_MAXIMUM or NW_MEAN. */
    int counts_padding;     /* Whether a mean divides by the taps in the padding too. */

    /* Room past the padding, never counted, for a last window that rounding up has added. */
    int overhang[NW_MAX_SPATIAL];
} nw_pool_attrs;

typedef enum { NW_RESIZE_NEAREST, NW_RESIZE_LINEAR, NW_RESIZE_CUBIC } nw_resize_mode;

/* Where in the input a position of the output lies. These are ONNX's, by the same names. */
typedef enum {
    NW_HALF_PIXEL,
    NW_HALF_PIXEL_SYMMETRIC,
    NW_PYTORCH_HALF_PIXEL,
    NW_TF_HALF_PIXEL_FOR_NN,
    NW_ALIGN_CORNERS,
    NW_ASYMMETRIC
} nw_resize_coordinates;

typedef enum {
    NW_ROUND_PREFER_FLOOR,
    NW_ROUND_PREFER_CEIL,
    NW_ROUND_FLOOR,
    NW_ROUND_CEIL
} nw_resize_rounding;

typedef struct {
    nw_axes axes; /* One or two. */
    int sizes[2];
    float scales[2];
    nw_resize_mode mode;
    nw_resize_coordinates coordinates;
    nw_resize_rounding rounding;
    float cubic_coefficient;
    int excludes_outside, antialiases;
} nw_resize_attrs;

typedef struct {
    nw_window window; /* Like the groups, zero in a matmul. */
    int groups;
    int zero_point; /* Of the data. Padding counts as this. */
    nw_requantization output;
} nw_integer_product_attrs;

typedef struct {
    nw_function function; /* NW_FN_ADD, NW_FN_SUBTRACT, NW_FN_MULTIPLY or NW_FN_PRELU. */
    nw_integer_arithmetic arithmetic;
} nw_integer_binary_attrs;

typedef struct {
    nw_axes axes;
    int zero_point;
    nw_multiplier multiplier;
    nw_requantization output;
} nw_integer_sum_attrs;

typedef struct {
    nw_function function;
    int whole_bits;
} nw_squash_attrs;

typedef struct {
    int trees, targets;
    nw_function combine;
} nw_forest_attrs;

typedef union {
    /* These three are also the start of any attributes that begin with such a field. */
    int axis; /* concat, gather */
    nw_axes axes;
    nw_window window;

    nw_shape shape; /* reshape, expand */
    int count;      /* else, end */
    int turns;      /* while: how often it turns, or zero if the data decides */
    int index;      /* result */
    nw_scatter_attrs scatter;
    nw_transpose_attrs transpose;
    nw_slice_attrs slice;
    nw_pad_attrs pad;
    nw_map_attrs map;
    nw_expression chain;
    nw_reduce_attrs reduce;
    nw_softmax_attrs softmax;
    nw_norm_attrs norm;
    nw_response_norm_attrs response_norm;
    nw_top_k_attrs top_k;
    nw_suppress_attrs suppress;
    nw_conv_attrs conv; /* conv, conv_transpose */
    nw_pool_attrs pool;
    nw_resize_attrs resize;
    nw_box_pooling box_pool;
    nw_integer_product_attrs integer_product; /* integer_conv, its transpose, integer_matmul */
    nw_integer_binary_attrs integer_binary;
    nw_integer_sum_attrs integer_sum;
    nw_squash_attrs squash;
    nw_forest_attrs forest;
    nw_dtype dtype;          /* integer_softmax, bitcast */
    nw_operation activation; /* matmul */
    nw_attention_attrs attention;
    const struct nw_custom_call *custom;
} nw_attrs;

#endif
