#include "client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void expect(nnweld_status got, nnweld_status wanted, const char *words) {
    assert_int_equal(got, wanted);
    if (!strstr(nnweld_message(), words))
        fail_msg("'%s' is not in: %s", words, nnweld_message());
}

nnweld_context *open_context(const nnweld_setup *setup, const char *path,
                             const char *const *options) {
    nnweld_model *model;
    nnweld_context *context;
    OK(nnweld_load(setup, path, options, &model));
    OK(nnweld_context_new(model, &context));
    nnweld_model_free(model);
    return context;
}

nnweld_status set_batch(nnweld_context *context, int batch) {
    char option[32];
    snprintf(option, sizeof option, "dim=batch=%d", batch);
    return nnweld_reshape(context, OPTIONS(option));
}

void fill_ramp(void *data, size_t bytes, float start) {
    for (size_t i = 0; i < bytes / sizeof(float); i++)
        memcpy((char *)data + i * sizeof(float), &(float){start + (float)i}, sizeof(float));
}

bool is_scaled_ramp(const void *data, size_t bytes, float start) {
    bool right = bytes > 0;
    for (size_t i = 0; i < bytes / sizeof(float); i++) {
        float x = start + (float)i, y;
        memcpy(&y, (const char *)data + i * sizeof y, sizeof y);
        right &= y == (x > 0 ? 2 * x : 0);
    }
    return right;
}

bool scales_right(nnweld_context *context, float start) {
    const nnweld_tensor *x = nnweld_input(context, 0), *y = nnweld_output(context, 0);
    fill_ramp(x->data, x->bytes, start);
    return nnweld_run(context) == NNWELD_OK && y->bytes == x->bytes &&
           is_scaled_ramp(y->data, y->bytes, start);
}

void *read_file(const char *path, size_t *size) {
    enum { MOST_BYTES = 1 << 16 };
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    void *bytes = malloc(MOST_BYTES);
    *size = fread(bytes, 1, MOST_BYTES, file);
    assert_true(feof(file));
    fclose(file);
    return bytes;
}

void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

int main(int count, char **words) {
    static const struct {
        const char *name;
        int (*test)(void);
    } groups[] = {{"calls", test_calls},         {"device", test_device},
                  {"files", test_files},         {"memory", test_memory},
                  {"operators", test_operators}, {"threads", test_threads}};
    for (size_t i = 0; count == 2 && i < sizeof groups / sizeof *groups; i++)
        if (strcmp(groups[i].name, words[1]) == 0)
            return groups[i].test();
    return EXIT_FAILURE;
}
