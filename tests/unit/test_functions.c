/* The vector functions against the reference, over the whole range of float. */
#include "graph/ops.h"
#include "support/execute.h"
#include "support/unit.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { SPREAD = 20011, DENSE = 8000 };

static const float SPECIAL[] = {0,        -0.0F,   INFINITY, -INFINITY, NAN,    FLT_MAX,
                                -FLT_MAX, FLT_MIN, 1e-45F,   88.72F,    88.73F, -87.3F,
                                -103.9F,  -104.1F, 1,        -1};

typedef struct {
    nw_operation operation;
    double relative, absolute; /* The error allowed is the sum of the two. */
} bound;

static nw_value *input_of(nw_graph *graph, int count) {
    return nw_graph_add_input(graph, "x", (nw_type){NW_F32, NW_SHAPE(count)});
}

static void compare(nw_graph *graph, const void *const *inputs, int count, const bound *allowed) {
    const nw_target *target = next_runnable_target(NULL);
    const float *want =
        execute(graph->job, program_for(graph, target, &nw_backend_ref), inputs, false);
    for (; target; target = next_runnable_target(target)) {
        const nw_program *program = program_for(graph, target, &nw_backend_cpu);
        assert_int_equal(program->steps.items[0].kernel, NW_KERNEL_CHAIN_F32);
        const float *got = execute(graph->job, program, inputs, false);
        for (int i = 0; i < count; i++) {
            double error = fabs((double)got[i] - want[i]);
            bool close = isfinite(want[i]) &&
                         error <= allowed->relative * fabsf(want[i]) + allowed->absolute;
            if (!close && got[i] != want[i] && !(isnan(got[i]) && isnan(want[i])))
                nw_fail(graph->job, "%s(%.9g) is %.9g on %s, not %.9g",
                        nw_functions[allowed->operation.function].name,
                        ((const float *)inputs[0])[i], got[i], target->name, want[i]);
        }
    }
}

static void unary_functions_hold_for_every_magnitude(nw_job *job, void *unused) {
    (void)unused;
    static const bound bounds[] = {
        {{NW_FN_EXP, 0, 0}, 2e-7, 2e-45},     {{NW_FN_TANH, 0, 0}, 4e-7, 2e-45},
        {{NW_FN_ERF, 0, 0}, 5e-7, 2e-45},     {{NW_FN_SIGMOID, 0, 0}, 4e-7, 1e-38},
        {{NW_FN_SILU, 0, 0}, 4e-7, 1e-36},    {{NW_FN_SOFTPLUS, 0, 0}, 5e-7, 2e-38},
        {{NW_FN_GELU, 0, 0}, 4e-7, 1e-7},     {{NW_FN_GELU_TANH, 0, 0}, 4e-7, 1e-7},
        {{NW_FN_ELU, 1.5F, 0}, 4e-7, 2e-45},  {{NW_FN_HARD_SWISH, 0, 0}, 2e-7, 2e-7},
        {{NW_FN_LEAKY_RELU, 0.25F, 0}, 0, 0}, {{NW_FN_HARD_SIGMOID, 0.2F, 0.5F}, 0, 1e-7},
        {{NW_FN_CLAMP, 0, INFINITY}, 0, 0},   {{NW_FN_CLAMP, 3, -2}, 0, 0},
        {{NW_FN_SQRT, 0, 0}, 0, 0},           {{NW_FN_ABS, 0, 0}, 0, 0},
        {{NW_FN_NEGATE, 0, 0}, 0, 0},
    };
    int count = SPREAD + DENSE + NW_COUNT_OF(SPECIAL);
    float *numbers = NW_NEW_ARRAY(job, float, count);
    for (uint32_t i = 0; i < SPREAD; i++) {
        uint32_t bits = i * (UINT32_MAX / SPREAD);
        memcpy(&numbers[i], &bits, sizeof bits);
    }
    for (int i = 0; i < DENSE; i++)
        numbers[SPREAD + i] = i % 4 ? random_float(-6, 6) : random_float(-110, 110);
    memcpy(numbers + SPREAD + DENSE, SPECIAL, sizeof SPECIAL);

    for (const bound *each = bounds; each < bounds + NW_COUNT_OF(bounds); each++) {
        nw_graph *graph = nw_graph_new(job);
        nw_value *x = input_of(graph, count);
        nw_graph_add_output(graph, "y", nw_map(graph, each->operation, &x));
        compare(graph, (const void *[]){numbers}, count, each);
    }
}

static void binary_functions_are_exact_on_special_numbers(nw_job *job, void *unused) {
    (void)unused;
    static const nw_function functions[] = {NW_FN_ADD, NW_FN_SUBTRACT, NW_FN_MULTIPLY, NW_FN_DIVIDE,
                                            NW_FN_MAX, NW_FN_MIN,      NW_FN_PRELU};
    enum { SIDE = NW_COUNT_OF(SPECIAL), COUNT = SIDE * SIDE };
    float left[COUNT];
    float right[COUNT];
    for (int i = 0; i < COUNT; i++) {
        left[i] = SPECIAL[i / SIDE];
        right[i] = SPECIAL[i % SIDE];
    }
    for (int i = 0; i < NW_COUNT_OF(functions); i++) {
        nw_graph *graph = nw_graph_new(job);
        nw_value *a = input_of(graph, COUNT);
        nw_graph_add_output(graph, "y", nw_binary(graph, functions[i], a, input_of(graph, COUNT)));
        compare(graph, (const void *[]){left, right}, COUNT,
                &(bound){.operation = {.function = functions[i]}});
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        JOB_TEST(unary_functions_hold_for_every_magnitude),
        JOB_TEST(binary_functions_are_exact_on_special_numbers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
