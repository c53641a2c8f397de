/* Runs the model on NumPy files, and writes DIR/output_0.npy, DIR/output_1.npy and so on.
 * It exits with 0 when done, 1 when the work fails, and 2 on bad usage. It is C++ too. */
#include <errno.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emit/c/runner/system.h"

#include "emit/c/runner/port.h"

#include "emit/c/runner/stand_in.h"

#include "emit/c/runner/complain.h"

#include "emit/c/runner/npy.h"

#include "emit/c/runner/outputs.h"

/* The command line, and the run. */

typedef struct {
    const char *weights, *folder;
    char **inputs;
} nw_options;

static void nw_print_usage(FILE *stream, const char *program) {
    fprintf(stream, "usage: %s%s -o DIR", program,
            NW_MODEL_WEIGHTS_EMBEDDED ? "" : " --weights FILE");
    for (int i = 0; i < NW_MODEL_INPUT_COUNT; i++)
        fprintf(stream, " INPUT_%d.npy", i);
    fputs("\n", stream);
    for (int i = 0; i < NW_MODEL_INPUT_COUNT; i++) {
        const nw_port *port = &nw_inputs[i];
        nw_extent extent = nw_extent_of(port, port->dims);
        fprintf(stream, "  INPUT_%d is '%s': %s %s\n", i, port->name, port->type, extent.tuple);
    }
}

/* Gathers the inputs at the front of `words`. */
static int nw_parse(char **words, nw_options *options) {
    int count = 0;
    options->inputs = words;
    for (; *words; words++) {
        const char **value = strcmp(*words, "-o") == 0          ? &options->folder
                             : strcmp(*words, "--weights") == 0 ? &options->weights
                                                                : NULL;
        if (value && (!words[1] || !*words[1]))
            return nw_complain(NW_BAD_USAGE, "%s needs a value", *words);
        if (value)
            *value = *++words;
        else if (**words == '-')
            return nw_complain(NW_BAD_USAGE, "unknown option '%s'", *words);
        else
            options->inputs[count++] = *words;
    }
    if (!*options->folder)
        return nw_complain(NW_BAD_USAGE, "no folder for the outputs; pass -o DIR");
    if (count != NW_MODEL_INPUT_COUNT)
        return nw_complain(NW_BAD_USAGE, "wrong number of inputs: %d; pass %d", count,
                           NW_MODEL_INPUT_COUNT);
    if (NW_MODEL_WEIGHTS_EMBEDDED ? options->weights != NULL : options->weights == NULL)
        return nw_complain(NW_BAD_USAGE, options->weights
                                             ? "the weights are embedded; leave out --weights"
                                             : "no weights; pass --weights nw_model.weights");
    return 0;
}

static int nw_read_weights(const char *path, void *weights) {
    FILE *file = fopen(path, "rb");
    return file ? nw_read_rest(file, path, weights, NW_MODEL_WEIGHTS_BYTES,
                               "pass the weights that were generated with this program")
                : nw_cannot("read", path);
}

static int nw_work(const nw_options *options, void *memory, void *weights) {
    if (weights && nw_read_weights(options->weights, weights) != 0)
        return NW_FAILED;
    struct nw_model *instance = nw_model_init(memory, weights);
    if (!instance)
        return nw_complain(NW_FAILED, "the weights are from another compile, or this processor "
                                      "lacks the target's instructions; generate the model again");
    int status = 0;
    for (int i = 0; i < NW_MODEL_INPUT_COUNT && status == 0; i++)
        status = nw_read_input(options->inputs[i], &nw_inputs[i], nw_model_input(instance, i));
    int failure = status == 0 ? nw_model_run(instance) : 0;
    if (failure != 0)
        status =
            nw_complain(NW_FAILED, "%s; check the inputs",
                        failure & NW_MODEL_INDEX_OUT_OF_RANGE ? "an index is out of range"
                        : failure & NW_MODEL_TOO_MANY_TURNS ? "loops took more turns than the limit"
                                                            : "a custom kernel failed");
    if (status == 0)
        status = nw_deliver(options->folder, instance);
    nw_model_close(instance);
    return status;
}

/* The block must be NW_MODEL_MEMORY_ALIGN bytes longer than what it is to hold. */
static void *nw_aligned(char *block) {
    return block ? block + NW_MODEL_MEMORY_ALIGN - (uintptr_t)block % NW_MODEL_MEMORY_ALIGN : NULL;
}

static int nw_main(int argc, char **argv) {
    if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
        nw_print_usage(stdout, argv[0]);
        return 0;
    }
    nw_options options = {NULL, "", NULL};
    if (nw_parse(argv + (argc > 0), &options) != 0) {
        nw_print_usage(stderr, argc > 0 ? argv[0] : "nw_model");
        return NW_BAD_USAGE;
    }
    size_t slack = NW_MODEL_MEMORY_ALIGN;
    char *memory = (char *)malloc(NW_MODEL_MEMORY_BYTES + slack);
    char *weights = options.weights ? (char *)malloc(NW_MODEL_WEIGHTS_BYTES + slack) : NULL;
    int status = !memory || (options.weights && !weights)
                     ? nw_complain(NW_FAILED, "out of memory")
                     : nw_work(&options, nw_aligned(memory), nw_aligned(weights));
    free(weights);
    free(memory);
    return status;
}

#ifdef NW_SEMIHOSTED
/* Start-up code seldom passes arguments, so they come from the debugger. */
int main(void) {
    char line[NW_LONGEST_PATH];
    char *words[NW_LONGEST_PATH / 2 + 1] = {NULL};
    uintptr_t room[] = {(uintptr_t)line, sizeof line};
    if (nw_ask_host(NW_HOST_COMMAND_LINE, room) != 0)
        return nw_complain(NW_BAD_USAGE, "the command line is too long; use shorter paths");
    int count = 0;
    for (char *word = strtok(line, " "); word; word = strtok(NULL, " "))
        words[count++] = word;
    return nw_main(count, words);
}
#else
int main(int argc, char **argv) { return nw_main(argc, argv); }
#endif
