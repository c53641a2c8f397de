/* A client of the public header alone. tests/test_library.py makes the models in its folder. */
#ifndef NW_TESTS_LIBRARY_CLIENT_H
#define NW_TESTS_LIBRARY_CLIENT_H

#include "nnweld.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>

#include <cmocka.h>

#define OPTIONS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define OK(call)                                                                                   \
    do {                                                                                           \
        if ((call) != NNWELD_OK)                                                                   \
            fail_msg("%s: %s", #call, nnweld_message());                                           \
    } while (0)

void expect(nnweld_status got, nnweld_status wanted, const char *words);

/* The context alone holds the model. */
nnweld_context *open_context(const nnweld_setup *setup, const char *path,
                             const char *const *options);

nnweld_status set_batch(nnweld_context *context, int batch);

/* "scale.onnx" and "wide.onnx" both give 2 * max(x, 0), for x of the shape batch x N. */
void fill_ramp(void *data, size_t bytes, float start);
bool is_scaled_ramp(const void *data, size_t bytes, float start);
bool scales_right(nnweld_context *context, float start);

/* The whole of a file, for free(). */
void *read_file(const char *path, size_t *size);
void write_file(const char *path, const void *bytes, size_t size);

/* Each runs its group of tests, and returns how many failed. */
int test_calls(void), test_device(void), test_files(void), test_memory(void), test_operators(void),
    test_threads(void);

#endif
