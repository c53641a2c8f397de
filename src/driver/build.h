/* The one way through: import, passes, lowering, plan and check. */
#ifndef NW_DRIVER_BUILD_H
#define NW_DRIVER_BUILD_H

#include "driver/placement/rules.h"
#include "import/import.h"
#include "lower/lower.h"
#include "pass/pass.h"

typedef struct {
    nw_import_options import;
    nw_pass_options passes; /* Its `after_pass` also sees the imported graph, as "import". */
    nw_lower_options lower;
    size_t most_bytes; /* Of RAM. Zero leaves the limit of base/limits.h. */

    bool places_automatically; /* Between the back end of `lower`, a device's, and its fallback. */
    nw_place_rules rules;
    const char *device; /* The user's choice, or NULL. */
} nw_build_options;

typedef struct {
    nw_graph *graph; /* After the passes. */
    nw_program *program;
} nw_model;

/* The second half: lowering, the plan and its check. */
nw_program *nw_build_program(nw_graph *graph, nw_lower_options options, size_t most_bytes);

nw_model nw_build(nw_job *job, nw_build_options *options);

#endif
