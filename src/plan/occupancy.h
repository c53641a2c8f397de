/* For the check: which of a program's buffers are live, found by where they lie. */
#ifndef NW_PLAN_OCCUPANCY_H
#define NW_PLAN_OCCUPANCY_H

#include "program/program.h"

typedef struct nw_occupancy nw_occupancy;

/* None is live at first. */
nw_occupancy *nw_occupancy_new(nw_job *job, const nw_program *program);

void nw_occupancy_set(nw_occupancy *all, const nw_buffer *buffer, bool is_live);

/* A live buffer that has a byte in common with this one, or NULL. It gives each in turn, starting
 * when `previous` is NULL. */
const nw_buffer *nw_next_overlap(const nw_occupancy *all, const nw_buffer *buffer,
                                 const nw_buffer *previous);

#endif
