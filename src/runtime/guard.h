/* A mode for tests, which sees what one arena hides from AddressSanitizer. NNWELD_GUARD turns it
 * on, and docs/testing.md says what it catches. */
#ifndef NW_RUNTIME_GUARD_H
#define NW_RUNTIME_GUARD_H

#include "program/program.h"

typedef struct {
    /* A copy in which each buffer on the host, and each part's share, has a place of its own in the
     * arena. It has one thread, which does the parts in turn. */
    nw_program *program;
    char *arena;

    const char *fault; /* The first of this run, or NULL. */
    int step;          /* The one that made it. */

    char *before;         /* What the output's buffer held when the step began. */
    size_t *window_bytes; /* By the id of a window, those that hold rows. */
} nw_guard;

/* NULL unless NNWELD_GUARD is set. */
nw_guard *nw_guard_if_asked(nw_job *job, const nw_program *program);

/* The same action with the checks around it, for a step of the guard's program. */
nw_action nw_guard_action(nw_job *job, nw_guard *guard, const nw_step *step, nw_action action);

/* Poisons all that holds no value yet. The inputs must be in place. */
void nw_guard_begin_run(nw_guard *guard);

#endif
