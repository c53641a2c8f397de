/* The application's function that runs around each step, if the macro NAME_HOOK names one. */
#ifndef NW_EMIT_C_HOOK_H
#define NW_EMIT_C_HOOK_H

#include "emit/c/emitter.h"

/* Its part of the header. */
void nw_declare_hook(nw_emitter *emitter);

/* Prints the table of steps, and defines NW_BEFORE(index) and NW_AFTER(index, output, begin, end,
 * skipped). The last three count elements: those just made, and those that a window lacks. */
void nw_define_hook(nw_emitter *emitter);

#endif
