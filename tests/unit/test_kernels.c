/* Every vector kernel against the reference, over random shapes, tails and strides. */
#include "graph/ops.h"
#include "graph/print.h"
#include "runtime/context.h"
#include "support/execute.h"
#include "support/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double TOLERANCE = 2e-5;

typedef struct {
    nw_value *(*build)(nw_graph *graph);
    int count;
    int seed;
    uint64_t kernels_seen;
    uint64_t kernels_wanted;
} trials;

static float *random_floats(nw_job *job, int count) {
    float *numbers = NW_NEW_ARRAY(job, float, count);
    for (int i = 0; i < count; i++)
        numbers[i] = random_float(-1, 1);
    return numbers;
}

static nw_value *new_input(nw_graph *graph, nw_shape shape) {
    return nw_graph_add_input(graph, "x", (nw_type){NW_F32, shape});
}

static void swap_random_axes(int *perm, int rank) {
    int a = random_int(0, rank - 1);
    int b = random_int(0, rank - 1);
    for (int axis = 0; axis < rank; axis++)
        perm[axis] = axis == a ? b : axis == b ? a : axis;
}

/* An input as it is, or a slice or a transpose of one. */
static nw_value *operand(nw_graph *graph, nw_shape shape) {
    if (one_in(2))
        return new_input(graph, shape);
    nw_shape source = shape;
    if (one_in(3)) {
        int perm[NW_MAX_RANK];
        swap_random_axes(perm, shape.rank);
        for (int axis = 0; axis < shape.rank; axis++)
            source.dims[axis] = shape.dims[perm[axis]];
        return nw_transpose(graph, new_input(graph, source), perm);
    }
    int axis = one_in(2) ? shape.rank - 1 : random_int(0, shape.rank - 1);
    int count = shape.dims[axis];
    source.dims[axis] += 3;
    nw_slice_attrs slice = {axis, 1, count, 1};
    if (one_in(4))
        slice = (nw_slice_attrs){axis, count, count, -1};
    return nw_slice(graph, new_input(graph, source), slice);
}

static nw_value *parameter(nw_graph *graph, nw_shape shape) {
    if (one_in(4))
        return operand(graph, shape);
    return nw_constant(graph, (nw_type){NW_F32, shape},
                       random_floats(graph->job, nw_shape_count(&shape)));
}

/* The result as it is, transposed, or ahead of a neighbour that an overrun would spoil. */
static nw_value *placed(nw_graph *graph, nw_value *result) {
    nw_shape shape = result->type.shape;
    int perm[NW_MAX_RANK];
    swap_random_axes(perm, shape.rank);
    if (one_in(2))
        return one_in(2) ? result : nw_transpose(graph, result, perm);
    int axis = one_in(2) ? shape.rank - 1 : random_int(0, shape.rank - 1);
    shape.dims[axis] = random_int(1, 3);
    graph->cursor = graph->first;
    nw_value *neighbour = nw_unary(graph, NW_FN_NEGATE, new_input(graph, shape));
    graph->cursor = NULL;
    return nw_concat(graph, (nw_value *[]){result, neighbour}, 2, axis);
}

static int random_length(int most) { return random_int(1, one_in(2) ? nw_min(most, 9) : most); }

static nw_operation random_activation(void) {
    static const nw_operation choices[] = {
        {NW_FN_IDENTITY, 0, 0}, {NW_FN_CLAMP, 0, INFINITY},  {NW_FN_CLAMP, -0.5F, 6},
        {NW_FN_SILU, 0, 0},     {NW_FN_LEAKY_RELU, 0.1F, 0},
    };
    return choices[random_int(0, NW_COUNT_OF(choices) - 1)];
}

/* The product again, with a bias and a residual where chance has it. */
static nw_value *with_epilogue(nw_graph *graph, nw_value *product, const void *attrs) {
    nw_node *node = product->producer;
    nw_value *inputs[NW_PRODUCT_OPERANDS] = {node->inputs[NW_DATA], node->inputs[NW_WEIGHTS]};
    if (!one_in(4))
        inputs[NW_BIAS] = parameter(graph, NW_SHAPE(nw_channels(product)));
    if (one_in(3))
        inputs[NW_RESIDUAL] = nw_unary(graph, NW_FN_ABS, operand(graph, product->type.shape));
    nw_graph_remove_node(graph, node);
    return nw_graph_add_node(graph, node->op, inputs, NW_PRODUCT_OPERANDS, attrs);
}

/* Also gives the shape of an input that the window fits, but for its channels. */
static nw_window random_window(nw_shape *input, int most_taps, int most_pixels) {
    nw_window window = {0};
    int rank = one_in(4) ? 1 : 2;
    bool plain = one_in(2);
    *input = NW_SHAPE(one_in(4) ? 2 : 1);
    for (int i = 0; i < rank; i++) {
        nw_window_axis *axis = &window.axis[i];
        axis->taps = one_in(2) ? random_int(1, most_taps) : nw_min(3, most_taps);
        axis->stride = one_in(2) ? 1 : random_int(1, 3);
        axis->dilation = plain ? 1 : random_int(1, 3);
        axis->pad_begin = one_in(3) ? 0 : random_int(0, axis->taps);
        axis->pad_end = one_in(3) ? 0 : random_int(0, axis->taps);
        int reach = (axis->taps - 1) * axis->dilation + 1;
        input->dims[input->rank++] = nw_max(reach - axis->pad_begin - axis->pad_end, 1) +
                                     random_int(0, i == rank - 1 ? most_pixels : most_pixels / 4);
    }
    return window;
}

typedef struct {
    int groups, channels, filters; /* The last two are those of a group. */
    int most_taps, most_pixels;
    bool transposed;
} conv_recipe;

static nw_value *build_conv(nw_graph *graph, conv_recipe recipe) {
    nw_shape input;
    nw_conv_attrs attrs = {random_window(&input, recipe.most_taps, recipe.most_pixels),
                           recipe.groups, random_activation()};
    nw_shape filters = NW_SHAPE(recipe.groups * recipe.filters);
    for (int i = 0; i < input.rank - 1; i++) {
        nw_window_axis *axis = &attrs.window.axis[i];
        filters.dims[filters.rank++] = axis->taps;
        if (recipe.transposed) {
            axis->pad_begin = random_int(-1, (axis->taps - 1) / 2);
            axis->pad_end = random_int(-2, (axis->taps - 1) / 2);
        }
    }
    input.dims[input.rank++] = recipe.groups * recipe.channels;
    filters.dims[filters.rank++] = recipe.channels;
    nw_value *x = operand(graph, input);
    nw_value *weights = parameter(graph, filters);
    nw_value *product =
        (recipe.transposed ? nw_conv_transpose : nw_conv)(graph, x, weights, NULL, attrs);
    return with_epilogue(graph, product, &attrs);
}

static nw_value *direct_conv(nw_graph *graph) {
    int groups = one_in(3) ? random_int(2, 3) : 1;
    int channels = random_length(20);
    return build_conv(graph, (conv_recipe){groups, channels, random_length(70), 5, 12, false});
}

static nw_value *pointwise_conv(nw_graph *graph) {
    int channels = random_int(8, 40);
    return build_conv(graph, (conv_recipe){1, channels, random_length(140), 1, 20, false});
}

static nw_value *deep_conv(nw_graph *graph) {
    int channels = random_int(100, 900);
    return build_conv(graph, (conv_recipe){1, channels, random_length(100), 3, 3, false});
}

static nw_value *depthwise_conv(nw_graph *graph) {
    int groups = 1 + random_length(40);
    return build_conv(graph, (conv_recipe){groups, 1, one_in(5) ? 3 : 1, 7, 36, false});
}

static nw_value *transposed_conv(nw_graph *graph) {
    conv_recipe recipe = {one_in(3) ? 2 : 1, 0, 0, 5, 6, true};
    recipe.channels = random_length(20);
    recipe.filters = random_length(20);
    if (one_in(3))
        recipe = (conv_recipe){random_int(2, 20), 1, 1, 6, 12, true};
    return build_conv(graph, recipe);
}

static nw_value *pool(nw_graph *graph) {
    nw_shape input;
    nw_pool_attrs attrs = {.window = random_window(&input, 4, 12)};
    attrs.reduction = one_in(2) ? NW_MEAN : NW_MAXIMUM;
    attrs.counts_padding = one_in(2);
    attrs.overhang[0] = one_in(3);
    input.dims[input.rank++] = random_length(90);
    return nw_pool(graph, operand(graph, input), attrs);
}

static nw_shape random_shape(int rank, int most) {
    nw_shape shape = {rank, {0}};
    int longest = random_int(0, nw_max(rank - 1, 0));
    for (int axis = 0; axis < rank; axis++)
        shape.dims[axis] = random_length(axis == longest ? most : 5);
    return shape;
}

/* The same, with some axes of size one. */
static nw_shape broadcasting_to(nw_shape shape) {
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = one_in(3) ? 1 : shape.dims[axis];
    return shape;
}

static nw_shape matrices(nw_shape batch, int rows, int columns) {
    batch.dims[batch.rank++] = rows;
    batch.dims[batch.rank++] = columns;
    return batch;
}

static nw_value *matmul(nw_graph *graph) {
    nw_shape batch = random_shape(random_int(0, 2), 3);
    int depth = random_length(one_in(8) ? 1700 : 40);
    nw_shape a = broadcasting_to(batch);
    nw_shape b = broadcasting_to(batch);
    nw_value *x = operand(graph, matrices(a, random_length(depth > 40 ? 8 : 30), depth));
    nw_value *weights = parameter(graph, matrices(b, depth, random_length(150)));
    nw_operation activation = random_activation();
    return with_epilogue(graph, nw_matmul(graph, x, weights), &activation);
}

static nw_value *tall_matmul(nw_graph *graph) {
    nw_value *x = operand(graph, NW_SHAPE(random_int(3000, 9000), 3));
    return nw_matmul(graph, x, parameter(graph, NW_SHAPE(3, 5)));
}

static nw_value *attention(nw_graph *graph) {
    nw_shape batch = random_shape(random_int(0, 2), 3);
    int queries = random_length(40);
    int keys = random_length(50);
    int depth = random_length(20);
    nw_value *q = operand(graph, matrices(batch, queries, depth));
    nw_value *k = operand(graph, matrices(broadcasting_to(batch), depth, keys));
    nw_shape value_batch = broadcasting_to(batch);
    nw_value *v = operand(graph, matrices(value_batch, keys, random_length(40)));
    nw_value *mask =
        one_in(3) ? NULL : operand(graph, broadcasting_to(matrices(batch, queries, keys)));
    return nw_attention(graph, q, k, v, mask, 0.7F);
}

static nw_value *along_axes(nw_graph *graph) {
    nw_shape shape = random_shape(random_int(1, 4), one_in(8) ? 1200 : 70);
    nw_axes axes = {random_int(0, shape.rank - 1), 1};
    axes.count = random_int(1, shape.rank - axes.first);
    nw_value *x = nw_unary(graph, NW_FN_NEGATE, operand(graph, shape));
    for (int axis = 0; axis < shape.rank; axis++)
        if (axis < axes.first || axis >= axes.first + axes.count)
            shape.dims[axis] = 1;
    if (one_in(3))
        return nw_softmax(graph, x, (nw_softmax_attrs){axes, one_in(2)});
    if (one_in(2)) {
        nw_value *scale = one_in(3) ? NULL : parameter(graph, shape);
        nw_value *bias = one_in(3) ? NULL : parameter(graph, shape);
        return nw_norm(graph, x, scale, bias, (nw_norm_attrs){axes, 0.01F});
    }
    nw_reduction reduction = (nw_reduction)random_int(NW_SUM, NW_MINIMUM);
    /* Terms near one neither cancel in a sum nor vanish in a product. */
    x = nw_with_scalar(graph, NW_FN_ADD, nw_with_scalar(graph, NW_FN_MULTIPLY, x, 0.05), 1);
    return nw_reduce(graph, x, reduction, ((1U << axes.count) - 1) << axes.first);
}

static nw_value *resize(nw_graph *graph) {
    nw_shape shape = random_shape(4, 40);
    nw_resize_attrs attrs = {.axes = {random_int(0, 2), 1}, .cubic_coefficient = -0.75F};
    attrs.axes.count = random_int(1, 2);
    attrs.mode = one_in(2) ? NW_RESIZE_LINEAR : NW_RESIZE_CUBIC;
    attrs.coordinates = (nw_resize_coordinates)random_int(NW_HALF_PIXEL, NW_ASYMMETRIC);
    attrs.antialiases = one_in(3);
    for (int i = 0; i < attrs.axes.count; i++) {
        attrs.sizes[i] = random_length(20);
        attrs.scales[i] = (float)attrs.sizes[i] / (float)shape.dims[attrs.axes.first + i];
    }
    return nw_resize(graph, operand(graph, shape), attrs);
}

static nw_value *chain(nw_graph *graph) {
    static const nw_function functions[] = {NW_FN_ADD, NW_FN_MULTIPLY,     NW_FN_MAX,
                                            NW_FN_MIN, NW_FN_MULTIPLY_ADD, NW_FN_TANH,
                                            NW_FN_ABS, NW_FN_SUBTRACT,     NW_FN_PRELU};
    nw_shape shape = random_shape(random_int(1, 4), one_in(4) ? 2500 : 40);
    nw_value *operands[NW_MAX_INPUTS];
    int count = random_int(1, NW_MAX_INPUTS);
    operands[0] = nw_unary(graph, NW_FN_NEGATE, operand(graph, broadcasting_to(shape)));
    for (int i = 1; i < count; i++)
        operands[i] = parameter(graph, broadcasting_to(shape));
    nw_expression expression = {.count = random_int(1, NW_MAX_INSTRUCTIONS)};
    for (int i = 0; i < expression.count; i++) {
        nw_instruction *code = &expression.code[i];
        code->operation.function = functions[random_int(0, NW_COUNT_OF(functions) - 1)];
        for (int j = 0; j < nw_functions[code->operation.function].arity; j++)
            code->operands[j] = i > 0 && one_in(2) ? NW_MAX_INPUTS + random_int(0, i - 1)
                                                   : random_int(0, count - 1);
    }
    return nw_chain(graph, &expression, operands, count);
}

static const float *run_in_arena(nw_job *job, const nw_program *program, const float **inputs) {
    nw_context *context = nw_context_new(job, program);
    for (int i = 0; i < program->inputs.count; i++)
        memcpy(nw_context_input(context, i), inputs[i], program->inputs.items[i].view.buffer->size);
    int failed_step = 0;
    assert_int_equal(nw_context_run(context, &failed_step), NW_DONE);
    return nw_context_output(context, 0).data;
}

static int first_mismatch(const float *got, const float *want, int count) {
    double largest = 1;
    for (int i = 0; i < count; i++)
        if (isfinite(want[i]))
            largest = fmax(largest, fabsf(want[i]));
    for (int i = 0; i < count; i++)
        if (got[i] != want[i] && !(fabsf(got[i] - want[i]) <= TOLERANCE * largest))
            return i;
    return -1;
}

static void run_trial(nw_job *job, void *argument) {
    trials *t = argument;
    nw_graph *graph = nw_graph_new(job);
    nw_value *output = placed(graph, t->build(graph));
    nw_graph_add_output(graph, "y", output);
    const float **inputs = NW_NEW_ARRAY(job, const float *, graph->inputs.count);
    for (int i = 0; i < graph->inputs.count; i++)
        inputs[i] = random_floats(job, nw_shape_count(&graph->inputs.items[i].value->type.shape));

    const nw_target *target = next_runnable_target(NULL);
    const float *want = execute(job, program_for(graph, target, NW_BACKEND_REF), inputs, true);
    for (; target; target = next_runnable_target(target)) {
        const nw_program *program = program_for(graph, target, NW_BACKEND_CPU);
        NW_FOR_EACH (step, program->steps)
            t->kernels_seen |= UINT64_C(1) << step->kernel;
        const float *got = execute(job, program, inputs, true);
        int at = first_mismatch(got, want, nw_shape_count(&output->type.shape));
        if (at >= 0) {
            nw_text text = nw_text_new(job);
            nw_graph_print(&text, graph);
            nw_fail(job, "seed %d on %s: element %d is %g, not %g\n%s", t->seed, target->name, at,
                    got[at], want[at], text.chars);
        }
        /* Neither the split of the work nor the sharing of memory may change a bit. */
        assert_memory_equal(run_in_arena(job, program, inputs), got, nw_type_bytes(&output->type));
    }
}

/* NNWELD_TRIALS_PERCENT scales the count: down under an emulator, up for a hunt. */
static void run_trials(void **state) {
    trials *t = *state;
    const char *percent = getenv("NNWELD_TRIALS_PERCENT");
    long count = t->count * (percent ? strtol(percent, NULL, 10) : 100) / 100;
    for (t->seed = 0; t->seed < count; t->seed++) {
        seed_random((uint64_t)t->seed);
        expect_success(run_trial, t);
    }
    assert_int_equal(t->kernels_seen & t->kernels_wanted, t->kernels_wanted);
}

#define KERNEL(id) (UINT64_C(1) << NW_KERNEL_##id)
#define TRIALS(build, count, kernels)                                                              \
    {                                                                                              \
#build, run_trials, NULL, NULL, &(trials) { build, count, .kernels_wanted = (kernels) }    \
    }

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIALS(direct_conv, 300, KERNEL(GEMM_F32) | KERNEL(CONV_NARROW_F32) | KERNEL(PACK)),
        TRIALS(pointwise_conv, 100, KERNEL(GEMM_F32)),
        TRIALS(deep_conv, 20, KERNEL(GEMM_F32)),
        TRIALS(depthwise_conv, 300, KERNEL(DEPTHWISE_F32)),
        TRIALS(transposed_conv, 200, KERNEL(GEMM_F32) | KERNEL(DEPTHWISE_F32)),
        TRIALS(pool, 200, KERNEL(POOL_F32)),
        TRIALS(matmul, 300, KERNEL(GEMM_F32)),
        TRIALS(tall_matmul, 10, KERNEL(GEMM_F32)),
        TRIALS(attention, 100, KERNEL(ATTENTION_F32)),
        TRIALS(along_axes, 400, KERNEL(REDUCE_F32) | KERNEL(SOFTMAX_F32) | KERNEL(NORM_F32)),
        TRIALS(resize, 100, KERNEL(RESIZE_F32)),
        TRIALS(chain, 400, KERNEL(CHAIN_F32)),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
