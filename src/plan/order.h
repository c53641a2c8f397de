/* Another order of the steps, in which fewer bytes are alive at once. */
#ifndef NW_PLAN_ORDER_H
#define NW_PLAN_ORDER_H

#include "program/program.h"

/* The steps must not yet be in groups. False if they stay as they were. */
bool nw_reorder_steps(nw_job *job, nw_program *program);

#endif
