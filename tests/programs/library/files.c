/* Models in memory, and files that change. */
#include "client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each gives 2 * max(x, 0). */
static const char *const models[][2] = {
    {"scale.onnx"},
    {"scale.tflite"},
    {"scale.circle"},
    {"external.onnx", "external.data"},
    {"net.prototxt", "net.caffemodel"},
    {"predict_net.pb", "init_net.pb"},
};

/* The bytes lie at an odd address, and their file is gone. */
static char *move_into(nnweld_setup *setup, const char *name, size_t *size) {
    char *bytes = read_file(name, size);
    memmove(bytes + 1, bytes, *size);
    OK(nnweld_setup_add_file(setup, name, bytes + 1, *size));
    assert_int_equal(remove(name), 0);
    return bytes;
}

static void every_format_loads_from_memory(void **state) {
    (void)state;
    for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
        nnweld_setup *setup;
        nnweld_model *model;
        OK(nnweld_setup_new(&setup));
        size_t sizes[2];
        char *bytes[2] = {move_into(setup, models[i][0], &sizes[0])};
        if (models[i][1]) { /* Though it is on the disk. */
            expect(nnweld_load(setup, models[i][0], NULL, &model), NNWELD_FAILED, models[i][1]);
            bytes[1] = move_into(setup, models[i][1], &sizes[1]);
        }
        nnweld_context *context = open_context(setup, models[i][0], OPTIONS("shape=x0=1x8"));
        nnweld_setup_free(setup);
        assert_true(scales_right(context, -3));
        nnweld_context_free(context);
        for (int file = 0; file < 2 && bytes[file]; file++) {
            write_file(models[i][file], bytes[file] + 1, sizes[file]);
            free(bytes[file]);
        }
    }
}

static void files_may_vanish_or_be_replaced(void **state) {
    (void)state;
    nnweld_context *context = open_context(NULL, "external.onnx", NULL);
    assert_int_equal(remove("external.data"), 0);
    assert_int_equal(rename("lookup.onnx", "external.onnx"), 0);
    OK(set_batch(context, 3));
    assert_true(scales_right(context, -3));
    nnweld_context_free(context);
}

static void a_file_that_is_written_over_stops_only_new_shapes(void **state) {
    (void)state;
    size_t size;
    char *bytes = read_file("scale.onnx", &size);
    nnweld_context *context = open_context(NULL, "scale.onnx", NULL);
    OK(set_batch(context, 2));
    bytes[size / 2] ^= 1;
    const size_t lengths[] = {size, 10, 0};
    for (size_t i = 0; i < sizeof lengths / sizeof *lengths; i++) {
        write_file("scale.onnx", bytes, lengths[i]);
        expect(set_batch(context, 3), NNWELD_FAILED, "written over");
        assert_true(scales_right(context, -3));
    }
    OK(nnweld_reshape(context, NULL));
    OK(set_batch(context, 2));
    nnweld_context_free(context);
    free(bytes);
}

int test_files(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_loads_from_memory),
        cmocka_unit_test(files_may_vanish_or_be_replaced),
        cmocka_unit_test(a_file_that_is_written_over_stops_only_new_shapes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
