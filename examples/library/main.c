/* Loads any model, lists its tensors, and runs it once on zeros. Options follow the model's path.
 */
#include <nnweld.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void print_tensor(const char *side, const nnweld_tensor *tensor) {
    printf("%s %s: [", side, tensor->name);
    for (int axis = 0; axis < tensor->rank; axis++)
        printf("%s%" PRId64, axis > 0 ? ", " : "", tensor->shape[axis]);
    printf("], %zu bytes\n", tensor->bytes);
}

static nnweld_status run_on_zeros(nnweld_context *context) {
    for (int i = 0; i < nnweld_input_count(context); i++) {
        const nnweld_tensor *input = nnweld_input(context, i);
        print_tensor("input", input);
        memset(input->data, 0, input->bytes);
    }
    nnweld_status status = nnweld_run(context);
    for (int i = 0; status == NNWELD_OK && i < nnweld_output_count(context); i++)
        print_tensor("output", nnweld_output(context, i));
    return status;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s MODEL [OPTION=VALUE...]\n", argv[0]);
        return 2;
    }
    nnweld_model *model = NULL;
    nnweld_context *context = NULL;
    int failed = nnweld_load(NULL, argv[1], (const char *const *)argv + 2, &model) ||
                 nnweld_context_new(model, &context) || run_on_zeros(context);
    if (failed)
        fprintf(stderr, "%s\n", nnweld_message());
    nnweld_context_free(context);
    nnweld_model_free(model);
    return failed;
}
