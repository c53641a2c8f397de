/* Gives every buffer of a program its place. */
#ifndef NW_PLAN_PLAN_H
#define NW_PLAN_PLAN_H

#include "program/program.h"

/* Sets the offsets of the buffers, and the program's sizes. */
void nw_plan(nw_job *job, nw_program *program);

#endif
