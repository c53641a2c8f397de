/* The part of the kernels' text that a model needs. */
#ifndef NW_EMIT_C_EXCERPT_H
#define NW_EMIT_C_EXCERPT_H

#include "emit/c/source.h"

/* The definitions that `code` reaches by name and no earlier excerpt holds, each after a blank
 * line. Their switches lose the cases of enumerators that nothing names, since no value can select
 * those. Functions start with NW_CODE. */
const char *nw_excerpt(nw_source *source, const char *code);

#endif
