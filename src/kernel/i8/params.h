/* The parameters and the packed constants of the 8-bit vector kernels, which are the same for every
 * vector layer. Data is a uint8 to them: an int8 is xored with 0x80, its `flip`, as it is loaded,
 * and zero points are given for the result. Where a layer's matrix products take signed data, their
 * `flip` makes an int8 instead. */
#ifndef NW_KERNEL_I8_PARAMS_H
#define NW_KERNEL_I8_PARAMS_H

#include "kernel/fixed.h"
#include "kernel/function.h"
#include "kernel/geometry.h"
#include "kernel/simd/integer/bytes.h"

/* The most rows and columns whose sums are held at once. */
#define NW_I8_BLOCK_ROWS 96
#define NW_I8_BLOCK_COLUMNS 64

/* The elements in an item of elementwise work. */
#define NW_I8_STRIP 1024

/* The most taps of an average: 256 times its square is 2^30. */
#define NW_I8_MOST_AVERAGED 2048

/* Windows are gathered so many bytes at a time. */
#define NW_RUN_STEP 16

typedef enum {
    NW_SCALE_NOT,       /* The output is the sums, as int32. */
    NW_SCALE_TWICE,     /* NW_ROUND_TWICE, for any fraction but INT32_MIN. */
    NW_SCALE_RECTIFIED, /* The same in half the work, for multipliers from 0 to below 1/2 and an
                         * output that clamps all negative sums. */
    NW_SCALE_AS_FLOAT   /* NW_ROUND_AS_FLOAT, for a fraction that is not zero. */
} nw_scaling;

typedef struct {
    nw_scaling scaling;
    nw_byte_range range;
} nw_finish;

/* What a product knows of the columns of a panel. */
typedef struct {
    /* With the data's zero point folded in, for a multiplier of one part and of two. */
    uint32_t biases[2][NW_I8_PANEL];
    int32_t zero_points[NW_I8_PANEL], fractions[NW_I8_PANEL], shifts[NW_I8_PANEL];
} nw_panel_terms;

/* Windows over images of bytes. The pixels of the output are evenly spaced. */
typedef struct {
    nw_slide y, x;
    nw_pitches data;
    int32_t flip, padding; /* The latter is a byte of the data, not flipped. */
    int32_t out_pitch;
} nw_byte_windows;

/* The positions of the input, padding included, under so many of the output. */
static inline int32_t nw_span_under(const nw_slide *slide, int32_t count) {
    return (count - 1) * slide->stride + (slide->taps - 1) * slide->dilation + 1;
}

/* The weights are int8 [group][panel][depth / 4][NW_I8_PANEL][4], and zeros fill the last of each.
 * The depth runs over [y][x][channel]. */
typedef struct {
    nw_byte_windows windows;
    int32_t groups, channels, columns; /* The last two are those of a group. */
    int32_t run;                       /* The depth of a row of taps, with any zeros that end it. */
    int32_t pixels, block_rows;
    int32_t extent;      /* From the data's first element to the end of its highest. */
    nw_range whole;      /* The columns of the output where a row of taps is one run of the data. */
    int32_t is_matrix;   /* Whether each pixel is its own window, all in one line. */
    int32_t suits_lines; /* Whether i8/lines.h can stage it. `run` is then a multiple of four. */
    int32_t has_zero_points;
    nw_finish finish;
} nw_gemm_i8_params;

static inline int32_t nw_gemm_i8_depth(const nw_gemm_i8_params *p) {
    return p->windows.y.taps * p->run;
}

/* Where the parts of the scratch start. The staged rows, or lines, come first. */
typedef struct {
    ptrdiff_t pitch, line_pitch, sums_pitch;
    ptrdiff_t sums, gathered, end;
} nw_gemm_i8_scratch;

static inline nw_gemm_i8_scratch nw_gemm_i8_scratch_of(const nw_gemm_i8_params *p) {
    nw_gemm_i8_scratch s;
    int32_t panels = nw_divide_up(nw_min(p->columns, NW_I8_BLOCK_COLUMNS), NW_I8_PANEL);
    s.pitch = (ptrdiff_t)nw_divide_up(nw_gemm_i8_depth(p), NW_I8_CHUNK) * NW_I8_CHUNK;
    s.sums_pitch = (ptrdiff_t)panels * NW_I8_PANEL;
    s.line_pitch = 0;
    s.sums = 2 * s.pitch * p->block_rows;
    if (p->suits_lines) {
        const nw_slide *x = &p->windows.x;
        ptrdiff_t runs = (p->block_rows + x->out - 2) / x->out + 1;
        s.line_pitch = (ptrdiff_t)nw_span_under(x, nw_min(x->out, p->block_rows)) * p->channels;
        ptrdiff_t lines = (runs * p->windows.y.taps * s.line_pitch / NW_I8_CHUNK + 2) * NW_I8_CHUNK;
        s.sums = lines > s.sums ? lines : s.sums;
    }
    s.gathered = s.sums + s.sums_pitch * p->block_rows * (ptrdiff_t)sizeof(uint32_t);
    s.end = s.gathered + (s.pitch + NW_RUN_STEP) * p->block_rows;
    return s;
}

/* The weights are int8 [panel][y][x][NW_I8_PANEL]. */
typedef struct {
    nw_byte_windows windows;
    int32_t channels, block_rows;
    int32_t step, width; /* A staged row has a pair of taps at `width` places, a step apart. */
    nw_finish finish;
} nw_depthwise_i8_params;

typedef struct {
    nw_byte_windows windows;
    int32_t averages, channels;
    nw_range counted_y, counted_x;
} nw_pool_i8_params;

/* In the last loop the output is dense, and each input is dense or still. */
typedef struct {
    nw_loops loops;        /* At least two. */
    nw_strides strides[3]; /* Of the inputs, then of the output. */
} nw_byte_loops;

typedef struct {
    nw_byte_loops walk;
    nw_function function;
    int32_t flip, zero_points[2], headroom;
    nw_multiplier operand_multipliers[2], multiplier;
    nw_finish finish;
} nw_binary_i8_params;

typedef struct {
    nw_lanes lanes;
    int32_t flip, zero_point;
    nw_multiplier multiplier;
    nw_finish finish;
} nw_sum_i8_params;

#endif
