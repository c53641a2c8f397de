/* The work that ends in text and files, which it adds to the request. */
#ifndef NW_DRIVER_TASKS_H
#define NW_DRIVER_TASKS_H

#include "driver/build.h"
#include "driver/request.h"
#include "emit/c/emit.h"

void nw_compile(nw_request *asked);
void nw_inspect(nw_request *asked);

/* The parts of nw_compile(). The second refuses what generated code cannot do. */
nw_emit_options nw_read_emit_options(nw_request *asked);
nw_build_options nw_read_code_options(nw_request *asked);
void nw_emit_code(nw_job *job, const nw_program *program, const nw_emit_options *options,
                  nw_files *files);

#endif
