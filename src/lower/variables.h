/* Buffers that are written again and again: state, and what branches and loops hand on. */
#ifndef NW_LOWER_VARIABLES_H
#define NW_LOWER_VARIABLES_H

#include "lower/method.h"

/* Gives the variables their values all at once, so a value may be another variable's old one. A
 * value that steps from `first_step` on compute goes straight into its variable, where it can. */
void nw_assign_variables(nw_lowering *lowering, const nw_view *variables, nw_view *values,
                         int count, int first_step);

#endif
