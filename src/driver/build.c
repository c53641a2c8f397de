#include "driver/build.h"

#include "plan/check.h"
#include "plan/plan.h"

nw_model nw_build(nw_job *job, nw_build_options *options) {
    nw_graph *graph = nw_import(job, &options->import);
    if (options->passes.after_pass)
        options->passes.after_pass("import", graph, options->passes.state);
    nw_optimize(graph, &options->passes);
    nw_program *program = nw_lower(graph, &options->lower);
    nw_plan(job, program);
    nw_check_plan(job, program);
    return (nw_model){graph, program};
}
