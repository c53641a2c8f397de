/* How generated code picks its instruction set when it starts. */
#ifndef NW_EMIT_C_CHOICE_H
#define NW_EMIT_C_CHOICE_H

#include "emit/c/emitter.h"

/* Defines nw_choose_steps(). It assumes no feature, since its file is built for the baseline. */
void nw_define_choice(nw_emitter *emitter);

#endif
