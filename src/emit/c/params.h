/* Prints a kernel's parameters by reading their struct's definition in the kernels' text. */
#ifndef NW_EMIT_C_PARAMS_H
#define NW_EMIT_C_PARAMS_H

#include "emit/c/source.h"
#include "kernel/list.h"

/* A designated initializer with no zero fields, for a line that has `column` characters before it
 * and is indented by one level. */
const char *nw_params_initializer(const nw_source *source, const nw_kernel_info *kernel,
                                  const void *params, int column);

#endif
