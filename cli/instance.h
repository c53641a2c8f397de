/* A model that is ready to run in this process, with its inputs in place. */
#ifndef NW_CLI_INSTANCE_H
#define NW_CLI_INSTANCE_H

#include "driver/request.h"
#include "library/context.h"

typedef struct {
    nw_job *job;
    nnweld_context *handle;

    /* Only for reports on the steps, which the public header does not show. */
    const nw_program *program;
    nw_context *context;
} instance;

/* Gives the elements of an input where the user named no files, or fails. */
typedef void input_filler(nw_job *job, const nnweld_tensor *input);

instance instance_new(nw_request *asked, input_filler *fill);

/* If a step fails, so does this, with the names of its nodes. */
void instance_run(const instance *model);

nw_tensor tensor_of(const nnweld_tensor *tensor);

/* Runs it, and writes the file of --trace if that is given. */
void instance_run_traced(const instance *model, nw_request *asked);

#endif
