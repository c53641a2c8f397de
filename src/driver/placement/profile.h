/* What was measured of a model on the host and on a device, and its stored form. */
#ifndef NW_DRIVER_PLACEMENT_PROFILE_H
#define NW_DRIVER_PLACEMENT_PROFILE_H

#include "base/text.h"
#include "driver/placement/cut.h"

/* SPLIT is the cheapest placement by the costs. */
typedef enum { NW_ALL_ON_HOST, NW_ALL_ON_DEVICE, NW_SPLIT, NW_STRATEGY_COUNT } nw_strategy;

typedef struct {
    nw_costs costs;
    double run[NW_STRATEGY_COUNT]; /* The seconds of a whole run. */
} nw_profile;

nw_profile nw_profile_new(const nw_graph *graph);

nw_strategy nw_best_strategy(const nw_profile *profile);

void nw_profile_print(nw_text *text, const nw_graph *graph, const nw_profile *profile);

/* False for another version, and for text that is damaged or of another graph. */
bool nw_profile_parse(const char *text, const nw_graph *graph, nw_profile *profile);

#endif
