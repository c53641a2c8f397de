/* NAME.c, and its header: what an application calls. */
#ifndef NW_EMIT_C_INTERFACE_H
#define NW_EMIT_C_INTERFACE_H

#include "emit/c/weights.h"

void nw_emit_interface(nw_emitter *emitter, const nw_weights *weights);

#endif
