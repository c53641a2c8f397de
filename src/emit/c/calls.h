/* The functions of a program's steps, and the statements that run them in order. */
#ifndef NW_EMIT_C_CALLS_H
#define NW_EMIT_C_CALLS_H

#include "emit/c/source.h"
#include "emit/c/weights.h"

/* The statements add to `status`, and may use `arena`, `state`, `weights` and `team`. */
typedef struct {
    const char *functions, *statements;
} nw_calls;

nw_calls nw_print_calls(nw_emitter *emitter, const nw_weights *weights, nw_source *source);

/* Adds the function of one step, in no stream and on one thread. The result calls it. */
const char *nw_print_lone_step(nw_emitter *emitter, const nw_weights *weights, nw_source *source,
                               int index, nw_text *functions);

#endif
