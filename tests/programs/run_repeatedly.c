/* run_repeatedly MODEL cpu|ref INPUTS OUTPUTS
 *
 * Runs one instance of a model on each set of raw inputs in a file, then resets it and does the
 * same again. The command line has no way to do so, and the tests of state need one. */
#include "backend/backends.h"
#include "driver/build.h"
#include "runtime/context.h"

#include <stdio.h>
#include <string.h>

static void close_file(void *file) { (void)fclose(file); }

static FILE *open_file(nw_job *job, const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file)
        nw_fail(job, "cannot open %s", path);
    nw_defer(job, close_file, file);
    return file;
}

static bool read_inputs(const nw_program *program, nw_context *context, FILE *file) {
    for (int i = 0; i < program->inputs.count; i++) {
        nw_type type = nw_view_type(&program->inputs.items[i].view);
        size_t bytes = nw_type_bytes(&type);
        if (fread(nw_context_input(context, i), 1, bytes, file) != bytes)
            return false;
    }
    return true;
}

static void run_twice(nw_job *job, void *argument) {
    char **words = argument;
    nw_build_options options = {
        .import.path = words[1],
        .passes.optional_rewrites = true,
        .lower = {nw_target_named("native"),
                  strcmp(words[2], "ref") == 0 ? &nw_backend_ref : &nw_backend_cpu, .threads = 1}};
    const nw_program *program = nw_build(job, &options).program;
    nw_context *context = nw_context_new(job, nw_executable_new(job, program, NULL));
    FILE *outputs = open_file(job, words[4], "wb");
    for (int turn = 0; turn < 2; turn++) {
        FILE *inputs = open_file(job, words[3], "rb");
        while (read_inputs(program, context, inputs)) {
            int step = 0;
            if (nw_context_run(context, &step) != NW_DONE)
                nw_fail(job, "step %d failed", step);
            for (int i = 0; i < program->outputs.count; i++) {
                nw_tensor output = nw_context_output(context, i);
                (void)fwrite(output.data, 1, nw_type_bytes(&output.type), outputs);
            }
        }
        nw_context_reset(context);
    }
}

int main(int count, char **words) {
    if (count != 5)
        return 2;
    static nw_job job;
    bool done = nw_job_try(&job, run_twice, words);
    nw_job_release(&job);
    if (!done)
        (void)fprintf(stderr, "%s\n", job.error);
    return !done;
}
