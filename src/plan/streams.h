/* Which steps can run as a stream, and the windows that they then need. */
#ifndef NW_PLAN_STREAMS_H
#define NW_PLAN_STREAMS_H

#include "program/program.h"

typedef struct {
    nw_job *job;
    nw_program *program;
    int *last_reader, *writers; /* By the id of a buffer. */
} nw_stream_survey;

nw_stream_survey nw_survey_streams(nw_job *job, nw_program *program);

/* Whether each step works by rows, and each but the last makes what only later ones of them read.
 */
bool nw_can_stream(const nw_stream_survey *survey, int first, int count);

/* The bytes of each window, for one part. The result is their sum. */
size_t nw_measure_windows(const nw_stream_survey *survey, nw_step_group group, size_t *bytes);

/* Gives a stream of one part the operand that it may overlap, and the lead. False if there is none.
 * The buffers must have their lifetimes. */
bool nw_find_overlap(const nw_stream_survey *survey, nw_step_group *group);

/* Makes the steps a group. In a stream, the buffers between them become windows. */
void nw_join_group(const nw_stream_survey *survey, nw_step_group group);

#endif
