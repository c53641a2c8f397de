/* A model that is ready to run in this process, with its inputs in place. */
#ifndef NW_CLI_INSTANCE_H
#define NW_CLI_INSTANCE_H

#include "driver/request.h"
#include "graph/graph.h"
#include "runtime/context.h"

typedef struct {
    nw_job *job;
    const nw_program *program;
    nw_context *context;
    const void **inputs; /* Copies, where a run may overwrite its own. Else NULL. */
} instance;

/* Gives the elements of an input for which the user named no file, or fails. */
typedef void input_filler(nw_graph *graph, const nw_program_port *input, void *elements);

instance instance_new(nw_request *asked, input_filler *fill);

/* If a step fails, so does this, with the names of its nodes. */
void instance_run(const instance *model);

#endif
