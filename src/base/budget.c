#include "base/job.h"
#include "base/limits.h"

static const struct {
    uint64_t most, per_file_byte;
    const char *subject, *unit, *remedy;
} limits[NW_COST_COUNT] = {
    [NW_COST_BYTES] = {NW_MAX_BUILD_BYTES, NW_BUILD_BYTES_PER_FILE_BYTE, "compiling takes", "bytes",
                       "check the shapes of its constants and inputs"},
    [NW_COST_NODES] = {NW_MAX_NODES, 0, "the model expands to", "nodes",
                       "export it with fewer functions and loops within each other"},
    [NW_COST_OPERATIONS] = {NW_MAX_OPERATIONS, 0, "compiling makes", "operations",
                            "export a smaller model"},
    [NW_COST_FOLDING] = {NW_MAX_FOLDING, NW_FOLDING_PER_FILE_BYTE, "computing its constants takes",
                         "steps", "export the model with them folded"}};

void nw_spend(nw_job *job, nw_cost cost, uint64_t amount) {
    nw_budget *budget = &job->budget;
    if (!budget->applies)
        return;
    uint64_t most = limits[cost].most + limits[cost].per_file_byte * budget->file_bytes;
    uint64_t *spent = &budget->spent[cost];
    /* It stays spent, so that a caller that tries another way fails at once too. */
    *spent = amount > UINT64_MAX - *spent ? UINT64_MAX : *spent + amount;
    if (*spent > most)
        nw_fail(job, "%s more than the limit of %llu %s; %s", limits[cost].subject,
                (unsigned long long)most, limits[cost].unit, limits[cost].remedy);
}
