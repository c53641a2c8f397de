#include "operations.h"

#include "trials.h"

#include <math.h>

static nw_value *operand(nw_graph *graph, nw_shape shape) {
    return random_operand(graph, NW_F32, shape);
}

static nw_value *parameter(nw_graph *graph, nw_shape shape) {
    if (one_in(4))
        return operand(graph, shape);
    return random_constant(graph, NW_F32, shape);
}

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

nw_value *random_direct_conv(nw_graph *graph) {
    int groups = one_in(3) ? random_int(2, 3) : 1;
    int channels = random_length(20);
    return build_conv(graph, (conv_recipe){groups, channels, random_length(70), 5, 12, false});
}

nw_value *random_pointwise_conv(nw_graph *graph) {
    int channels = random_int(8, 40);
    return build_conv(graph, (conv_recipe){1, channels, random_length(140), 1, 20, false});
}

nw_value *random_deep_conv(nw_graph *graph) {
    int channels = random_int(100, 900);
    return build_conv(graph, (conv_recipe){1, channels, random_length(100), 3, 3, false});
}

/* Large enough for Winograd's tiles, of every size, to pay. */
nw_value *random_tiled_conv(nw_graph *graph) {
    static const int taps[][2] = {{3, 3}, {3, 3}, {3, 3}, {5, 5}, {1, 3}, {7, 1}, {1, 5}, {4, 3}};
    const int *chosen = taps[random_int(0, NW_COUNT_OF(taps) - 1)];
    nw_conv_attrs attrs = {.groups = 1, .activation = random_activation()};
    nw_shape input = NW_SHAPE(one_in(4) ? 2 : 1, 0, 0, random_int(20, 90));
    for (int i = 0; i < 2; i++) {
        attrs.window.axis[i] = (nw_window_axis){chosen[i], 1, 1, 0, 0};
        attrs.window.axis[i].pad_begin = random_int(0, chosen[i]);
        attrs.window.axis[i].pad_end = random_int(0, chosen[i] / 2);
        input.dims[1 + i] = chosen[i] + random_int(2, one_in(8) ? 30 : 9);
    }
    nw_value *x = operand(graph, input);
    nw_shape filters = NW_SHAPE(random_int(20, 90), chosen[0], chosen[1], input.dims[3]);
    return with_epilogue(
        graph, nw_conv(graph, x, random_constant(graph, NW_F32, filters), NULL, attrs), &attrs);
}

nw_value *random_depthwise_conv(nw_graph *graph) {
    int groups = 1 + random_length(40);
    return build_conv(graph, (conv_recipe){groups, 1, one_in(5) ? 3 : 1, 7, 36, false});
}

nw_value *random_transposed_conv(nw_graph *graph) {
    conv_recipe recipe = {one_in(3) ? 2 : 1, 0, 0, 5, 6, true};
    recipe.channels = random_length(20);
    recipe.filters = random_length(20);
    if (one_in(3))
        recipe = (conv_recipe){random_int(2, 20), 1, 1, 6, 12, true};
    return build_conv(graph, recipe);
}

nw_value *random_pool(nw_graph *graph) {
    nw_shape input;
    nw_pool_attrs attrs = {.window = random_window(&input, 4, 12)};
    attrs.reduction = one_in(2) ? NW_MEAN : NW_MAXIMUM;
    attrs.counts_padding = one_in(2);
    attrs.overhang[0] = one_in(3);
    input.dims[input.rank++] = random_length(90);
    return nw_pool(graph, operand(graph, input), attrs);
}

static nw_shape matrices(nw_shape batch, int rows, int columns) {
    batch.dims[batch.rank++] = rows;
    batch.dims[batch.rank++] = columns;
    return batch;
}

nw_value *random_matmul(nw_graph *graph) {
    nw_shape batch = random_shape(random_int(0, 2), 3);
    int depth = random_length(one_in(8) ? 1700 : 40);
    nw_shape a = broadcasting_to(batch);
    nw_shape b = broadcasting_to(batch);
    nw_value *x = operand(graph, matrices(a, random_length(depth > 40 ? 8 : 30), depth));
    nw_value *weights = parameter(graph, matrices(b, depth, random_length(150)));
    nw_operation activation = random_activation();
    return with_epilogue(graph, nw_matmul(graph, x, weights), &activation);
}

nw_value *random_tall_matmul(nw_graph *graph) {
    nw_value *x = operand(graph, NW_SHAPE(random_int(3000, 9000), 3));
    return nw_matmul(graph, x, parameter(graph, NW_SHAPE(3, 5)));
}

nw_value *random_attention(nw_graph *graph) {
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
    return nw_attention(graph, q, k, v, mask, (nw_attention_attrs){.scale = 0.7F});
}

nw_value *random_along_axes(nw_graph *graph) {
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

nw_value *random_resize(nw_graph *graph) {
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

nw_value *random_chain(nw_graph *graph) {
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
