/* The worker that runs a model in the library, as `nnweld run` does. */
#include <stdlib.h>

#include "nnweld.h"
#include "turns.h"

static bool run(void *context) { return nnweld_run(context) == NNWELD_OK; }

static const void *output(void *context, int index) {
    const nnweld_tensor *tensor = nnweld_output(context, index);
    return tensor ? tensor->data : NULL;
}

int main(int argc, char **argv) {
    if (argc < 2)
        bench_fail("usage", "worker MODEL OPTION=VALUE...");
    nnweld_model *model = NULL;
    nnweld_context *context = NULL;
    if (nnweld_load(NULL, argv[1], (const char *const *)argv + 2, &model) ||
        nnweld_context_new(model, &context))
        bench_fail("nnweld", nnweld_message());
    bench_serve(&(bench_engine){context, run, output});
    nnweld_context_free(context);
    nnweld_model_free(model);
    return EXIT_SUCCESS;
}
