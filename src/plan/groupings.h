/* Groups the steps for little memory: which run as a stream, and which outputs overlap an input. */
#ifndef NW_PLAN_GROUPINGS_H
#define NW_PLAN_GROUPINGS_H

#include "program/program.h"

/* Every way to group a program's steps, which must not yet be in groups. */
typedef struct nw_groupings nw_groupings;

nw_groupings *nw_list_groupings(nw_job *job, nw_program *program);

/* These go by an estimate of the arena, which placing the buffers may miss either way. */
size_t nw_least_estimate(nw_groupings *groupings);

/* Gives a copy of that program the quickest groups within a limit, which is no less than the least
 * estimate. Returns the work that they add, in no unit. */
double nw_group_within(nw_job *job, nw_groupings *groupings, size_t limit, nw_program *copy);

#endif
