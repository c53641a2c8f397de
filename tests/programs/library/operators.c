/* Custom operators, and through them the cache of plans and binding without a copy. */
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier): for setenv.

#include "client.h"
#include "kernels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static int prepared;

static const char *prepare_amplify(void *counter, nnweld_node *node) {
    const nnweld_tensor *x = nnweld_node_input(node, 0),
                        *gain = nnweld_node_attribute(node, "gain");
    if (nnweld_node_input_count(node) != 1 || !x || !gain)
        return "it needs one input and a gain";
    amplify_params params = {(int32_t)(x->bytes / sizeof(float)),
                             gain->dtype == NNWELD_FLOAT32 ? *(float *)gain->data
                                                           : (float)*(double *)gain->data};
    nnweld_node_set_output(node, 0, x->dtype, x->rank, x->shape);
    nnweld_node_set_params(node, &params, sizeof params);
    ++*(int *)counter;
    return NULL;
}

static bool holds(const nnweld_tensor *tensor, int dtype, const void *bytes, size_t size) {
    return tensor && tensor->dtype == dtype && tensor->bytes == size &&
           memcmp(tensor->data, bytes, size) == 0;
}

static const char *prepare_survey(void *user, nnweld_node *node) {
    (void)user;
    const nnweld_tensor *x = nnweld_node_input(node, 0);
    if (x->data || nnweld_node_input(node, 1) || nnweld_node_output_count(node) != 2 ||
        !holds(nnweld_node_input(node, 2), NNWELD_FLOAT32, &(float){4}, 4) ||
        !holds(nnweld_node_attribute(node, "mode"), NNWELD_UINT8, "all", 3) ||
        !holds(nnweld_node_attribute(node, "axes"), NNWELD_INT64, (int64_t[]){0, -1}, 16) ||
        !holds(nnweld_node_attribute(node, "table"), NNWELD_INT16, (int16_t[]){7, 8}, 4))
        return "it is not what the file says";
    nnweld_node_set_output(node, 0, NNWELD_BOOL, x->rank, x->shape);
    nnweld_node_set_output(node, 1, NNWELD_FLOAT64, 0, NULL);
    nnweld_node_set_params(node, &(int32_t){(int32_t)(x->bytes / sizeof(float))}, sizeof(int32_t));
    return NULL;
}

static const void *last_input, *last_output;

static int watched_amplify(const void *const *inputs, void *const *outputs, const void *params) {
    last_input = inputs[0];
    last_output = outputs[0];
    return amplify(inputs, outputs, params);
}

static int add_operators(void **state) {
    nnweld_setup *setup;
    OK(nnweld_setup_new(&setup));
    OK(nnweld_setup_add_operator(setup, "test.Amplify", prepare_amplify, &prepared, watched_amplify,
                                 "amplify"));
    OK(nnweld_setup_add_operator(setup, "test.Survey", prepare_survey, NULL, survey, "survey"));
    *state = setup;
    return 0;
}

static int free_operators(void **state) {
    nnweld_setup_free(*state);
    return 0;
}

static void both_formats_run_one_on_the_callers_buffers(void **state) {
    const char *const paths[] = {"amplify.onnx", "amplify.tflite"};
    for (int i = 0; i < 2; i++) {
        nnweld_context *context = open_context(*state, paths[i], NULL);
        float x[8], y[8];
        OK(nnweld_bind_input(context, 0, x, sizeof x));
        OK(nnweld_bind_output(context, 0, y, sizeof y));
        assert_true(scales_right(context, 1) && last_input == x && last_output == y);
        x[3] = NAN;
        expect(nnweld_run(context), NNWELD_FAILED, "custom kernel failed");
        nnweld_context_free(context);
    }
}

static void check_survey(const nnweld_setup *setup, const char *option) {
    nnweld_context *context = open_context(setup, "survey.onnx", OPTIONS(option));
    memcpy(nnweld_input(context, 0)->data, (float[]){1, -2, 4}, 3 * sizeof(float));
    OK(nnweld_run(context));
    assert_true(holds(nnweld_output(context, 0), NNWELD_BOOL, "\1\0\1", 3));
    assert_true(holds(nnweld_output(context, 1), NNWELD_FLOAT64, &(double){-(3 + 3 * 20)}, 8));
    nnweld_context_free(context);
}

/* It also writes the code that tests/test_library.py builds. */
static void several_outputs_lie_among_other_operators(void **state) {
    const char *const plans[] = {"O=0", "threads=2", "optimize=memory", "backend=ref"};
    for (size_t i = 0; i < sizeof plans / sizeof *plans; i++)
        check_survey(*state, plans[i]);
    OK(nnweld_compile(*state, "survey.onnx", OPTIONS("o=out", "name=net", "main"), NULL, NULL));
    expect(nnweld_compile(*state, "survey.onnx", OPTIONS("target=acl-neon"), NULL, NULL),
           NNWELD_FAILED, "cannot call a custom operator");
}

static void the_guard_allows_the_gap_between_outputs(void **state) {
    setenv("NNWELD_GUARD", "1", 1);
    check_survey(*state, "O=0");
    unsetenv("NNWELD_GUARD");
}

static void a_device_serves_beside_them_and_takes_new_shapes(void **state) {
    check_survey(*state, "backend=opencl");
    check_survey(*state, "backend=auto");
    nnweld_context *context = open_context(NULL, "scale.onnx", OPTIONS("backend=opencl"));
    float x[24], y[24];
    OK(set_batch(context, 3));
    OK(nnweld_bind_input(context, 0, x, sizeof x));
    OK(nnweld_bind_output(context, 0, y, sizeof y));
    assert_true(scales_right(context, -3));
    nnweld_context_free(context);
}

static int plans_for(nnweld_context *context, int batch) {
    int before = prepared;
    OK(set_batch(context, batch));
    assert_true(scales_right(context, 1));
    return prepared - before;
}

static void the_least_recent_plan_goes_but_serves_its_contexts(void **state) {
    nnweld_model *model;
    nnweld_context *still, *moving;
    OK(nnweld_load(*state, "amplify.onnx", OPTIONS("plans=3", "dim=batch=1"), &model));
    OK(nnweld_context_new(model, &still));
    OK(nnweld_context_new(model, &moving));
    assert_int_equal(plans_for(still, 2), 1);
    static const int turns[][2] = {{2, 0}, {3, 1}, {4, 1}, {3, 0}, {1, 0}, {2, 1}, {3, 0}, {4, 1}};
    for (size_t i = 0; i < sizeof turns / sizeof *turns; i++)
        assert_int_equal(plans_for(moving, turns[i][0]), turns[i][1]);
    nnweld_model_free(model);
    nnweld_context_free(moving);
    assert_int_equal(plans_for(still, 2), 0);
    nnweld_context_free(still);
}

static const char *prepare_wrongly(void *rank, nnweld_node *node) {
    nnweld_node_attribute(node, "gain");
    if (rank)
        nnweld_node_set_output(node, 0, NNWELD_FLOAT32, *(int *)rank, (int64_t[]){-1});
    return NULL;
}

static void faults_of_an_operator_are_refused(void **state) {
    nnweld_model *model;
    expect(nnweld_load(NULL, "amplify.onnx", NULL, &model), NNWELD_FAILED, "not supported");
    expect(nnweld_load(*state, "no_gain.onnx", NULL, &model), NNWELD_FAILED, "and a gain");
    expect(nnweld_load(*state, "unread.onnx", NULL, &model), NNWELD_FAILED, "attribute 'bias'");
    expect(nnweld_load(*state, "unread.tflite", NULL, &model), NNWELD_FAILED, "'custom_options'");
    nnweld_setup *setup;
    OK(nnweld_setup_new(&setup));
    expect(nnweld_setup_add_operator(setup, "a", prepare_wrongly, NULL, NULL, "f(); g"),
           NNWELD_MISUSED, "identifier");
    const struct {
        int *rank;
        const char *words;
    } faults[] = {{NULL, "has no type"}, {&(int){1}, "-1"}, {&(int){0}, "has no kernel"}};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        OK(nnweld_setup_add_operator(setup, "test.Amplify", prepare_wrongly, faults[i].rank, NULL,
                                     NULL));
        expect(nnweld_load(setup, "amplify.onnx", NULL, &model), NNWELD_FAILED, faults[i].words);
    }
    expect(nnweld_compile(setup, "amplify.onnx", NULL, NULL, NULL), NNWELD_FAILED, "no symbol");
    nnweld_setup_free(setup);
}

int test_operators(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_formats_run_one_on_the_callers_buffers),
        cmocka_unit_test(several_outputs_lie_among_other_operators),
        cmocka_unit_test(the_guard_allows_the_gap_between_outputs),
        cmocka_unit_test(the_least_recent_plan_goes_but_serves_its_contexts),
        cmocka_unit_test(faults_of_an_operator_are_refused),
    };
    return cmocka_run_group_tests(tests, add_operators, free_operators);
}

int test_device(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_device_serves_beside_them_and_takes_new_shapes)};
    return cmocka_run_group_tests(tests, add_operators, free_operators);
}
