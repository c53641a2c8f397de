/* Any bytes as a constant of ISO C. Strings compile ten times faster than lists of numbers. */
#ifndef NW_EMIT_C_BYTES_H
#define NW_EMIT_C_BYTES_H

#include "emit/c/emitter.h"

/* Defines a static object, aligned for any element, that starts with the bytes. */
void nw_emit_bytes(nw_emitter *emitter, const char *name, const nw_text *bytes);

#endif
