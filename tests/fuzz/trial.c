#include "trial.h"

#include "base/limits.h"
#include "base/shelf.h"
#include "base/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((section("__libfuzzer_extra_counters"))) static uint8_t outcomes[4096];

void note_outcome(const void *bytes, size_t size) {
    outcomes[nw_hash(0, bytes, size) % sizeof outcomes] = 1;
}

void run_trial(void (*work)(nw_job *job, void *argument), void *argument) {
    enum { REMEDY_BYTES = 24 }; /* The end of a message, which seldom holds a name. */
    nw_shelf shelf = {0};
    nw_job job = {.shelf = &shelf,
                  .budget = {.applies = true,
                             .spent = {[NW_COST_BYTES] = NW_MAX_BUILD_BYTES - (16 << 20),
                                       [NW_COST_NODES] = NW_MAX_NODES - (1 << 12),
                                       [NW_COST_OPERATIONS] = NW_MAX_OPERATIONS - (1 << 12),
                                       [NW_COST_FOLDING] = NW_MAX_FOLDING - (1 << 18)}}};
    if (!nw_job_try(&job, work, argument)) {
        if (strstr(job.error, "internal error:")) {
            fprintf(stderr, "%s\n", job.error);
            abort();
        }
        size_t size = strlen(job.error), start = size > REMEDY_BYTES ? size - REMEDY_BYTES : 0;
        note_outcome(job.error + start, size - start);
    }
    nw_job_release(&job);
    nw_shelf_clear(&shelf);
}
