/* Reading an image at places that the data gives, between its pixels or beyond them. */
#ifndef NW_IMPORT_SAMPLING_H
#define NW_IMPORT_SAMPLING_H

#include "graph/graph.h"

/* What lies past the edge. */
typedef enum {
    NW_BEYOND_ZEROS,
    NW_BEYOND_EDGE,
    NW_MIRROR_AT_EDGE,  /* The last pixel comes twice. */
    NW_MIRROR_AT_CENTRE /* It comes once. */
} nw_beyond;

typedef struct {
    nw_resize_mode mode; /* For the nearest pixel, ties go to even. */
    nw_beyond beyond;
    float cubic_coefficient;
} nw_sampling;

/* From [N, spatial..., C] to [N, samples, C]. There is a value of places for each spatial axis,
 * [N or 1, samples, 1] in pixels, and of the type of x unless the mode is nearest. */
nw_value *nw_sample(nw_graph *graph, nw_value *x, nw_value *const *places, nw_sampling how);

#endif
