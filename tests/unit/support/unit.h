/* cmocka, with a job for each test and seeded random numbers. */
#ifndef NW_TESTS_UNIT_H
#define NW_TESTS_UNIT_H

#include "base/job.h"

#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

typedef void job_work(nw_job *job, void *argument);

/* Fails the test if the work fails. */
void expect_success(job_work *work, void *argument);

/* Fails the test unless the work fails with these words in its message. */
void expect_failure(job_work *work, void *argument, const char *words);

/* A test whose body is a job_work. */
#define JOB_TEST(work)                                                                             \
    {                                                                                              \
#work, run_job_test, NULL, NULL, &(job_test) { work }                                      \
    }

typedef struct {
    job_work *work;
} job_test;

void run_job_test(void **state);

void seed_random(uint64_t seed);

/* From `low` to `high`, both included. */
int random_int(int low, int high);
bool one_in(int chances);
float random_float(float low, float high);

#endif
