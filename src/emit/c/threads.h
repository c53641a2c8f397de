/* NAME_threads.c: the threads that help a run, which are its own or an application's. */
#ifndef NW_EMIT_C_THREADS_H
#define NW_EMIT_C_THREADS_H

#include "emit/c/emitter.h"

/* The threads' fields start so far into the instance. */
enum { NW_THREADS_OFFSET = 64 };

/* Prints the prototypes of that file's functions, after the type nw_steps. */
void nw_declare_threads(nw_emitter *emitter);

void nw_emit_threads(nw_emitter *emitter);
void nw_emit_remove_stale_threads(nw_emitter *emitter);

#endif
