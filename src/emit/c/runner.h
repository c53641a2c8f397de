/* NAME_main.c: the program of runner/ as one file, with the model's name and tensors filled in. */
#ifndef NW_EMIT_C_RUNNER_H
#define NW_EMIT_C_RUNNER_H

#include "emit/c/emitter.h"

void nw_emit_runner(nw_emitter *emitter);

/* NAME_main.cpp. The adapter is C++ that gives the class nw_model the functions of a C model, under
 * the name nw_instance. */
void nw_emit_cxx_runner(nw_emitter *emitter, const char *adapter);

void nw_emit_remove_stale_runner(nw_emitter *emitter);

#endif
