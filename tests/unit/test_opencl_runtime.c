/* What the OpenCL back end owns and shares, and how it fails. */
#include "backend/backends.h"
#include "backend/opencl/device/api.h"
#include "driver/placement/measure.h"
#include "graph/ops.h"
#include "support/device.h"
#include "support/execute.h"
#include "support/unit.h"

#include <pthread.h>
#include <string.h>

enum { ROWS = 3, COLUMNS = 20, THREADS = 3 };

static nw_cl_functions real;
static int held, made;   /* Objects of the driver. */
static int failing = -1; /* The count of objects made at which an allocation is refused. */

/* Each calls the driver, and counts. */
#define MAKER(type, name, parameters, ...)                                                         \
    static type counted_##name parameters {                                                        \
        type object = real.name(__VA_ARGS__);                                                      \
        made++;                                                                                    \
        held += object != NULL;                                                                    \
        return object;                                                                             \
    }
#define COUNTER(name, type, change)                                                                \
    static cl_int counted_##name(type object) {                                                    \
        held += (change);                                                                          \
        return real.name(object);                                                                  \
    }

MAKER(cl_context, CreateContext,
      (const cl_context_properties *a, cl_uint b, const cl_device_id *c,
       void (*d)(const char *, const void *, size_t, void *), void *e, cl_int *error),
      a, b, c, d, e, error)
MAKER(cl_command_queue, CreateCommandQueue,
      (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int *error), a, b, c, error)
MAKER(cl_mem, CreateBuffer, (cl_context a, cl_mem_flags b, size_t size, void *d, cl_int *error), a,
      b, made == failing ? SIZE_MAX : size, d, error)
MAKER(cl_program, CreateProgramWithSource,
      (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *error), a, b, c, d, error)
MAKER(cl_program, CreateProgramWithBinary,
      (cl_context a, cl_uint b, const cl_device_id *c, const size_t *d, const unsigned char **e,
       cl_int *f, cl_int *error),
      a, b, c, d, e, f, error)
MAKER(cl_kernel, CreateKernel, (cl_program a, const char *b, cl_int *error), a, b, error)
COUNTER(RetainProgram, cl_program, 1)
COUNTER(ReleaseProgram, cl_program, -1)
COUNTER(ReleaseContext, cl_context, -1)
COUNTER(ReleaseCommandQueue, cl_command_queue, -1)
COUNTER(ReleaseMemObject, cl_mem, -1)
COUNTER(ReleaseKernel, cl_kernel, -1)

static void count_objects(void) {
    require_device();
    if (!real.Finish)
        real = nw_cl;
#define COUNT(name) nw_cl.name = counted_##name
    COUNT(CreateContext), COUNT(CreateCommandQueue), COUNT(CreateBuffer), COUNT(CreateKernel);
    COUNT(CreateProgramWithSource), COUNT(CreateProgramWithBinary), COUNT(RetainProgram);
    COUNT(ReleaseProgram), COUNT(ReleaseContext), COUNT(ReleaseCommandQueue);
    COUNT(ReleaseMemObject), COUNT(ReleaseKernel);
    held = made = 0;
}

/* It picks a row of a table, which is all that row's number. */
static nw_graph *picking_graph(nw_job *job) {
    nw_graph *graph = nw_graph_new(job);
    float *table = NW_NEW_ARRAY(job, float, (size_t)ROWS *COLUMNS);
    for (int row = 0, i = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            table[i++] = (float)row;
    nw_value *rows = nw_constant(graph, (nw_type){NW_F32, NW_SHAPE(ROWS, COLUMNS)}, table);
    nw_value *index = nw_graph_add_input(graph, "i", (nw_type){NW_I32, NW_SHAPE(1, 1)});
    nw_graph_add_output(graph, "y", nw_gather_along(graph, rows, index, 0));
    return graph;
}

static const nw_executable *picker(nw_job *job) {
    return nw_executable_new(job, device_program(picking_graph(job), NULL), NULL);
}

/* The row, or the status negated. */
static int pick(nw_context *context, int32_t index) {
    int step = 0;
    memcpy(nw_context_input(context, 0), &index, sizeof index);
    int status = nw_context_run(context, &step);
    return status ? -status : (int)((const float *)nw_context_output(context, 0).data)[COLUMNS - 1];
}

static void load_and_run(nw_job *job, void *unused) {
    (void)unused;
    nw_context *context = nw_context_new(job, picker(job));
    int before = made;
    assert_int_equal(pick(context, 2), 2);
    assert_int_equal(pick(context, ROWS), -NW_INDEX_OUT_OF_RANGE);
    assert_int_equal(pick(context, -ROWS - 1), -NW_INDEX_OUT_OF_RANGE);
    assert_int_equal(pick(context, -2), 1);
    assert_int_equal(made, before);
}

static void a_run_makes_nothing_and_a_job_leaves_nothing(void **state) {
    (void)state;
    count_objects();
    expect_success(load_and_run, NULL);
    assert_true(made > 0);
    assert_int_equal(held, 0);
}

static void a_refused_allocation_is_an_error_and_leaves_nothing(void **state) {
    (void)state;
    count_objects();
    failing = 2; /* After the context and the program. */
    expect_failure(load_and_run, NULL, "cannot allocate 240 bytes: CL_INVALID_BUFFER_SIZE");
    failing = -1;
    assert_int_equal(held, 0);
}

/* The driver refuses a range of no axes. */
static cl_int enqueue_wrongly(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t *offset, const size_t *range, const size_t *group,
                              cl_uint count, const cl_event *awaited, cl_event *event) {
    (void)rank;
    return real.EnqueueNDRangeKernel(queue, kernel, 0, offset, range, group, count, awaited, event);
}

static void measure(nw_job *job, void *unused) {
    (void)unused;
    nw_measure(picking_graph(job),
               &(nw_build_options){.lower = {nw_target_named("native"), &nw_backend_opencl, 1,
                                             .fallback = &nw_backend_cpu}});
}

static void a_device_that_fails_is_not_taken_for_a_quick_one(void **state) {
    (void)state;
    count_objects();
    expect_success(measure, NULL);
    nw_cl.EnqueueNDRangeKernel = enqueue_wrongly;
    expect_failure(measure, NULL, "the OpenCL device failed");
    nw_cl.EnqueueNDRangeKernel = real.EnqueueNDRangeKernel;
}

typedef struct {
    nw_context *context;
    int index, right;
} runner;

static void *pick_often(void *argument) {
    runner *r = argument;
    for (int i = 0; i < 200; i++)
        r->right += pick(r->context, (r->index + i) % ROWS) == (r->index + i) % ROWS;
    return NULL;
}

static void run_on_threads(nw_job *job, void *unused) {
    (void)unused;
    const nw_executable *executable = picker(job);
    runner runners[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        runners[i] = (runner){nw_context_new(job, executable), i, 0};
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, pick_often, &runners[i]), 0);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(runners[i].right, 200);
}

static void contexts_of_one_executable_run_at_once(void **state) {
    (void)state;
    require_device();
    expect_success(run_on_threads, NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_makes_nothing_and_a_job_leaves_nothing),
        cmocka_unit_test(a_refused_allocation_is_an_error_and_leaves_nothing),
        cmocka_unit_test(a_device_that_fails_is_not_taken_for_a_quick_one),
        cmocka_unit_test(contexts_of_one_executable_run_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
