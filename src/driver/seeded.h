/* Inputs for a model that is given none. */
#ifndef NW_DRIVER_SEEDED_H
#define NW_DRIVER_SEEDED_H

#include "graph/type.h"

/* Reals lie between `least` and 1, and integers from 0 up to `bound`. */
typedef struct {
    double least;
    int bound; /* Zero gives integers any value of their type. */
} nw_spread;

void nw_fill_seeded(const nw_type *type, void *data, uint64_t seed, nw_spread spread);

/* With values that every model takes: reals where roots and logarithms are defined, and 0 or 1,
 * which serve as indices and as masks. The input's name is the seed. */
void nw_fill_harmlessly(const nw_type *type, void *data, const char *name);

#endif
