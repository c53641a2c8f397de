/* Runs a graph with each buffer in an allocation of its own, where a sanitizer sees any overrun. */
#ifndef NW_TESTS_EXECUTE_H
#define NW_TESTS_EXECUTE_H

#include "backend/backends.h"
#include "graph/graph.h"
#include "runtime/context.h"

/* Returns the first output. Buffers start as NaN. With `in_pieces`, each step's work is done in
 * random ranges, last first. */
const void *execute(nw_job *job, const nw_program *program, const void *const *inputs,
                    bool in_pieces);

nw_context *context_for(nw_job *job, const nw_program *program);

/* As the runtime does. Returns the first output. */
const void *run_in_arena(nw_job *job, const nw_program *program, const void *const *inputs);

/* Lowered, planned and checked. */
nw_program *program_for(nw_graph *graph, const nw_target *target, const nw_backend *backend);

int copies_in(const nw_program *program);

/* The last of a target's instruction sets, which execute() takes. Lowering heeds the first. */
nw_isa tested_isa(const nw_target *target);

/* A target that ends with the next instruction set that runs here, or with the best after NULL. */
const nw_target *next_runnable_target(const nw_target *previous);

#endif
