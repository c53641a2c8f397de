/* What the library allocates, and what it does when it cannot. The linker sends its calls here. */
#include "client.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static atomic_long calls, live_bytes, failing_call = -1;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker asks for these names.
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size),
    __real_free(void *block);
void *__wrap_malloc(size_t size), *__wrap_calloc(size_t count, size_t size),
    __wrap_free(void *block);

static void *counted(void *block) {
    live_bytes += (long)malloc_usable_size(block);
    return block;
}

void *__wrap_malloc(size_t size) {
    return calls++ == failing_call ? NULL : counted(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    return calls++ == failing_call ? NULL : counted(__real_calloc(count, size));
}

void __wrap_free(void *block) {
    live_bytes -= (long)malloc_usable_size(block);
    __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier)

enum { MEGABYTE = 1 << 20, WIDE_WEIGHTS = 1024 * 1024 * sizeof(float) };

/* A sanitizer holds on to what is freed, and has a leak check of its own. */
static long resident_bytes(void) {
#ifdef NW_SANITIZED
    return 0;
#else
    char line[200], *rest;
    FILE *file = fopen("/proc/self/statm", "r");
    assert_true(file && fgets(line, sizeof line, file));
    fclose(file);
    assert_true(strtol(line, &rest, 10) > 0);
    return strtol(rest, NULL, 10) * sysconf(_SC_PAGESIZE);
#endif
}

static void runs_allocate_nothing(void **state) {
    (void)state;
    nnweld_context *context = open_context(NULL, "scale.onnx", NULL);
    nnweld_context *threaded = open_context(NULL, "wide.onnx", OPTIONS("threads=2"));
    float rooms[2][8];
    long before = calls;
    assert_true(before > 0 && scales_right(threaded, -9));
    for (int run = 0; run < 100000; run++) {
        OK(nnweld_bind_output(context, 0, rooms[run % 2], sizeof *rooms));
        nnweld_reset(context);
        assert_true(scales_right(context, (float)(run - 4)));
    }
    assert_int_equal(calls, before);
    nnweld_context_free(threaded);
    nnweld_context_free(context);
}

static void loads_with_changing_shapes_leak_nothing(void **state) {
    (void)state;
    long live = live_bytes, resident = 0;
    for (int load = 0; load < 1000; load++) {
        nnweld_context *context = open_context(NULL, "scale.onnx", OPTIONS("plans=2"));
        for (int batch = 2; batch < 4; batch++)
            OK(set_batch(context, batch + load % 50));
        assert_true(scales_right(context, -3));
        nnweld_context_free(context);
        resident = load == 100 ? resident_bytes() : resident;
    }
    assert_int_equal(live_bytes, live);
    assert_true(resident_bytes() < resident + MEGABYTE);
}

static void plans_hold_one_copy_of_the_weights(void **state) {
    (void)state;
    long live = live_bytes, resident = resident_bytes();
    nnweld_context_free(open_context(NULL, "wide.onnx", NULL)); /* The heap learns to keep more. */
    nnweld_context *context = open_context(NULL, "wide.onnx", NULL);
    assert_true(resident_bytes() - resident < WIDE_WEIGHTS * 3 / 2);
    long loaded = live_bytes;
    for (int batch = 2; batch < 6; batch++) {
        OK(set_batch(context, batch));
        assert_true(scales_right(context, -9));
    }
    assert_true(live_bytes - loaded < WIDE_WEIGHTS / 2);
    nnweld_context_free(context);
    assert_int_equal(live_bytes, live);
}

static nnweld_status use_everything(void) {
    nnweld_setup *setup = NULL;
    nnweld_model *model = NULL;
    nnweld_context *context = NULL;
    bool failed = nnweld_setup_new(&setup) || nnweld_setup_add_file(setup, "unread", "", 1) ||
                  nnweld_load(setup, "scale.onnx", OPTIONS("threads=2"), &model) ||
                  nnweld_context_new(model, &context) || set_batch(context, 3) ||
                  nnweld_inspect(setup, "scale.onnx", NULL, NULL, NULL);
    assert_true(!context || scales_right(context, -3));
    nnweld_setup_free(setup);
    nnweld_model_free(model);
    nnweld_context_free(context);
    return failed ? NNWELD_FAILED : NNWELD_OK;
}

static void any_allocation_may_fail(void **state) {
    (void)state;
    expect(nnweld_run(NULL), NNWELD_MISUSED, "context"); /* This thread's message now has room. */
    long live = live_bytes, before = calls;
    OK(use_everything());
    for (long count = calls - before, call = 0; call < count; call++) {
        failing_call = calls + call;
        expect(use_everything(), NNWELD_FAILED, "out of memory");
        assert_int_equal(live_bytes, live);
    }
}

int test_memory(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_hold_one_copy_of_the_weights),
        cmocka_unit_test(runs_allocate_nothing),
        cmocka_unit_test(loads_with_changing_shapes_leak_nothing),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
