/* What the fuzzers share: libFuzzer's interface, and the job that each input gets. */
#ifndef NW_TESTS_FUZZ_TRIAL_H
#define NW_TESTS_FUZZ_TRIAL_H

#include "base/job.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most_size);

/* Does the work with an empty shelf, and little left of the budget, so that a limit is soon met.
 * It may be refused, but an internal error aborts. */
void run_trial(void (*work)(nw_job *job, void *argument), void *argument);

/* Tells libFuzzer how an input fared, which is all that it learns without Clang's coverage. */
void note_outcome(const void *bytes, size_t size);

#endif
