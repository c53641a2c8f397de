/* Every 8-bit kernel against the reference, to the bit. */
#include "graph/integer.h"
#include "lower/lower.h"
#include "plan/check.h"
#include "plan/fit.h"
#include "support/execute.h"
#include "support/trials.h"

static nw_dtype random_byte_type(void) { return one_in(3) ? NW_U8 : NW_I8; }

static int random_byte(nw_dtype dtype) {
    nw_range limits = nw_integer_limits(dtype);
    if (one_in(3))
        return one_in(4) ? limits.end : limits.begin;
    return random_int(limits.begin, limits.end);
}

static int32_t random_word(void) {
    return (int32_t)((uint32_t)random_int(0, 0xFFFF) << 16 | (uint32_t)random_int(0, 0xFFFF));
}

static nw_requantization random_output(void) {
    nw_dtype dtype = random_byte_type();
    nw_range limits = nw_integer_limits(dtype);
    nw_requantization to = {dtype, one_in(4) ? NW_ROUND_AS_FLOAT : NW_ROUND_TWICE,
                            random_byte(dtype), limits.begin, limits.end};
    if (one_in(2))
        to.low = one_in(3) ? random_byte(dtype) : to.zero_point;
    if (one_in(4))
        to.high = random_int(to.low, limits.end);
    return to;
}

/* Fractions of few bits make ties. */
static nw_multiplier random_multiplier(nw_rounding rounding, int shift) {
    int spare_bits = one_in(3) ? random_int(26, 30) : rounding == NW_ROUND_AS_FLOAT ? 7 : 0;
    int fraction = one_in(8) ? INT32_MAX : (1 << 30) + random_int(0, (1 << 30) - 1);
    if (rounding == NW_ROUND_TWICE && one_in(30))
        return (nw_multiplier){0, 0};
    return (nw_multiplier){fraction >> spare_bits << spare_bits, nw_min(nw_max(shift, -31), 30)};
}

static nw_integer_product_attrs random_product(nw_dtype data_dtype) {
    nw_integer_product_attrs attrs = {.zero_point = random_byte(data_dtype),
                                      .output = random_output()};
    if (one_in(5))
        attrs.output = (nw_requantization){NW_I32, NW_UNSCALED, 0, INT32_MIN, INT32_MAX};
    return attrs;
}

/* The multipliers bring most sums of this depth into the output's range. */
static void add_filters(nw_graph *graph, nw_integer_operands *operands, int count,
                        nw_rounding rounding) {
    nw_dtype dtype = operands->weights->type.dtype;
    int depth = nw_shape_count(&operands->weights->type.shape) / count;
    bool symmetric = dtype == NW_I8 && !one_in(4);
    nw_filter *filters = NW_NEW_ARRAY(graph->job, nw_filter, count);
    int32_t *bias = NW_NEW_ARRAY(graph->job, int32_t, count);
    for (int i = 0; i < count; i++) {
        int shift = random_int(-8, -5) - nw_bit_length((uint64_t)depth) / 2;
        filters[i] =
            (nw_filter){random_multiplier(rounding, shift), symmetric ? 0 : random_byte(dtype)};
        bias[i] = random_int(-20000, 20000);
    }
    operands->filters = filters;
    if (!one_in(4))
        operands->bias = nw_constant(graph, (nw_type){NW_I32, NW_SHAPE(count)}, bias);
}

static nw_value *build_conv(nw_graph *graph, int groups, int channels, int filters, int most_taps,
                            int most_pixels) {
    nw_dtype dtype = random_byte_type();
    nw_shape input;
    nw_integer_product_attrs attrs = random_product(dtype);
    attrs.window = random_window(&input, most_taps, most_pixels);
    attrs.groups = groups;
    nw_shape weights = NW_SHAPE(groups * filters);
    for (int i = 0; i < input.rank - 1; i++)
        weights.dims[weights.rank++] = attrs.window.axis[i].taps;
    input.dims[input.rank++] = groups * channels;
    weights.dims[weights.rank++] = channels;
    nw_integer_operands operands = {0};
    operands.data = random_operand(graph, dtype, input);
    operands.weights = random_constant(graph, random_byte_type(), weights);
    add_filters(graph, &operands, groups * filters, attrs.output.rounding);
    return nw_integer_conv(graph, operands, attrs);
}

static nw_value *direct_conv(nw_graph *graph) {
    int groups = one_in(3) ? random_int(2, 3) : 1;
    int channels = random_length(20);
    return build_conv(graph, groups, channels, random_length(70), 5, 12);
}

static nw_value *pointwise_conv(nw_graph *graph) {
    int groups = one_in(4) ? 2 : 1;
    int channels = 1 + random_length(130);
    return build_conv(graph, groups, channels, random_length(80), 1, 20);
}

static nw_value *depthwise_conv(nw_graph *graph) {
    int groups = 1 + random_length(40);
    return build_conv(graph, groups, 1, one_in(5) ? 3 : 1, 7, one_in(6) ? 70 : 24);
}

static nw_value *matmul(nw_graph *graph) {
    nw_dtype dtype = random_byte_type();
    int depth = random_length(one_in(8) ? 1700 : 70);
    int columns = random_length(150);
    nw_shape shape = random_shape(random_int(1, 2), depth > 70 ? 8 : 40);
    shape.dims[shape.rank++] = depth;
    nw_integer_product_attrs attrs = random_product(dtype);
    nw_integer_operands operands = {0};
    operands.data = random_operand(graph, dtype, shape);
    operands.weights = random_constant(graph, random_byte_type(), NW_SHAPE(depth, columns));
    add_filters(graph, &operands, columns, attrs.output.rounding);
    return nw_integer_matmul(graph, operands, attrs);
}

/* A sum at either end of int32, or beside a tie whose result is in range. */
static int32_t hard_sum(nw_multiplier by) {
    if (one_in(4) || by.fraction == 0)
        return one_in(2) ? random_word() : one_in(2) ? INT32_MIN : INT32_MAX;
    double tie =
        (random_int(-130, 130) + 0.5) * (double)(INT64_C(1) << (31 - by.shift)) / by.fraction;
    return tie > INT32_MIN && tie < INT32_MAX ? (int32_t)tie : random_word();
}

/* Weights of one or zero move each bias a little either way, under multipliers of every size. */
static nw_value *requantization(nw_graph *graph) {
    enum { COLUMNS = 100, ROWS = 9 };
    nw_integer_product_attrs attrs = {.output = random_output()};
    bool small = one_in(2);
    nw_filter *filters = NW_NEW_ARRAY(graph->job, nw_filter, COLUMNS);
    int32_t *bias = NW_NEW_ARRAY(graph->job, int32_t, COLUMNS);
    int8_t *weights = NW_NEW_ARRAY(graph->job, int8_t, COLUMNS);
    for (int i = 0; i < COLUMNS; i++) {
        nw_multiplier *by = &filters[i].multiplier;
        *by = random_multiplier(attrs.output.rounding, random_int(-31, small ? -1 : 30));
        if (!small && attrs.output.rounding == NW_ROUND_TWICE && one_in(8))
            by->fraction = -by->fraction;
        bias[i] = hard_sum(*by);
        weights[i] = (int8_t)!one_in(4);
    }
    int8_t *steps = NW_NEW_ARRAY(graph->job, int8_t, 256);
    for (int i = 0; i < 256; i++)
        steps[i] = (int8_t)(i % 5 - 2);
    nw_value *data = nw_lookup(graph, random_operand(graph, NW_U8, NW_SHAPE(ROWS, 1)),
                               nw_constant(graph, (nw_type){NW_I8, NW_SHAPE(256)}, steps));
    nw_integer_operands operands = {
        data, nw_constant(graph, (nw_type){NW_I8, NW_SHAPE(1, COLUMNS)}, weights),
        nw_constant(graph, (nw_type){NW_I32, NW_SHAPE(COLUMNS)}, bias), filters};
    return nw_integer_matmul(graph, operands, attrs);
}

static nw_value *pool(nw_graph *graph) {
    nw_shape input;
    bool large = one_in(10);
    nw_pool_attrs attrs = {.window = random_window(&input, large ? 45 : 4, large ? 2 : 12)};
    attrs.reduction = one_in(2) ? NW_MEAN : NW_MAXIMUM;
    attrs.counts_padding = one_in(2);
    attrs.overhang[0] = one_in(3);
    input.dims[input.rank++] = random_length(large ? 3 : 50);
    return nw_pool(graph, random_operand(graph, random_byte_type(), input), attrs);
}

static nw_value *sum(nw_graph *graph) {
    nw_dtype dtype = random_byte_type();
    nw_shape shape = random_shape(3, 70);
    nw_integer_product_attrs product = random_product(dtype);
    nw_integer_sum_attrs attrs = {
        {random_int(0, 1), 1}, product.zero_point, .output = product.output};
    attrs.multiplier = random_multiplier(attrs.output.rounding, random_int(-5, 0));
    return nw_integer_sum(graph, random_operand(graph, dtype, shape), attrs);
}

static nw_value *binary(nw_graph *graph) {
    static const nw_function functions[] = {NW_FN_ADD, NW_FN_SUBTRACT, NW_FN_MULTIPLY};
    nw_dtype dtype = random_byte_type();
    nw_shape shape = random_shape(random_int(1, 4), one_in(4) ? 900 : 40);
    nw_integer_binary_attrs attrs = {functions[random_int(0, 2)], {.headroom = one_in(2) ? 20 : 7}};
    nw_integer_arithmetic *arithmetic = &attrs.arithmetic;
    arithmetic->output = random_output();
    int shift = attrs.function == NW_FN_MULTIPLY ? -8 : -arithmetic->headroom;
    arithmetic->multiplier =
        random_multiplier(arithmetic->output.rounding, shift + random_int(0, 2));
    nw_value *operands[2];
    for (int i = 0; i < 2; i++) {
        arithmetic->zero_points[i] = random_byte(dtype);
        arithmetic->operand_multipliers[i] =
            one_in(3) ? (nw_multiplier){1 << 30, 0}
                      : random_multiplier(NW_ROUND_TWICE, random_int(-4, 0));
        operands[i] = random_operand(graph, dtype, one_in(2) ? shape : broadcasting_to(shape));
    }
    return nw_integer_binary(graph, operands[0], operands[1], attrs);
}

static nw_value *lookup(nw_graph *graph) {
    nw_shape shape = random_shape(random_int(1, 3), 600);
    nw_value *x = random_operand(graph, random_byte_type(), shape);
    return nw_lookup(graph, x, random_constant(graph, random_byte_type(), NW_SHAPE(256)));
}

/* It keeps the size of the image, but for a stride. */
static nw_value *random_layer(nw_graph *graph, nw_value *x, int stride) {
    nw_window window = {0};
    for (int i = 0; i < 2; i++) {
        int taps = random_int(1, 3), dilation = random_int(1, 2), reach = (taps - 1) * dilation;
        int before = random_int(0, reach);
        window.axis[i] = (nw_window_axis){taps, stride, dilation, before, reach - before};
    }
    int channels = nw_channels(x);
    if (one_in(4))
        return nw_pool(graph, x,
                       (nw_pool_attrs){window, .reduction = one_in(2) ? NW_MEAN : NW_MAXIMUM});
    if (stride == 1 && one_in(5))
        return nw_lookup(graph, x, random_constant(graph, NW_I8, NW_SHAPE(256)));
    nw_integer_product_attrs attrs = {.window = window,
                                      .groups = one_in(2) ? channels : 1,
                                      .zero_point = random_byte(NW_I8),
                                      .output = {NW_I8, NW_ROUND_TWICE, 0, INT8_MIN, INT8_MAX}};
    nw_shape shape =
        NW_SHAPE(channels, window.axis[0].taps, window.axis[1].taps, channels / attrs.groups);
    nw_integer_operands operands = {x, .weights = random_constant(graph, NW_I8, shape)};
    add_filters(graph, &operands, channels, NW_ROUND_TWICE);
    return nw_integer_conv(graph, operands, attrs);
}

static void run_lean_network(nw_job *job, void *counts) {
    const nw_integer_binary_attrs mean = {
        NW_FN_ADD,
        {.headroom = 1,
         .operand_multipliers = {{1 << 30, 0}, {1 << 30, 0}},
         .multiplier = {1 << 30, 0},
         .output = {NW_I8, NW_ROUND_TWICE, 0, INT8_MIN, INT8_MAX}}};
    nw_graph *graph = nw_graph_new(job);
    nw_shape shape = random_shape(4, 12);
    shape.dims[1] = random_int(1, 40);
    nw_value *x = nw_graph_add_input(graph, "x", (nw_type){NW_I8, shape});
    for (int layers = random_int(2, 6); layers > 0; layers--)
        x = one_in(3) ? nw_integer_binary(graph, x, random_layer(graph, x, 1), mean)
                      : random_layer(graph, x, 1 + one_in(4));
    nw_graph_add_output(graph, "y", x);
    const void *input = random_constant(graph, NW_I8, shape)->data;
    nw_lower_options options = {next_runnable_target(NULL), &nw_backend_cpu, random_int(1, 2),
                                .saves_memory = true};
    const void *want =
        execute(job, program_for(graph, options.target, &nw_backend_ref), &input, false);
    nw_program *lean = nw_fit(job, nw_lower(graph, &options), 0);
    nw_check_plan(job, lean);
    assert_memory_equal(run_in_arena(job, lean, &input), want, nw_type_bytes(&x->type));
    NW_FOR_EACH (step, lean->steps) {
        ((int *)counts)[0] += step->output.buffer->kind == NW_BUFFER_WINDOW;
        ((int *)counts)[1] += step->group.consumed != NULL;
    }
}

static void streams_and_overlaps_change_no_bit(void **unused) {
    (void)unused;
    int counts[2] = {0};
    for (int seed = 0; seed < 200; seed++) {
        seed_random((uint64_t)seed);
        expect_success(run_lean_network, counts);
    }
    assert_true(counts[0] > 50 && counts[1] > 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TRIALS(direct_conv, 300, KERNEL(GEMM_I8) | KERNEL(CONV_LEAN)),
        TRIALS(pointwise_conv, 100, KERNEL(GEMM_I8) | KERNEL(CONV_LEAN)),
        TRIALS(depthwise_conv, 300, KERNEL(DEPTHWISE_I8) | KERNEL(DEPTHWISE_LEAN)),
        TRIALS(matmul, 200, KERNEL(GEMM_I8) | KERNEL(CONV_LEAN)),
        TRIALS(requantization, 400, KERNEL(GEMM_I8) | KERNEL(CONV_LEAN)),
        TRIALS(pool, 200, KERNEL(POOL_I8) | KERNEL(POOL_LEAN)),
        TRIALS(sum, 200, KERNEL(SUM_I8) | KERNEL(SUM_LEAN)),
        TRIALS(binary, 400, KERNEL(BINARY_I8) | KERNEL(BINARY_LEAN)),
        TRIALS(lookup, 100, KERNEL(LOOKUP_I8) | KERNEL(LOOKUP_LEAN)),
        cmocka_unit_test(streams_and_overlaps_change_no_bit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
