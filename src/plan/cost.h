/* What steps cost, roughly, in the multiply-adds of a vector kernel. */
#ifndef NW_PLAN_COST_H
#define NW_PLAN_COST_H

#include "program/program.h"

/* Of one turn. */
double nw_step_cost(const nw_step *step);

size_t nw_constant_bytes(const nw_step *step);

/* Among how many threads it pays to share these steps. */
int nw_parts_for(const nw_program *program, int first, int count);

#endif
