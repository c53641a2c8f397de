/* For the check: which elements of a buffer have been written. Views must lie inside it. */
#ifndef NW_PLAN_COVERAGE_H
#define NW_PLAN_COVERAGE_H

#include "program/program.h"

/* All zero means none. */
typedef struct {
    bool whole;
    char *flags; /* Else one for each element, if any has been written. */
    size_t count;
} nw_coverage;

bool nw_is_covered(const nw_coverage *written, const nw_view *view);

/* Adds the view's elements. False if one of them was there already. */
bool nw_cover(nw_job *job, nw_coverage *written, const nw_view *view);

#endif
