/* When each buffer holds a value. */
#ifndef NW_PLAN_LIFETIMES_H
#define NW_PLAN_LIFETIMES_H

#include "program/program.h"

/* Whether it has its value before the first step. */
bool nw_is_given(const nw_buffer *buffer);

/* Sets the first and last step of each buffer, for the present order and groups. */
void nw_find_lifetimes(nw_program *program);

/* The buffer whose bytes a step's output takes over, or NULL. */
const nw_buffer *nw_overwritten_by(const nw_step *step, int index);

#endif
