/* test_opencl [full|tiny [PATTERN]]
 *
 * Every OpenCL kernel against the reference, and networks spread at random over the back ends.
 * `tiny` takes only a few small graphs of each kind, for a simulated device. */
#include "backend/opencl/launch.h"
#include "graph/control.h"
#include "support/device.h"
#include "support/execute.h"
#include "support/networks.h"
#include "support/operations.h"
#include "support/trials.h"

#include <math.h>
#include <string.h>

enum { TINY_WORK = 1500, TINY_COUNT = 8 };

typedef struct {
    nw_value *(*build)(nw_graph *graph);
    int count;
    unsigned kernels_wanted, kernels_seen;
    int seed, done;
} device_trials;

#define ON(kernel) (1U << NW_CL_##kernel)
#define DEVICE_TRIALS(build, count, kernels)                                                       \
    {                                                                                              \
#build, run_device_trials, NULL, NULL, &(device_trials) {                                  \
            build, count, .kernels_wanted = (kernels)                                              \
        }                                                                                          \
    }

static bool tiny;

/* It keeps the device's programs built from trial to trial. */
static nw_job lasting;

static nw_value *random_pad(nw_graph *graph) {
    nw_shape shape = random_shape(random_int(1, 4), 40);
    nw_pad_attrs attrs = {.mode = (nw_pad_mode)random_int(NW_PAD_CONSTANT, NW_PAD_WRAP)};
    for (int axis = 0; axis < shape.rank; axis++) {
        attrs.begin[axis] = one_in(2) ? 0 : random_int(0, 7);
        attrs.end[axis] = random_int(axis == 0, 4);
    }
    nw_value *x = random_operand(graph, NW_F32, shape);
    return nw_pad(graph, x, nw_scalar(graph, NW_F32, 3), attrs);
}

static nw_value *random_gather(nw_graph *graph) {
    nw_shape shape = random_shape(random_int(1, 4), 40);
    int axis = random_int(0, shape.rank - 1);
    nw_type type = {NW_I64, broadcasting_to(shape)};
    type.shape.dims[axis] = random_length(20);
    int64_t *indices = nw_allocate(graph->job, 1, nw_type_bytes(&type));
    for (int i = 0; i < nw_shape_count(&type.shape); i++)
        indices[i] = random_int(-shape.dims[axis], shape.dims[axis] - 1);
    nw_value *picks =
        nw_cast(graph, nw_constant(graph, type, indices), one_in(2) ? NW_I32 : NW_I64);
    return nw_gather_along(graph, random_operand(graph, NW_F32, shape), picks, axis);
}

static nw_value *random_nearest(nw_graph *graph) {
    nw_shape shape = random_shape(3, 40);
    int size = shape.dims[1] + random_length(9);
    nw_resize_attrs attrs = {
        {1, 1}, {size}, {(float)size / (float)shape.dims[1]}, .mode = NW_RESIZE_NEAREST};
    return nw_resize(graph, random_operand(graph, NW_F32, shape), attrs);
}

/* Each function of reals in turn. A comparison feeds a select or a cast. */
static nw_value *random_map(nw_graph *graph) {
    static int function;
    do
        function = (function + 1) % NW_FN_SELECT;
    while (!(nw_functions[function].kinds & 1 << NW_REAL));
    nw_shape shape = random_shape(random_int(1, 3), 60);
    nw_value *x[3] = {random_operand(graph, NW_F32, shape)};
    x[0] = nw_with_scalar(graph, NW_FN_MULTIPLY, x[0], one_in(2) ? 1 : 4);
    for (int i = 1; i < 3; i++)
        x[i] = random_operand(graph, NW_F32, broadcasting_to(shape));
    nw_value *y = nw_map(graph, (nw_operation){(nw_function)function, 0.2F, 0.6F}, x);
    if (y->type.dtype != NW_BOOL)
        return y;
    return one_in(2) ? nw_cast(graph, y, NW_F32) : nw_select(graph, y, x[1], x[2]);
}

/* With rows that are wholly masked. */
static nw_value *masked_attention(nw_graph *graph) {
    nw_value *x = random_operand(graph, NW_F32, NW_SHAPE(2, 2));
    static const float mask[] = {0, -INFINITY, -INFINITY, -INFINITY};
    return nw_attention(graph, x, x, x, nw_constant(graph, x->type, mask),
                        (nw_attention_attrs){1, one_in(2)});
}

/* A NaN or an infinity in the first input, which is data and not weights. */
static void spoil(const nw_graph *graph, const void **inputs) {
    static const float specials[] = {NAN, INFINITY, -INFINITY};
    int count = nw_shape_count(&graph->inputs.items[0].value->type.shape);
    ((float *)inputs[0])[random_int(0, count - 1)] = specials[random_int(0, 2)];
}

/* Each buffer then has an allocation of its own, where a simulator sees any overrun. */
static void spread_out(const nw_program *program) {
    NW_FOR_EACH (buffer, program->buffers)
        if ((*buffer)->space == NW_DEVICE)
            (*buffer)->offset = (size_t)(*buffer)->id << 40;
}

static bool is_tiny(const nw_program *program) {
    return nw_program_macs(program) / 16 + (int64_t)program->device_arena_bytes / 4 < TINY_WORK;
}

static void run_device_trial(nw_job *job, void *argument) {
    device_trials *t = argument;
    nw_graph *graph = trial_graph(job, t->build);
    const nw_program *program = device_program(graph, NULL);
    if (tiny && !is_tiny(program))
        return;
    unsigned kernels = 0;
    NW_FOR_EACH (step, program->steps) {
        assert_ptr_equal(step->backend, &nw_backend_opencl);
        if (step->kernel == NW_KERNEL_FOREIGN)
            kernels |= 1U << ((const nw_cl_launch *)step->params)->kernel;
    }
    if (kernels & ~t->kernels_seen) {
        lasting.escape = job->escape;
        nw_executable_new(&lasting, program, NULL);
    }
    t->kernels_seen |= kernels;
    const void **inputs = random_inputs(graph);
    if (one_in(3))
        spoil(graph, inputs);
    if (t->done++ % 4 != 0)
        spread_out(program);
    const void *want =
        execute(job, program_for(graph, program->target, &nw_backend_ref), inputs, false);
    expect_close(graph, run_in_arena(job, program, inputs), want, true,
                 nw_format(job, "seed %d", t->seed));
}

static void run_device_trials(void **state) {
    device_trials *t = *state;
    require_device();
    int count = scaled_count(tiny ? TINY_COUNT : t->count);
    for (; t->done < count || (t->kernels_wanted & ~t->kernels_seen); t->seed++) {
        assert_in_range(t->seed, 0, 1000 * count);
        seed_random((uint64_t)t->seed);
        expect_success(run_device_trial, t);
    }
}

static nw_value *first_element(nw_graph *graph, nw_value *x) {
    nw_value *line = nw_reshape(graph, x, NW_SHAPE(nw_shape_count(&x->type.shape)));
    return nw_slice(graph, line, (nw_slice_attrs){0, 0, 1, 1});
}

/* Square matrices, through views, concats, branches and loops. */
static nw_value *grown(nw_graph *graph, nw_value *x, nw_value *y, int depth) {
    switch (random_int(0, depth > 0 ? 7 : 3)) {
    case 0: return nw_transpose(graph, x, (int[]){1, 0});
    case 1: return nw_unary(graph, NW_FN_TANH, nw_matmul(graph, x, y));
    case 2: return nw_binary(graph, NW_FN_SUBTRACT, y, x);
    case 3: {
        int axis = random_int(0, 1);
        nw_value *halves[] = {nw_slice(graph, x, (nw_slice_attrs){axis, 2, 2, 1}),
                              nw_slice(graph, y, (nw_slice_attrs){axis, 1, 2, -1})};
        return nw_concat(graph, halves, 2, axis);
    }
    case 4: {
        nw_begin_if(graph, nw_with_scalar(graph, NW_FN_LESS, first_element(graph, x), 0.01));
        nw_value *result = grown(graph, x, y, depth - 1);
        nw_begin_else(graph, &result, 1);
        result = grown(graph, y, x, depth - 1);
        nw_end_region(graph, &result, 1);
        return result;
    }
    case 5: {
        nw_value *carried[] = {nw_scalar(graph, NW_BOOL, 1), nw_scalar(graph, NW_F32, 0), x};
        nw_begin_while(graph, carried, 3);
        carried[2] = grown(graph, carried[2], y, depth - 1);
        carried[1] = nw_with_scalar(graph, NW_FN_ADD, carried[1], 1);
        carried[0] = nw_with_scalar(graph, NW_FN_LESS, carried[1], 3);
        nw_end_region(graph, carried, 3);
        return carried[2];
    }
    default: return grown(graph, grown(graph, x, y, depth - 1), one_in(2) ? x : y, depth - 1);
    }
}

static nw_graph *random_nest(nw_job *job) {
    nw_graph *graph = nw_graph_new(job);
    nw_type square = {NW_F32, NW_SHAPE(4, 4)};
    nw_value *x = nw_graph_add_input(graph, "x", square);
    nw_tensor initial = nw_constant_tensor(random_constant(graph, NW_F32, square.shape));
    nw_value *state = nw_graph_add_state(graph, "state", initial);
    nw_value *y = grown(graph, x, state, 3);
    nw_graph_add_output(graph, "y", grown(graph, y, state, 1));
    nw_graph_set_next_state(graph, state, grown(graph, y, x, 1));
    return graph;
}

static void run_placement(nw_job *job, void *argument) {
    static const nw_backend *const choices[] = {&nw_backend_opencl, &nw_backend_opencl,
                                                &nw_backend_cpu, &nw_backend_ref};
    int seed = *(int *)argument;
    nw_graph *graph = seed % 4 == 0 ? random_network(job) : random_nest(job);
    const nw_backend **wishes = NW_NEW_ARRAY(job, const nw_backend *, graph->value_count);
    for (int id = 0; id < graph->value_count; id++)
        wishes[id] = choices[random_int(0, NW_COUNT_OF(choices) - 1)];
    const nw_program *program = device_program(graph, wishes);
    nw_context *contexts[] = {
        context_for(job, program),
        context_for(job, program_for(graph, program->target, &nw_backend_ref))};
    for (int run = 0; run < 2; run++) {
        const void *input = random_input(graph);
        for (int i = 0, step = 0; i < 2; i++) {
            memcpy(nw_context_input(contexts[i], 0), input,
                   program->inputs.items[0].view.buffer->size);
            assert_int_equal(nw_context_run(contexts[i], &step), NW_DONE);
        }
        expect_close(graph, nw_context_output(contexts[0], 0).data,
                     nw_context_output(contexts[1], 0).data, false,
                     nw_format(job, "seed %d, run %d", seed, run));
    }
}

static void random_placements(void **state) {
    (void)state;
    require_device();
    for (int seed = 1; seed < (tiny ? 4 : scaled_count(400)); seed++) {
        seed_random((uint64_t)seed);
        expect_success(run_placement, &seed);
    }
}

int main(int count, char **words) {
    tiny = count > 1 && strcmp(words[1], "tiny") == 0;
    if (count > 2)
        cmocka_set_test_filter(words[2]);
    const struct CMUnitTest tests[] = {
        DEVICE_TRIALS(random_direct_conv, 200, ON(PRODUCT) | ON(PACK)),
        DEVICE_TRIALS(random_pointwise_conv, 50, ON(PRODUCT)),
        DEVICE_TRIALS(random_depthwise_conv, 200, ON(DEPTHWISE)),
        DEVICE_TRIALS(random_transposed_conv, 200, ON(PRODUCT) | ON(DEPTHWISE)),
        DEVICE_TRIALS(random_pool, 200, ON(POOL)),
        DEVICE_TRIALS(random_matmul, 200, ON(PRODUCT) | ON(PACK)),
        DEVICE_TRIALS(random_attention, 100, ON(PRODUCT) | ON(SOFTMAX)),
        DEVICE_TRIALS(masked_attention, 10, ON(SOFTMAX)),
        DEVICE_TRIALS(random_along_axes, 400, ON(REDUCE) | ON(SOFTMAX) | ON(NORM)),
        DEVICE_TRIALS(random_resize, 100, ON(RESIZE)),
        DEVICE_TRIALS(random_nearest, 20, ON(RESIZE)),
        DEVICE_TRIALS(random_pad, 100, ON(PAD)),
        DEVICE_TRIALS(random_gather, 100, ON(GATHER)),
        DEVICE_TRIALS(random_chain, 200, ON(CHAIN)),
        DEVICE_TRIALS(random_map, 600, ON(CHAIN) | ON(MAP)),
        cmocka_unit_test(random_placements),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    nw_job_release(&lasting);
    return failures;
}
