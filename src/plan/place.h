/* Packs blocks, each alive over a range of steps, into as few bytes as it can find. */
#ifndef NW_PLAN_PLACE_H
#define NW_PLAN_PLACE_H

#include "base/job.h"

typedef struct nw_block {
    size_t size;
    int first_step, last_step;
    size_t offset; /* The result: zero, or a sum of sizes and leads. */

    /* An earlier block that this one may overlap, if it starts at least a lead below it. */
    const struct nw_block *consumed;
    ptrdiff_t lead;
} nw_block;

/* The blocks are in the order of their first steps. Returns the bytes that they take. */
size_t nw_place_blocks(nw_job *job, nw_block *blocks, int count);

#endif
