/* NAME_main.c: the program of runner/main.c, with the model's name and tensors filled in. */
#ifndef NW_EMIT_C_RUNNER_H
#define NW_EMIT_C_RUNNER_H

#include "emit/c/emitter.h"

void nw_emit_runner(nw_emitter *emitter);
void nw_emit_remove_stale_runner(nw_emitter *emitter);

#endif
