/* What each public function does around its work: it turns a failed job into a status. */
#ifndef NW_LIBRARY_CALL_H
#define NW_LIBRARY_CALL_H

#include "base/job.h"
#include "nnweld.h"

typedef void nw_work(nw_job *job, void *argument);

/* Does the work in the C locale, and leaves the message of a failure for nnweld_message(). */
nnweld_status nw_attempt(nw_job *job, nw_work *work, void *argument);

/* The same in a job of its own, which it releases. */
nnweld_status nw_attempt_once(nw_work *work, void *argument);

/* Leaves a message, and returns the status. */
nnweld_status nw_report_failure(nnweld_status status, const char *format, ...) NW_PRINTF(2);

#define NW_NO_MEMORY() nw_report_failure(NNWELD_FAILED, "out of memory")

/* Returns from a public function unless it was given an argument. */
#define NW_REQUIRE(argument)                                                                       \
    do {                                                                                           \
        if (!(argument))                                                                           \
            return nw_report_failure(NNWELD_MISUSED, "%s() was given NULL for '%s'", __func__,     \
                                     #argument);                                                   \
    } while (0)

#endif
