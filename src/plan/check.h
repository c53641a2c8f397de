/* The proof that a plan is safe. It shares no code with the planner, and trusts none of it. */
#ifndef NW_PLAN_CHECK_H
#define NW_PLAN_CHECK_H

#include "program/program.h"

/* Fails, as an internal error, unless every operand lies inside its buffer, every element is
 * written before it is read, and only once unless it is a variable, no two live buffers overlap,
 * and only inputs, outputs and state are still live at the end. */
void nw_check_plan(nw_job *job, const nw_program *program);

#endif
