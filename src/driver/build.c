#include "driver/build.h"

#include "backend/backends.h"
#include "base/limits.h"
#include "driver/placement/auto.h"
#include "plan/check.h"
#include "plan/fit.h"
#include "plan/plan.h"
#include "plan/schedule.h"

static nw_program *planned(nw_graph *graph, nw_lower_options options, size_t most_bytes) {
    nw_announce(graph->job, "packing the weights");
    nw_program *program = nw_lower(graph, &options);
    nw_announce(graph->job, "planning the memory");
    if (options.saves_memory)
        return nw_fit(graph->job, program, most_bytes);
    if (!options.target->library) /* It has threads of its own, and runs whole layers. */
        nw_schedule(graph->job, program);
    nw_plan(graph->job, program);
    if (most_bytes == 0 || nw_program_memory_bytes(program) <= most_bytes)
        return program;
    options.saves_memory = true;
    return planned(graph, options, most_bytes);
}

static void check_memory(nw_job *job, const nw_program *program) {
    uint64_t given = job->budget.file_bytes;
    NW_FOR_EACH (input, program->inputs)
        given += input->view.buffer->size;
    unsigned long long most = NW_MAX_RUN_BYTES + NW_RUN_BYTES_PER_GIVEN_BYTE * given;
    if (nw_program_memory_bytes(program) > most)
        nw_fail(job,
                "a run takes %zu bytes, more than the limit of %llu; check the shapes, or allow "
                "it with --max-memory",
                nw_program_memory_bytes(program), most);
}

nw_program *nw_build_program(nw_graph *graph, nw_lower_options options, size_t most_bytes) {
    nw_program *program = planned(graph, options, most_bytes);
    if (most_bytes == 0) /* First, since the next check may visit every element. */
        check_memory(graph->job, program);
    nw_check_plan(graph->job, program);
    return program;
}

/* The back end that was asked for does what the library cannot. */
static void prefer_library(nw_job *job, nw_build_options *options) {
    nw_lower_options *lower = &options->lower;
    if (lower->saves_memory || options->most_bytes > 0)
        nw_fail(job,
                "the target %s has one plan, whose size is known only once ACL has padded it; "
                "leave out --optimize memory and --max-memory",
                lower->target->name);
    if (options->places_automatically)
        nw_fail(job, "the target %s has its own placement; leave out --backend",
                lower->target->name);
    if (lower->backend->space == NW_HOST)
        lower->fallback = lower->backend;
    else if (lower->backend != &nw_backend_acl)
        nw_fail(job, "the target %s cannot use the back end %s; leave out --backend",
                lower->target->name, lower->backend->name);
    NW_FOR_EACH (rule, options->rules)
        if (rule->backend->space == NW_DEVICE)
            nw_fail(job, "the target %s cannot use the back end %s; place nodes on cpu or ref",
                    lower->target->name, rule->backend->name);
    lower->backend = &nw_backend_acl;
    options->passes.keeps_layers = true;
}

static bool uses(const nw_program *program, const nw_backend *backend) {
    NW_FOR_EACH (step, program->steps)
        if (step->backend == backend)
            return true;
    return false;
}

nw_model nw_build(nw_job *job, nw_build_options *options) {
    if (options->lower.target->library)
        prefer_library(job, options);
    if (options->device) /* A wrong one is refused even if no step would reach it. */
        nw_backend_opencl.device->require(job, options->device);
    nw_announce(job, "reading the model");
    job->budget.applies = true;
    nw_graph *graph = nw_import(job, &options->import);
    if (options->passes.after_pass)
        options->passes.after_pass("import", graph, options->passes.state);
    nw_announce(job, "optimizing the graph");
    nw_optimize(graph, &options->passes);
    job->budget.applies = false; /* Measuring a placement builds and runs several programs. */
    const nw_backend **wishes = options->places_automatically
                                    ? nw_place_automatically(graph, options)
                                    : NW_NEW_ARRAY(job, const nw_backend *, graph->value_count);
    job->budget.applies = true;
    nw_apply_place_rules(graph, options->rules, wishes);
    nw_lower_options lower = options->lower;
    lower.wishes = wishes;
    nw_program *program = nw_build_program(graph, lower, options->most_bytes);
    job->budget.applies = false;
    if (lower.backend->device && !options->places_automatically && !uses(program, lower.backend))
        nw_notice(job, "no step of this model runs on %s; all run on %s", lower.backend->name,
                  lower.fallback->name);
    return (nw_model){graph, program};
}
