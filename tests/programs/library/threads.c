/* Many threads on one model, whose cache is too small for their shapes. */
#include "client.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { THREADS = 6, TURNS = 40 };

typedef struct {
    nnweld_model *model;
    int number;
    bool is_right;
} worker;

static void *work(void *argument) {
    worker *self = argument;
    char own_option[32];
    snprintf(own_option, sizeof own_option, "wrong%d", self->number);
    for (int turn = 0; self->is_right && turn < TURNS; turn++) {
        nnweld_context *context;
        self->is_right = nnweld_context_new(self->model, &context) == NNWELD_OK &&
                         nnweld_reshape(context, OPTIONS(own_option)) == NNWELD_MISUSED &&
                         scales_right(context, -3) &&
                         set_batch(context, 1 + (self->number + turn) % 5) == NNWELD_OK &&
                         scales_right(context, (float)turn) && strstr(nnweld_message(), own_option);
        nnweld_context_free(context);
    }
    return NULL;
}

static void threads_share_a_model(void **state) {
    (void)state;
    nnweld_model *model;
    OK(nnweld_load(NULL, "scale.onnx", OPTIONS("plans=3", "threads=2"), &model));
    worker workers[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){model, i, true};
        assert_int_equal(pthread_create(&threads[i], NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < THREADS; i++)
        assert_true(workers[i].is_right);
    nnweld_model_free(model);
}

int test_threads(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_share_a_model)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
