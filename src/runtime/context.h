/* Runs a planned program in this process. */
#ifndef NW_RUNTIME_CONTEXT_H
#define NW_RUNTIME_CONTEXT_H

#include "runtime/executable.h"

/* One instance of a program: its arena, and its calls with every address filled in. */
typedef struct nw_context nw_context;

nw_context *nw_context_new(nw_job *job, const nw_executable *executable);

void *nw_context_input(nw_context *context, int index);

/* With the shape that the last run gave it. */
nw_tensor nw_context_output(const nw_context *context, int index);

/* Moves an input or an output to the caller's memory if the plan allows, and otherwise, or for
 * NULL, to the arena. Returns where it is. */
void *nw_context_place(nw_context *context, const nw_view *port, void *memory);

/* Gives the state its first value, which it has in a new context. */
void nw_context_reset(nw_context *context);

/* One call of a kernel, between two readings of nw_os_seconds(). */
typedef struct {
    int step, part;
    double begin, end;
} nw_span;

/* Called on the thread that made the call, so that calls for different parts may come at once. */
typedef void nw_step_watcher(void *state, const nw_span *span);

/* NULL stops the watching. */
void nw_context_watch(nw_context *context, nw_step_watcher *watcher, void *state);

/* It allocates nothing, and returns 0 or an nw_status. A run stops at the first step that fails,
 * and sets `failed_step` to its index. */
int nw_context_run(nw_context *context, int *failed_step);

/* The cause of the status that the last run returned, and its remedy. */
const char *nw_context_failure(const nw_context *context, int status);

#endif
