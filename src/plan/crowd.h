/* The search of place.c looks at every pair of blocks that are alive together. Where there are too
 * many pairs, the smallest blocks are taken out of it, and share only with others of their size. */
#ifndef NW_PLAN_CROWD_H
#define NW_PLAN_CROWD_H

#include "plan/place.h"

/* Places those blocks from offset zero, and flags them in `placed`. Returns the bytes they take. */
size_t nw_place_crowd(nw_job *job, nw_block *blocks, int count, bool *placed);

#endif
