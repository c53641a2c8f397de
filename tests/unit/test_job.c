/* A job's budget, and what AddressSanitizer sees of its memory. */
#include "support/unit.h"

#include "base/limits.h"

#ifdef NW_SANITIZED
#include <sanitizer/asan_interface.h>
#endif

static void spend_nodes(nw_job *job, void *count) {
    nw_spend(job, NW_COST_NODES, *(const uint64_t *)count);
}

static void a_budget_that_is_overdrawn_stays_so(nw_job *job, void *unused) {
    (void)unused;
    assert_true(nw_job_try(job, spend_nodes, &(uint64_t){UINT64_MAX}));
    job->budget.applies = true;
    assert_true(nw_job_try(job, spend_nodes, &(uint64_t){NW_MAX_NODES}));
    assert_false(nw_job_try(job, spend_nodes, &(uint64_t){UINT64_MAX}));
    assert_false(nw_job_try(job, spend_nodes, &(uint64_t){1}));
}

static void the_byte_after_an_allocation_is_poisoned(void **unused) {
    (void)unused;
#ifdef NW_SANITIZED
    nw_job job = {0};
    for (size_t size = 0; size < 200; size++) {
        char *bytes = nw_allocate(&job, size, 1);
        assert_null(__asan_region_is_poisoned(bytes, size));
        assert_true(__asan_address_is_poisoned(bytes + size));
    }
    nw_job_release(&job);
#else
    skip();
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {JOB_TEST(a_budget_that_is_overdrawn_stays_so),
                                       cmocka_unit_test(the_byte_after_an_allocation_is_poisoned)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
