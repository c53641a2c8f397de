#include "resize.h"

#include <math.h>

/* The pixels along one axis that make up a new one. */
typedef struct {
    int first, count;
    double *weights;
} taps;

/* A new pixel is `scale` old ones long, and the middles of the two axes meet. */
static taps *taps_along(nw_job *job, int old_size, int size, double scale) {
    taps *all = NW_NEW_ARRAY(job, taps, size);
    double reach = fmax(scale, 1);
    for (int i = 0; i < size; i++) {
        double centre = old_size / 2.0 + (i + 0.5 - size / 2.0) * scale, sum = 0;
        taps *own = &all[i];
        own->first = (int)fmax(centre - reach + 0.5, 0);
        own->count = (int)fmin(centre + reach + 0.5, old_size) - own->first;
        own->weights = NW_NEW_ARRAY(job, double, own->count);
        for (int k = 0; k < own->count; k++)
            sum += own->weights[k] = fmax(1 - fabs(own->first + k + 0.5 - centre) / reach, 0);
        for (int k = 0; k < own->count; k++)
            own->weights[k] /= sum;
    }
    return all;
}

/* One row of the new height and the old width. */
static void blend_rows(const photo *image, const taps *rows, double *line) {
    for (int x = 0; x < image->width; x++)
        for (int colour = 0; colour < COLOURS; colour++) {
            const uint8_t *column = image->first + x * image->column_step + colour;
            double sum = 0;
            for (int k = 0; k < rows->count; k++)
                sum += rows->weights[k] * column[(rows->first + k) * image->row_step];
            *line++ = sum;
        }
}

float *resize(nw_job *job, const photo *image, int width, int height, bool crops) {
    double across = (double)image->width / width, down = (double)image->height / height;
    if (crops)
        across = down = fmin(across, down);
    const taps *columns = taps_along(job, image->width, width, across);
    const taps *rows = taps_along(job, image->height, height, down);
    double *line = nw_allocate(job, (size_t)image->width, COLOURS * sizeof *line);
    float *pixels = nw_allocate(job, (size_t)width * (size_t)height, COLOURS * sizeof *pixels);
    float *next = pixels;
    for (int y = 0; y < height; y++) {
        blend_rows(image, &rows[y], line);
        for (const taps *own = columns; own < columns + width; own++)
            for (int colour = 0; colour < COLOURS; colour++) {
                double sum = 0;
                for (int k = 0; k < own->count; k++)
                    sum += own->weights[k] * line[(own->first + k) * COLOURS + colour];
                *next++ = (float)sum;
            }
    }
    return pixels;
}
