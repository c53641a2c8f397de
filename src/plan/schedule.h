/* Groups the steps for speed: which run as a stream, and among how many threads each is shared. */
#ifndef NW_PLAN_SCHEDULE_H
#define NW_PLAN_SCHEDULE_H

#include "program/program.h"

void nw_schedule(nw_job *job, nw_program *program);

#endif
