#ifndef NW_KERNEL_GENERIC_BOX_POOL_H
#define NW_KERNEL_GENERIC_BOX_POOL_H

#include "kernel/generic/element.h"
#include "kernel/geometry.h"

typedef struct {
    nw_dtype dtype;
    nw_box_pooling pooling;
    int32_t images, height, width, channels;
} nw_box_pool_params;

/* Where a bin is sampled along one axis. Only `count` of the `total` places are near the image. */
typedef struct {
    double first, step, total;
    int32_t count;
} nw_bin_samples;

static inline nw_bin_samples nw_sample_bin(const nw_box_pooling *pooling, double start,
                                           double extent, int32_t bin, int32_t size) {
    nw_bin_samples samples = {0, 1, 0, 0};
    if (pooling->method == NW_LARGEST_PIXEL) {
        samples.first = start + floorf((float)(bin * extent));
        samples.total = start + ceilf((float)((bin + 1) * extent)) - samples.first;
    } else {
        samples.total = pooling->samples > 0 ? pooling->samples : ceil(extent);
        samples.step = extent / samples.total;
        samples.first = start + bin * extent + samples.step / 2;
    }
    double count = samples.total;
    if (pooling->samples == 0 && count > 1) { /* A huge box must cost no more than the image. */
        double skipped = fmax(floor((-2 - samples.first) / samples.step), 0);
        samples.first += skipped * samples.step;
        count = fmin(count - skipped, 2.0 * size + 8);
    }
    samples.count = count > 0 ? (int32_t)fmin(count, INT32_MAX) : 0;
    return samples;
}

/* The two pixels around a place, and their weights, which are zero well outside the image. */
static inline void nw_bracket(double place, int32_t size, int32_t pixels[2], double weights[2]) {
    int within = place >= -1 && place <= size;
    place = fmin(fmax(place, 0), size - 1);
    pixels[0] = (int32_t)place;
    pixels[1] = nw_min(pixels[0] + 1, size - 1);
    weights[1] = within ? place - pixels[0] : 0;
    weights[0] = within ? 1 - weights[1] : 0;
}

/* Takes one sample into the bin's channels. Returns whether it counts. */
static inline int nw_pool_sample(const nw_box_pool_params *p, const nw_call *call, ptrdiff_t image,
                                 double y, double x) {
    int whole = p->pooling.method == NW_LARGEST_PIXEL;
    if (whole && !(y >= 0 && y < p->height && x >= 0 && x < p->width))
        return 0;
    int32_t rows[2], columns[2];
    double row_weights[2], column_weights[2], *pooled = call->scratch;
    nw_bracket(y, p->height, rows, row_weights);
    nw_bracket(x, p->width, columns, column_weights);
    for (int corner = 0; corner < (whole ? 1 : 4); corner++) {
        double weight = row_weights[corner / 2] * column_weights[corner % 2];
        ptrdiff_t pixel = (image * p->height + rows[corner / 2]) * p->width + columns[corner % 2];
        for (int32_t c = 0; c < p->channels; c++) {
            double term = weight * nw_load_real(p->dtype, call->in[0], pixel * p->channels + c);
            pooled[c] =
                p->pooling.method == NW_MEAN_SAMPLE ? pooled[c] + term : fmax(pooled[c], term);
        }
    }
    return 1;
}

/* The operands are the images, the image of each box, and the boxes. An item is a bin, and the
 * scratch holds its channels in double. */
static inline int nw_box_pool_any(const nw_box_pool_params *p, const nw_call *call) {
    const nw_box_pooling *pooling = &p->pooling;
    int status = NW_DONE, averages = pooling->method == NW_MEAN_SAMPLE;
    double *pooled = call->scratch;
    for (int32_t item = call->begin; item < call->end; item++) {
        int32_t row = item / pooling->columns;
        ptrdiff_t box = row / pooling->rows;
        int64_t image = ((const int64_t *)call->in[1])[box];
        double corner_and_bin[4];
        for (int i = 0; i < 4; i++)
            corner_and_bin[i] = nw_load_real(p->dtype, call->in[2], box * 4 + i);
        nw_bin_samples across = nw_sample_bin(pooling, corner_and_bin[0], corner_and_bin[2],
                                              item % pooling->columns, p->width);
        nw_bin_samples down = nw_sample_bin(pooling, corner_and_bin[1], corner_and_bin[3],
                                            row % pooling->rows, p->height);
        if (image < 0 || image >= p->images) {
            status = NW_INDEX_OUT_OF_RANGE;
            down.count = 0;
        }
        for (int32_t c = 0; c < p->channels; c++)
            pooled[c] = averages ? 0 : -INFINITY;
        int sampled = 0;
        for (int32_t i = 0; i < down.count; i++)
            for (int32_t j = 0; j < across.count; j++)
                sampled |= nw_pool_sample(p, call, (ptrdiff_t)image, down.first + i * down.step,
                                          across.first + j * across.step);
        double divisor = averages ? down.total * across.total : 1;
        for (int32_t c = 0; c < p->channels; c++)
            nw_store_real(p->dtype, call->out[0], (ptrdiff_t)item * p->channels + c,
                          sampled ? pooled[c] / divisor : 0);
    }
    return status;
}

#endif
