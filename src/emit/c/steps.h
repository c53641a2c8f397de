/* NAME_ISA.c: the kernels that a program needs, its steps, and NAME_steps_ISA() to run them. */
#ifndef NW_EMIT_C_STEPS_H
#define NW_EMIT_C_STEPS_H

#include "emit/c/source.h"
#include "emit/c/weights.h"

/* All those that a step may call. */
nw_source *nw_read_kernels(const nw_emitter *emitter, nw_isa isa);

/* Makes a build for another processor fail with a clear message. */
void nw_emit_isa_check(nw_emitter *emitter, nw_isa id);

void nw_emit_steps(nw_emitter *emitter, const nw_weights *weights, nw_isa isa);
void nw_emit_remove_stale_steps(nw_emitter *emitter);

/* Of NAME_steps_ISA(). The prototype has no semicolon. */
const char *nw_steps_parameters(const nw_program *program);
const char *nw_steps_prototype(const nw_emitter *emitter, nw_isa isa);

#endif
