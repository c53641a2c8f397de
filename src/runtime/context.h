/* Runs a planned program in this process. */
#ifndef NW_RUNTIME_CONTEXT_H
#define NW_RUNTIME_CONTEXT_H

#include "program/program.h"

/* One instance of a program: its arena, and its calls with every address filled in. */
typedef struct nw_context nw_context;

/* Fails if this processor cannot run the program's target. */
nw_context *nw_context_new(nw_job *job, const nw_program *program);

void *nw_context_input(nw_context *context, int index);

/* With the shape that the last run gave it. */
nw_tensor nw_context_output(const nw_context *context, int index);

/* Gives the state its first value, which it has in a new context. */
void nw_context_reset(nw_context *context);

/* Called after each step, and in a stream after each turn of a step's first part. Calls may come
 * from any thread, but never two at once. */
typedef void nw_step_watcher(void *state, int step);

/* NULL stops the watching. */
void nw_context_watch(nw_context *context, nw_step_watcher *watcher, void *state);

/* It allocates nothing, and returns 0 or an nw_status. A run stops at the first step that fails,
 * and sets `failed_step` to its index. */
int nw_context_run(nw_context *context, int *failed_step);

#endif
