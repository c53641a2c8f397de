#include "unit.h"

#include "base/table.h"

#include <string.h>

static uint64_t random_state;

void expect_success(job_work *work, void *argument) {
    nw_job job = {0};
    bool succeeded = nw_job_try(&job, work, argument);
    nw_job_release(&job);
    if (!succeeded)
        fail_msg("%s", job.error);
}

void expect_failure(job_work *work, void *argument, const char *words) {
    nw_job job = {0};
    bool succeeded = nw_job_try(&job, work, argument);
    nw_job_release(&job);
    if (succeeded || !strstr(job.error, words))
        fail_msg("expected \"%s\", got \"%s\"", words, job.error);
}

void run_job_test(void **state) {
    seed_random(0);
    expect_success(((const job_test *)*state)->work, NULL);
}

void seed_random(uint64_t seed) { random_state = seed << 32; }

static uint64_t random_bits(void) { return nw_hash(random_state++, "", 0); }

int random_int(int low, int high) {
    return low + (int)(random_bits() % (uint64_t)(high - low + 1));
}

bool one_in(int chances) { return random_int(1, chances) == 1; }

float random_float(float low, float high) {
    return low + (high - low) * (float)(random_bits() >> 40) * 0x1p-24F;
}
