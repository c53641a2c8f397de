#include "lower/lean_product.h"

#include "lower/filters.h"
#include "lower/image.h"

#include <string.h>

/* The windows that a block gathers, unless the two that share their weights are larger. */
enum { GATHERED_BYTES = 320 };

static nw_view bytes_view(nw_lowering *lowering, const void *bytes, int count) {
    return nw_constant_view(lowering, (nw_tensor){{NW_I8, NW_SHAPE(count)}, bytes});
}

static nw_view packed_terms(nw_lowering *lowering, const nw_filter_bank *bank, int data_zero_point,
                            bool has_zero_points) {
    ptrdiff_t count = (ptrdiff_t)bank->groups * bank->columns;
    int size = nw_narrow(lowering->job, (int64_t)count * (NW_LEAN_ZERO_POINTS + has_zero_points));
    int8_t *terms = NW_NEW_ARRAY(lowering->job, int8_t, size);
    for (int i = 0; i < count; i++) {
        nw_filter filter = nw_filter_at(bank, i);
        uint32_t bias = nw_folded_bias(bank, i, data_zero_point);
        memcpy(terms + NW_LEAN_BIASES * count + 4 * i, &bias, 4);
        memcpy(terms + NW_LEAN_FRACTIONS * count + 4 * i, &filter.multiplier.fraction, 4);
        terms[NW_LEAN_SHIFTS * count + i] = (int8_t)filter.multiplier.shift;
        if (has_zero_points)
            terms[NW_LEAN_ZERO_POINTS * count + i] = (int8_t)filter.zero_point;
    }
    return bytes_view(lowering, terms, size);
}

/* Some filters take turns, with a run of weights each. */
static void interleave(const nw_filter_bank *bank, nw_range filters, int run, int8_t *to) {
    for (int first = 0; first < bank->depth; first += run)
        for (int filter = filters.begin; filter < filters.end; filter++)
            for (int k = first; k < nw_min(first + run, bank->depth); k++)
                *to++ = (int8_t)nw_weight_at(bank, filter, k);
}

static nw_view packed_panels(nw_lowering *lowering, const nw_filter_bank *bank, int group_bytes) {
    int run = nw_isas[lowering->program->target->isas[0]].lean_run;
    run = run > 0 ? run : bank->depth;
    int overread = (run - bank->depth % run) % run;
    int size = nw_narrow(lowering->job, (int64_t)bank->groups * group_bytes + overread);
    int8_t *weights = NW_NEW_ARRAY(lowering->job, int8_t, size);
    for (int group = 0; group < bank->groups; group++) {
        for (int column = 0, count; column < bank->columns; column += count) {
            int filter = group * bank->columns + column;
            count = bank->columns - column >= NW_LEAN_PANEL ? NW_LEAN_PANEL : 1;
            interleave(bank, (nw_range){filter, filter + count}, run,
                       weights + group * group_bytes + column * bank->depth);
        }
    }
    return bytes_view(lowering, weights, size);
}

/* Whether each output reads one input, and the first one the first. */
static bool reads_one_pixel(const nw_slide *slide) {
    return slide->taps == 1 && slide->pad == 0 &&
           nw_tap_position(slide, slide->out - 1, 0) < slide->in;
}

static int pixels_in_block(const nw_byte_windows *windows, int columns) {
    return nw_min(nw_max(NW_LEAN_SUMS / columns, 1), windows->x.out);
}

static void add_row_step(nw_lowering *lowering, const nw_node *node, nw_launch launch,
                         const nw_byte_windows *windows, const nw_operands *operands) {
    launch.work =
        nw_shape_count(&node->output->type.shape) / nw_channels(node->output) / windows->x.out;
    nw_step *step = nw_add_step(lowering, &launch, operands);
    if (node->op == &nw_op_integer_conv)
        step->rows = windows->y;
}

static void lower_conv(nw_lowering *lowering, const nw_node *node, nw_operands operands) {
    nw_filter_bank bank = nw_filter_bank_of(node, nw_max(node->attrs.integer_product.groups, 1));
    nw_conv_lean_params params = {
        .windows = nw_product_windows(node, &operands),
        .groups = bank.groups,
        .channels = nw_channels(node->inputs[NW_DATA]) / bank.groups,
        .columns = bank.columns,
        .depth = bank.depth,
        /* So that panels start on a word. */
        .group_bytes = nw_narrow(lowering->job, ((int64_t)bank.columns * bank.depth + 3) / 4 * 4),
        .has_zero_points = nw_has_weight_zero_points(&bank),
        .finish = nw_product_finish(node)};
    nw_byte_windows *windows = &params.windows;
    params.gathers =
        !windows->flip || !reads_one_pixel(&windows->y) || !reads_one_pixel(&windows->x);
    params.block_columns = nw_min(bank.columns, NW_LEAN_SUMS / nw_min(windows->x.out, 2));
    params.block_pixels = pixels_in_block(windows, params.block_columns);
    if (params.gathers)
        params.block_pixels =
            nw_min(params.block_pixels, nw_max(GATHERED_BYTES / bank.depth & ~1, 2));

    int zero_point = node->attrs.integer_product.zero_point + windows->flip - 128;
    operands.inputs[1] = packed_panels(lowering, &bank, params.group_bytes);
    operands.inputs[2] = packed_terms(lowering, &bank, zero_point, params.has_zero_points);
    nw_launch launch = nw_launch_new(lowering->job, NW_KERNEL_CONV_LEAN, &params, 0);
    launch.scratch_bytes = params.gathers ? (size_t)params.block_pixels * (size_t)bank.depth : 0;
    add_row_step(lowering, node, launch, windows, &operands);
}

static void lower_depthwise(nw_lowering *lowering, const nw_node *node, nw_operands operands) {
    nw_filter_bank bank = nw_filter_bank_of(node, 1);
    nw_view *data = &operands.inputs[NW_DATA];
    *data = nw_repeat_channels(lowering, nw_as_image(data), bank.columns);
    nw_depthwise_lean_params params = {.windows = nw_product_windows(node, &operands),
                                       .channels = bank.columns,
                                       .finish = nw_product_finish(node)};
    params.block_pixels = pixels_in_block(&params.windows, bank.columns);
    params.has_zero_points = nw_has_weight_zero_points(&bank) || data->dtype == NW_U8;

    int8_t *weights = NW_NEW_ARRAY(lowering->job, int8_t, bank.depth * bank.columns);
    interleave(&bank, (nw_range){0, bank.columns}, 1, weights);
    operands.inputs[1] = bytes_view(lowering, weights, bank.depth * bank.columns);
    operands.inputs[2] = packed_terms(lowering, &bank, 0, params.has_zero_points);
    add_row_step(lowering, node, nw_launch_new(lowering->job, NW_KERNEL_DEPTHWISE_LEAN, &params, 0),
                 &params.windows, &operands);
}

/* With several filters to a channel, the depthwise kernel needs a larger copy of the data. */
void nw_lower_lean_product(nw_lowering *lowering, const nw_node *node, nw_operands operands) {
    bool repeats = nw_channels(node->output) != nw_channels(node->inputs[NW_DATA]);
    if (nw_is_depthwise(node) && !(repeats && lowering->options->saves_memory))
        lower_depthwise(lowering, node, operands);
    else
        lower_conv(lowering, node, operands);
}
