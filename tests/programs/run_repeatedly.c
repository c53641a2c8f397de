/* run_repeatedly MODEL INPUTS OUTPUTS OPTION...
 *
 * Runs one context of a model on each set of raw inputs in a file, then resets it and does the
 * same again. The command line has no way to do so, and the tests of state need one. */
#include "nnweld.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static void require(bool condition, const char *message) {
    if (condition)
        return;
    (void)fprintf(stderr, "%s\n", message ? message : nnweld_message());
    exit(EXIT_FAILURE);
}

static bool read_inputs(const nnweld_context *context, FILE *file) {
    for (int i = 0; i < nnweld_input_count(context); i++) {
        const nnweld_tensor *input = nnweld_input(context, i);
        if (fread(input->data, 1, input->bytes, file) != input->bytes)
            return false;
    }
    return true;
}

int main(int count, char **words) {
    require(count >= 4, "name a model, its inputs and its outputs");
    nnweld_model *model;
    nnweld_context *context;
    require(!nnweld_load(NULL, words[1], (const char *const *)words + 4, &model), NULL);
    require(!nnweld_context_new(model, &context), NULL);
    FILE *inputs = fopen(words[2], "rb"), *outputs = fopen(words[3], "wb");
    require(inputs && outputs, "cannot open the files");
    for (int turn = 0; turn < 2; turn++) {
        while (read_inputs(context, inputs)) {
            require(!nnweld_run(context), NULL);
            for (int i = 0; i < nnweld_output_count(context); i++) {
                const nnweld_tensor *output = nnweld_output(context, i);
                (void)fwrite(output->data, 1, output->bytes, outputs);
            }
        }
        rewind(inputs);
        nnweld_reset(context);
    }
    nnweld_context_free(context);
    nnweld_model_free(model);
    return fclose(inputs) || fclose(outputs);
}
