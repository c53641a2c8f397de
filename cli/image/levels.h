/* From a pixel's level, 0 to 255, to the number that an input takes. */
#ifndef NW_CLI_IMAGE_LEVELS_H
#define NW_CLI_IMAGE_LEVELS_H

#include "driver/request.h"
#include "import/declared.h"
#include "photo.h"

typedef struct {
    double values[COLOURS];
    int count; /* 1 or 3, or 0 if it is not given. */
} by_channel;

typedef struct {
    by_channel mean, std;
    double white; /* 1 or 255: the scale of those two. Zero if no option speaks of levels. */
} normalization;

/* Fails unless the scale is plain. */
normalization read_normalization(nw_request *asked);

/* Turns levels, with their channels interleaved, into values that the input's type holds. Returns
 * what it did, in words. */
const char *normalize(nw_job *job, normalization how, const nw_declared *input, int channels,
                      float *levels, int count);

#endif
