/* Prints a kernel's parameters by reading their struct's definition in the kernels' text. */
#ifndef NW_EMIT_C_PARAMS_H
#define NW_EMIT_C_PARAMS_H

#include "emit/c/source.h"
#include "kernel/list.h"

/* Of a local constant named `params`, with no semicolon. Zero fields are left out. */
const char *nw_params_definition(const nw_source *source, const nw_kernel_info *kernel,
                                 const void *params);

#endif
