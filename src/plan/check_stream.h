/* The part of the independent check that follows a stream's rows through its windows. */
#ifndef NW_PLAN_CHECK_STREAM_H
#define NW_PLAN_CHECK_STREAM_H

#include "program/program.h"

/* What is wrong, or NULL. */
const char *nw_stream_fault(nw_job *job, const nw_program *program, nw_step_group group);

#endif
