/* Runs a graph with each buffer in an allocation of its own, where a sanitizer sees any overrun. */
#ifndef NW_TESTS_EXECUTE_H
#define NW_TESTS_EXECUTE_H

#include "graph/graph.h"
#include "program/program.h"

/* Returns the first output. Buffers start as NaN. With `in_pieces`, each step's work is done in
 * random ranges, last first. */
const float *execute(nw_job *job, const nw_program *program, const float *const *inputs,
                     bool in_pieces);

/* Lowered, planned and checked. */
nw_program *program_for(nw_graph *graph, const nw_target *target, nw_backend backend);

int copies_in(const nw_program *program);

/* The next target after this one, or the first, that has one instruction set which runs here. */
const nw_target *next_runnable_target(const nw_target *target);

#endif
