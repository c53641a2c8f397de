/* Plans a program for little memory. */
#ifndef NW_PLAN_FIT_H
#define NW_PLAN_FIT_H

#include "program/program.h"

/* A planned copy: the quickest that needs at most these bytes of RAM, or if they are zero, the
 * quickest of those that need nearly the least. Fails with the least and with what sets it. */
nw_program *nw_fit(nw_job *job, nw_program *program, size_t most_bytes);

#endif
