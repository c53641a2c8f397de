/* Options, tensors, shapes and bindings. */
#include "client.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

static void bad_usage_is_told_from_failed_work(void **state) {
    (void)state;
    static const struct {
        const char *option, *words;
    } wrong[] = {{"fast", "no option 'fast'"},      {"--threads=2", "leave out the dashes"},
                 {"threads", "needs a value"},      {"no-winograd=1", "takes no value"},
                 {"threads=0", "from 1 to 64"},     {"plans=0", "1 or more"},
                 {"main", "not an option of this"}, {"", "no option ''"},
                 {"thraeds=2", "mean 'threads'?"},  {"backend=reff", "mean 'ref'?"}};
    nnweld_model *model;
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        expect(nnweld_load(NULL, "scale.onnx", OPTIONS(wrong[i].option), &model), NNWELD_MISUSED,
               wrong[i].words);
    expect(nnweld_load(NULL, NULL, NULL, &model), NNWELD_MISUSED, "NULL for 'path'");
    expect(nnweld_inspect(NULL, "scale.onnx", OPTIONS("help"), NULL, NULL), NNWELD_MISUSED, "help");
    expect(nnweld_load(NULL, "absent.onnx", NULL, &model), NNWELD_FAILED, "cannot read");
    assert_null(model);
}

static void tensors_are_described(void **state) {
    (void)state;
    nnweld_context *context = open_context(NULL, "quantized.tflite", OPTIONS("O=0"));
    const nnweld_tensor *x = nnweld_input(context, 0);
    assert_string_equal(x->name, "pixels");
    assert_int_equal(x->dtype, NNWELD_INT8);
    assert_int_equal(x->rank, 2);
    assert_memory_equal(x->shape, ((int64_t[]){2, 3}), 2 * sizeof(int64_t));
    assert_true(x->bytes == 6 && x->capacity == 6 && x->scale == 0.5F && x->zero_point == -3);
    assert_true(nnweld_input_count(context) == 1 && nnweld_output_count(context) == 1);
    assert_true(!nnweld_input(context, 1) && !nnweld_input(context, -1) &&
                !nnweld_output(context, 1));
    nnweld_context_free(context);
}

static void an_output_takes_its_size_from_the_data(void **state) {
    (void)state;
    nnweld_context *context = open_context(NULL, "nonzero.onnx", NULL);
    int64_t found[4];
    const float x[] = {0, 5, 0, 7};
    OK(nnweld_bind_input(context, 0, x, sizeof x));
    OK(nnweld_bind_output(context, 0, found, sizeof found));
    OK(nnweld_run(context));
    const nnweld_tensor *y = nnweld_output(context, 0);
    assert_true(y->shape[1] == 2 && y->bytes == 2 * sizeof *found && y->capacity == sizeof found);
    assert_true(found[0] == 1 && found[1] == 3);
    nnweld_context_free(context);
}

static void a_failed_run_names_its_node_and_the_next_one_works(void **state) {
    (void)state;
    nnweld_context *context = open_context(NULL, "lookup.onnx", NULL);
    int64_t *index = nnweld_input(context, 0)->data;
    *index = 3;
    expect(nnweld_run(context), NNWELD_FAILED, "lookup.onnx: step 0, which computes 'embedding'");
    *index = 2;
    OK(nnweld_run(context));
    nnweld_context_free(context);
}

static void shapes_change_and_a_refusal_changes_nothing(void **state) {
    (void)state;
    nnweld_context *context = open_context(NULL, "scale.onnx", OPTIONS("dim=batch=2"));
    OK(nnweld_reshape(context, OPTIONS("shape=x0=5x8")));
    const nnweld_tensor *y = nnweld_output(context, 0);
    assert_int_equal(y->shape[0], 5);
    expect(nnweld_reshape(context, OPTIONS("shape=x0=5x9")), NNWELD_FAILED, "only open dimensions");
    expect(nnweld_reshape(context, OPTIONS("threads=2")), NNWELD_MISUSED, "not an option");
    OK(nnweld_reshape(context, OPTIONS("shape=x0=5x8")));
    assert_ptr_equal(nnweld_output(context, 0), y);
    assert_true(scales_right(context, -7));
    nnweld_context_free(context);
}

static void bound_buffers_serve_every_plan_and_alignment(void **state) {
    (void)state;
    enum { BYTES = 8 * sizeof(float) };
    const char *const plans[] = {"optimize=speed", "optimize=memory", "backend=ref", "O=0"};
    for (size_t i = 0; i < 2 * sizeof plans / sizeof *plans; i++) {
        nnweld_context *context = open_context(NULL, "scale.onnx", OPTIONS(plans[i / 2]));
        float room[2][9], before[8];
        char *x = (char *)room[0] + i % 2, *y = (char *)room[1] + i % 2;
        OK(nnweld_bind_input(context, 0, x, BYTES));
        OK(nnweld_bind_output(context, 0, y, BYTES));
        for (int start = -3; start < 0; start++) {
            fill_ramp(x, BYTES, (float)start);
            memcpy(before, x, BYTES);
            OK(nnweld_run(context));
            assert_true(is_scaled_ramp(y, BYTES, (float)start));
            assert_memory_equal(x, before, BYTES);
        }
        OK(nnweld_bind_input(context, 0, NULL, 0));
        OK(nnweld_bind_output(context, 0, NULL, 0));
        assert_true(scales_right(context, 4) && is_scaled_ramp(y, BYTES, -1));
        nnweld_context_free(context);
    }
}

/* Its outputs are one value twice, that inside a concat, and the input. */
static void outputs_that_share_memory_can_each_be_bound(void **state) {
    (void)state;
    for (unsigned bound = 0; bound < 1 << 4; bound++) {
        nnweld_context *context = open_context(NULL, "sharing.onnx", NULL);
        float room[4][4];
        memcpy(nnweld_input(context, 0)->data, (float[]){-1, 2}, 2 * sizeof(float));
        for (int i = 0; i < 4; i++)
            OK(nnweld_bind_output(context, i, bound >> i & 1 ? room[i] : NULL, sizeof room[i]));
        OK(nnweld_run(context));
        static const float wanted[4][4] = {{0, 2}, {0, 2}, {0, 2, 1, -2}, {-1, 2}};
        for (int i = 0; i < 4; i++)
            assert_memory_equal(nnweld_output(context, i)->data, wanted[i],
                                nnweld_output(context, i)->bytes);
        nnweld_context_free(context);
    }
}

static void wrong_buffers_are_refused(void **state) {
    (void)state;
    nnweld_context *context = open_context(NULL, "scale.onnx", NULL);
    float room[16] = {0};
    expect(nnweld_bind_input(context, 0, room, 31), NNWELD_MISUSED, "needs 32 bytes");
    expect(nnweld_bind_output(context, 1, room, 32), NNWELD_MISUSED, "no output 1");
    OK(nnweld_bind_input(context, 0, room, 32));
    OK(nnweld_bind_output(context, 0, room + 7, 32));
    for (int turn = 0; turn < 2; turn++)
        expect(nnweld_run(context), NNWELD_MISUSED, "overlaps");
    OK(nnweld_bind_output(context, 0, room + 8, 32));
    OK(nnweld_run(context));
    nnweld_context_free(context);
}

/* Each way to leave the input and two outputs unbound, or to bind them in one array. */
static void any_two_buffers_that_overlap_are_found(void **state) {
    (void)state;
    enum { PORTS = 3, PLACES = 7, UNBOUND = PLACES - 1 };
    static const int lengths[PORTS] = {2, 2, 4};
    nnweld_context *context = open_context(NULL, "sharing.onnx", NULL);
    float room[PLACES + 4] = {0};
    for (int way = 0; way < PLACES * PLACES * PLACES; way++) {
        int at[PORTS] = {way % PLACES, way / PLACES % PLACES, way / PLACES / PLACES};
        float *data[PORTS];
        bool clash = false;
        for (int i = 0; i < PORTS; i++) {
            data[i] = at[i] == UNBOUND ? NULL : room + at[i];
            for (int j = 0; j < i; j++)
                clash |=
                    data[i] && data[j] && at[i] < at[j] + lengths[j] && at[j] < at[i] + lengths[i];
        }
        OK(nnweld_bind_input(context, 0, data[0], lengths[0] * sizeof(float)));
        OK(nnweld_bind_output(context, 1, data[1], lengths[1] * sizeof(float)));
        OK(nnweld_bind_output(context, 2, data[2], lengths[2] * sizeof(float)));
        assert_int_equal(nnweld_run(context), clash ? NNWELD_MISUSED : NNWELD_OK);
    }
    nnweld_context_free(context);
}

static void keep_notice(void *kept, const char *notice) { snprintf(kept, 200, "%s", notice); }

static int keep_report(void *kept, const char *text, size_t size) {
    keep_notice(kept, text);
    return size != strlen(text);
}

static int refuse_report(void *user, const char *text, size_t size) {
    (void)user, (void)text, (void)size;
    return 1;
}

static void notices_and_reports_reach_their_callbacks(void **state) {
    (void)state;
    char notice[200] = "", report[200] = "";
    nnweld_setup *setup;
    OK(nnweld_setup_new(&setup));
    nnweld_setup_listen(setup, keep_notice, notice);
    OK(nnweld_inspect(setup, "scale.onnx", OPTIONS("json"), keep_report, report));
    assert_non_null(strstr(notice, "is taken as 1"));
    assert_non_null(strstr(report, "\"inputs\""));
    expect(nnweld_compile(setup, "scale.onnx", OPTIONS("o=withdrawn"), refuse_report, NULL),
           NNWELD_FAILED, "writer");
    assert_null(fopen("withdrawn/scale.h", "r"));
    nnweld_setup_free(setup);
}

static void check_outline(void *count, const nnweld_outline *outline) {
    ++*(int *)count;
    assert_string_equal(outline->path, "external.onnx");
    assert_true(outline->input_count == 1 && outline->output_count == 1 && !outline->is_settled);
    const nnweld_port *x = outline->inputs[0];
    assert_true(x->dtype == NNWELD_FLOAT32 && x->rank == 2);
    assert_true(x->shape[0] == -1 && x->shape[1] == 8 && !x->axis_names[1]);
    assert_string_equal(x->axis_names[0], "batch");
    assert_int_equal(outline->file_count, 2);
    assert_string_equal(outline->files[1]->name, "external.data");
    assert_int_equal(outline->files[1]->size, 64 * sizeof(float));
}

static void an_outline_has_open_sizes_and_every_file(void **state) {
    (void)state;
    int count = 0;
    OK(nnweld_read_outline(NULL, "external.onnx", NULL, check_outline, &count));
    expect(nnweld_read_outline(NULL, "amplify.onnx", NULL, check_outline, &count), NNWELD_FAILED,
           "Amplify");
    assert_int_equal(count, 1);
}

int test_calls(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_usage_is_told_from_failed_work),
        cmocka_unit_test(tensors_are_described),
        cmocka_unit_test(an_output_takes_its_size_from_the_data),
        cmocka_unit_test(a_failed_run_names_its_node_and_the_next_one_works),
        cmocka_unit_test(shapes_change_and_a_refusal_changes_nothing),
        cmocka_unit_test(bound_buffers_serve_every_plan_and_alignment),
        cmocka_unit_test(outputs_that_share_memory_can_each_be_bound),
        cmocka_unit_test(wrong_buffers_are_refused),
        cmocka_unit_test(any_two_buffers_that_overlap_are_found),
        cmocka_unit_test(notices_and_reports_reach_their_callbacks),
        cmocka_unit_test(an_outline_has_open_sizes_and_every_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
