/* The worker that runs a model in the library, as `nnweld run` does. */
#include <stdlib.h>
#include <string.h>

#include "backend/backends.h"
#include "driver/build.h"
#include "runtime/context.h"
#include "turns.h"

typedef struct {
    const nw_program *program;
    nw_context *context;
} instance;

static bool run(void *state) {
    int failed_step;
    return nw_context_run(((instance *)state)->context, &failed_step) == 0;
}

static const void *output(void *state, int index) {
    const instance *model = state;
    return index < model->program->outputs.count ? nw_context_output(model->context, index).data
                                                 : NULL;
}

/* An input that the importer made into a constant has no port. */
static void feed(const instance *model, const nw_feed *given) {
    for (int index = 0; index < model->program->inputs.count; index++) {
        if (strcmp(model->program->inputs.items[index].name, given->input) == 0)
            memcpy(nw_context_input(model->context, index), given->tensor.data,
                   nw_type_bytes(&given->tensor.type));
    }
}

static void serve(nw_job *job, void *argument) {
    char **argv = argument;
    nw_build_options options = {.import.path = argv[1],
                                .passes.optional_rewrites = true,
                                .lower = {nw_target_named(argv[2]), &nw_backend_cpu,
                                          (int)strtol(argv[3], NULL, 10), .winograd = true}};
    if (!options.lower.target)
        nw_fail(job, "no target is named %s", argv[2]);
    for (char **path = argv + 4; *path; path++) {
        nw_feed given = {.file = *path, .tensor = nw_import_tensor(job, *path)};
        NW_PUSH(job, options.import.feeds, given);
    }
    instance model = {.program = nw_build(job, &options).program};
    model.context = nw_context_new(job, nw_executable_new(job, model.program, NULL));
    NW_FOR_EACH (given, options.import.feeds)
        feed(&model, given);
    bench_serve(&(bench_engine){&model, run, output});
}

int main(int argc, char **argv) {
    if (argc < 4)
        bench_fail("usage", "worker MODEL TARGET THREADS INPUT.npy...");
    nw_job job = {0};
    if (!nw_job_try(&job, serve, argv))
        bench_fail("nnweld", job.error);
    nw_job_release(&job);
    return EXIT_SUCCESS;
}
