/* For the command, which times and traces steps: what lies behind a public context. */
#ifndef NW_LIBRARY_CONTEXT_H
#define NW_LIBRARY_CONTEXT_H

#include "nnweld.h"
#include "runtime/context.h"

nw_context *nw_context_behind(const nnweld_context *context);
const nw_program *nw_program_behind(const nnweld_context *context);

#endif
