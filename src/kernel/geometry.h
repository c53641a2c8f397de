/* Ways of walking tensors that several kernels share. */
#ifndef NW_KERNEL_GEOMETRY_H
#define NW_KERNEL_GEOMETRY_H

#include "kernel/contract.h"

/* A nest of loops, outermost first, with at least one. */
typedef struct {
    int32_t rank;
    int32_t sizes[NW_MAX_RANK];
} nw_loops;

/* How far an operand moves in each loop of a nest. */
typedef struct {
    int32_t of[NW_MAX_RANK];
} nw_strides;

/* Where an operand is at the given turn of the outermost `rank` loops. */
static inline ptrdiff_t nw_offset_at(const nw_loops *loops, int32_t rank, const nw_strides *strides,
                                     int32_t turn) {
    ptrdiff_t offset = 0;
    for (int32_t axis = rank - 1; axis > 0; axis--) {
        offset += (ptrdiff_t)(turn % loops->sizes[axis]) * strides->of[axis];
        turn /= loops->sizes[axis];
    }
    return offset + (ptrdiff_t)turn * strides->of[0];
}

/* A tensor seen as [outer, length, inner], for work along the middle axis. */
typedef struct {
    int32_t outer, length, inner;
} nw_lanes;

static inline ptrdiff_t nw_lane_start(const nw_lanes *lanes, int32_t lane) {
    return (ptrdiff_t)(lane / lanes->inner) * lanes->length * lanes->inner + lane % lanes->inner;
}

/* The strides of images whose channels are dense. */
typedef struct {
    int32_t image, row, pixel;
} nw_pitches;

static inline ptrdiff_t nw_row_start(const nw_pitches *pitches, int32_t image, int32_t row) {
    return (ptrdiff_t)image * pitches->image + (ptrdiff_t)row * pitches->row;
}

/* A window sliding along one axis: tap t of output o reads input o * stride + t * dilation - pad.
 * A transposed convolution swaps the input and the output in that rule. */
typedef struct {
    int32_t in, out, taps, stride, dilation, pad;
} nw_slide;

/* Each output reads the input in its own place. */
static inline nw_slide nw_pointwise_slide(int32_t length) {
    return (nw_slide){.in = length, .out = length, .taps = 1, .stride = 1, .dilation = 1};
}

typedef struct {
    int32_t begin, end;
} nw_range;

/* One of `parts` nearly equal shares of some items. */
static inline nw_range nw_share_of(int32_t items, int32_t part, int32_t parts) {
    int32_t each = items / parts, spare = items % parts;
    return (nw_range){part * each + nw_min(part, spare),
                      (part + 1) * each + nw_min(part + 1, spare)};
}

/* The taps of an output that fall inside the input. */
static inline nw_range nw_taps_inside(const nw_slide *slide, int32_t output) {
    int32_t first = output * slide->stride - slide->pad;
    nw_range taps = {0, slide->taps};
    if (first + (slide->taps - 1) * slide->dilation >= slide->in)
        taps.end = nw_divide_up(nw_max(slide->in - first, 0), slide->dilation);
    if (first < 0)
        taps.begin = nw_min(nw_divide_up(-first, slide->dilation), taps.end);
    return taps;
}

/* The input that a tap of an output reads. */
static inline int32_t nw_tap_position(const nw_slide *slide, int32_t output, int32_t tap) {
    return output * slide->stride + tap * slide->dilation - slide->pad;
}

/* The taps that an average divides by: those between the positions `counted` of the input. */
static inline int32_t nw_taps_counted(const nw_slide *slide, nw_range counted, int32_t output) {
    nw_slide widened = *slide;
    widened.in = counted.end - counted.begin;
    widened.pad += counted.begin;
    nw_range taps = nw_taps_inside(&widened, output);
    return taps.end - taps.begin;
}

typedef enum { NW_SUM, NW_MEAN, NW_PRODUCT, NW_MAXIMUM, NW_MINIMUM } nw_reduction;

/* One term of a resized element. */
typedef struct {
    int32_t index;
    float weight;
} nw_resize_tap;

/* [outer, height, width, inner] to [outer, out_height, out_width, inner]. The table holds
 * `row_taps` terms for each row of the output, then `column_taps` for each column. */
typedef struct {
    int32_t height, width, out_height, out_width, inner;
    int32_t row_taps, column_taps;
} nw_resampling;

static inline const nw_resize_tap *nw_row_taps(const nw_resampling *shape,
                                               const nw_resize_tap *table, int32_t row) {
    return table + (ptrdiff_t)row * shape->row_taps;
}

static inline const nw_resize_tap *nw_column_taps(const nw_resampling *shape,
                                                  const nw_resize_tap *table, int32_t column) {
    return nw_row_taps(shape, table, shape->out_height) + (ptrdiff_t)column * shape->column_taps;
}

typedef enum { NW_PAD_CONSTANT, NW_PAD_REFLECT, NW_PAD_EDGE, NW_PAD_WRAP } nw_pad_mode;

/* What a bin of a box becomes. Samples are bilinear, and a term is one of their four products. */
typedef enum { NW_MEAN_SAMPLE, NW_LARGEST_TERM, NW_LARGEST_PIXEL } nw_box_method;

typedef struct {
    nw_box_method method;
    int32_t rows, columns; /* Of bins. */
    int32_t samples;       /* Along each side of a bin. Zero takes one for each pixel. */
} nw_box_pooling;

#endif
