/* A stream of steps, as kernel/drive/stream.h takes it. */
#ifndef NW_PROGRAM_STREAM_H
#define NW_PROGRAM_STREAM_H

#include "kernel/drive/stream.h"
#include "program/program.h"

/* The state before the first turn of one part, which fills in the stages and points at them. It has
 * no arena yet, so it only rehearses. */
nw_stream nw_stream_of(nw_job *job, const nw_program *program, nw_step_group group, int part,
                       nw_stage *stages);

#endif
