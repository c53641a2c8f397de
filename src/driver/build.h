/* The one way through: import, passes, lowering, plan and check. */
#ifndef NW_DRIVER_BUILD_H
#define NW_DRIVER_BUILD_H

#include "import/import.h"
#include "pass/pass.h"
#include "program/program.h"

typedef struct {
    nw_import_options import;
    nw_pass_options passes; /* Its `after_pass` also sees the imported graph, as "import". */
    const nw_target *target;
    nw_backend backend;
} nw_build_options;

typedef struct {
    nw_graph *graph; /* After the passes. */
    nw_program *program;
} nw_model;

nw_model nw_build(nw_job *job, nw_build_options *options);

#endif
