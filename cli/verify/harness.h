/* What wraps the program of --main, to run a model several times or to record its steps. */
#ifndef NW_CLI_VERIFY_HARNESS_H
#define NW_CLI_VERIFY_HARNESS_H

#include "base/os.h"
#include "verification.h"

#define HARNESS_FILE "nw_harness.c"
#define HARNESS_HOOK "nw_record_step"

/* It includes NAME_main.c. With the hook on, it writes the file `records`. */
const char *harness_source(const verification *self, const char *records);

/* The elements of a value, dense, as they were computed one time. */
typedef struct {
    const void *data;
    const bool *is_written; /* For each, since a stream skips rows that nothing reads. */
} turn;

typedef NW_LIST(turn) turns;

/* What each step wrote, by its index. */
turns *read_records(const verification *self, nw_bytes records);

#endif
