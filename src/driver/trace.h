/* A record of the calls of a context's runs, for Chrome's and Perfetto's viewers. */
#ifndef NW_DRIVER_TRACE_H
#define NW_DRIVER_TRACE_H

#include "base/text.h"
#include "runtime/context.h"

typedef struct nw_trace nw_trace;

/* The context records into it until it is given another watcher. */
nw_trace *nw_trace_start(nw_job *job, nw_context *context);

void nw_trace_print(nw_text *text, const nw_trace *trace, const nw_program *program);

#endif
