/* The method for integer_conv and integer_matmul of 8-bit data by constant 8-bit weights. */
#include "lower/bytes.h"
#include "lower/image.h"
#include "lower/product.h"

enum {
    /* What a block may stage, so that it stays in the first-level cache with its sums. */
    STAGED_BYTES = 20 * 1024,
    DEPTHWISE_VECTORS = 768,
    TALLEST_TILE = 8
};

/* A node's constants, as matrices with a column for each filter of a group. */
typedef struct {
    const nw_node *node;
    int groups, depth, columns, panels;
    int depth_stride, column_stride;
    int data_offset; /* What the kernel's flip adds to the data. */
} filter_bank;

static filter_bank bank_of(const nw_node *node, int groups) {
    int filters = nw_channels(node->output);
    int depth = nw_shape_count(&node->inputs[NW_WEIGHTS]->type.shape) / filters;
    bool is_matmul = node->op == &nw_op_integer_matmul;
    return (filter_bank){.node = node,
                         .groups = groups,
                         .depth = depth,
                         .columns = filters / groups,
                         .panels = nw_divide_up(filters / groups, NW_I8_PANEL),
                         .depth_stride = is_matmul ? filters : 1,
                         .column_stride = is_matmul ? 1 : depth,
                         .data_offset = nw_flip_of(node->inputs[NW_DATA]->type.dtype)};
}

static const nw_filter *filters_of(const nw_node *node) { return node->inputs[NW_FILTERS]->data; }

/* What turns the weights and their zero points into int8. */
static int weight_offset(const nw_node *node) {
    return nw_flip_of(node->inputs[NW_WEIGHTS]->type.dtype) - 128;
}

static int weight_at(const filter_bank *bank, int filter, int k) {
    const nw_value *weights = bank->node->inputs[NW_WEIGHTS];
    ptrdiff_t at = (ptrdiff_t)filter * bank->column_stride + (ptrdiff_t)k * bank->depth_stride;
    return (((const uint8_t *)weights->data)[at] ^ nw_flip_of(weights->type.dtype)) - 128;
}

/* The kernels sum data * (weights - zero point), and the bias takes the rest. */
static void set_terms(const filter_bank *bank, int filter, nw_panel_terms *terms, int column) {
    const nw_node *node = bank->node;
    const nw_filter *facts = &filters_of(node)[filter];
    int zero_point = facts->zero_point + weight_offset(node);
    uint32_t total = 0, excess = 0;
    for (int k = 0; k < bank->depth; k++) {
        total += (uint32_t)(weight_at(bank, filter, k) - zero_point);
        if (k % 2 == 1)
            excess += (uint32_t)(weight_at(bank, filter, k - 1) * weight_at(bank, filter, k));
    }
    const nw_value *biases = node->inputs[NW_BIAS];
    uint32_t bias = biases ? ((const uint32_t *)biases->data)[filter] : 0;
    bias -= total * (uint32_t)(node->attrs.integer_product.zero_point + bank->data_offset);
    nw_multiplier multiplier = nw_vector_multiplier(facts->multiplier);
    terms->biases[0][column] = bias;
    terms->biases[1][column] = bias - excess;
    terms->zero_points[column] = zero_point;
    terms->fractions[column] = multiplier.fraction;
    terms->shifts[column] = multiplier.shift;
}

/* Panels in which `run` neighbours along the depth lie together, with their terms. */
static void pack(nw_lowering *lowering, const filter_bank *bank, int run, nw_operands *operands) {
    int depth = nw_divide_up(bank->depth, run) * run;
    nw_type weights_type = {NW_I8, NW_SHAPE(bank->groups, bank->panels, depth, NW_I8_PANEL)};
    nw_type terms_type = {NW_I32, NW_SHAPE(bank->groups, bank->panels, sizeof(nw_panel_terms) / 4)};
    nw_shape_check(lowering->job, &weights_type.shape);
    int8_t *weights = nw_allocate(lowering->job, 1, nw_type_bytes(&weights_type));
    nw_panel_terms *terms =
        NW_NEW_ARRAY(lowering->job, nw_panel_terms, bank->groups * bank->panels);
    for (int panel = 0; panel < bank->groups * bank->panels; panel++) {
        int8_t *to = weights + (ptrdiff_t)panel * depth * NW_I8_PANEL;
        for (int i = 0; i < NW_I8_PANEL; i++) {
            int column = panel % bank->panels * NW_I8_PANEL + i;
            int filter = panel / bank->panels * bank->columns + column;
            terms[panel].shifts[i] = -1; /* Spare lanes are computed too. */
            if (column >= bank->columns)
                continue;
            set_terms(bank, filter, &terms[panel], i);
            for (int k = 0; k < bank->depth; k++)
                to[(k / run * NW_I8_PANEL + i) * run + k % run] =
                    (int8_t)weight_at(bank, filter, k);
        }
    }
    operands->inputs[1] = nw_constant_view(lowering, (nw_tensor){weights_type, weights});
    operands->inputs[2] = nw_constant_view(lowering, (nw_tensor){terms_type, terms});
}

static nw_byte_windows windows_of(const nw_node *node, const nw_operands *operands) {
    nw_byte_windows windows =
        nw_byte_windows_of(node, &operands->inputs[NW_DATA], &operands->output);
    windows.padding = (uint8_t)node->attrs.integer_product.zero_point;
    return windows;
}

static nw_finish finish_of(const nw_node *node) {
    return nw_choose_finish(&node->attrs.integer_product.output, filters_of(node),
                            nw_channels(node->output));
}

static int extent_of(const nw_layout *layout) {
    int extent = 1;
    for (int axis = 0; axis < layout->shape.rank; axis++)
        extent += nw_max(layout->strides[axis], 0) * (layout->shape.dims[axis] - 1);
    return extent;
}

static nw_range whole_windows(const nw_byte_windows *windows, int channels) {
    const nw_slide *x = &windows->x;
    int pixel = windows->data.pixel;
    int room = x->in + x->pad - (x->taps - 1) * x->dilation;
    if (pixel < 0 || room <= 0 || (x->taps > 1 && (int64_t)x->dilation * pixel != channels))
        return (nw_range){0, 0};
    return (nw_range){nw_divide_up(nw_max(x->pad, 0), x->stride), nw_divide_up(room, x->stride)};
}

static void lower_gemm(nw_lowering *lowering, const nw_node *node, nw_operands operands) {
    filter_bank bank = bank_of(node, nw_max(node->attrs.integer_product.groups, 1));
    const nw_layout *data = &operands.inputs[NW_DATA].layout;
    nw_gemm_i8_params params = {.windows = windows_of(node, &operands),
                                .groups = bank.groups,
                                .channels = nw_channels(node->inputs[NW_DATA]) / bank.groups,
                                .columns = bank.columns,
                                .pixels = nw_shape_count(&node->output->type.shape) /
                                          nw_channels(node->output),
                                .extent = extent_of(data),
                                .finish = finish_of(node)};
    nw_byte_windows *windows = &params.windows;
    if (nw_isas[lowering->program->target->isas[0]].signed_data) {
        windows->flip ^= 128;
        bank.data_offset -= 128;
    }
    params.is_matrix = nw_is_pointwise(&windows->y) && nw_is_pointwise(&windows->x) &&
                       nw_pixel_pitch(data, &windows->data.pixel);
    if (params.is_matrix) {
        windows->y = nw_pointwise_slide(1);
        windows->x = nw_pointwise_slide(params.pixels);
    }
    params.whole = whole_windows(windows, params.channels);
    for (int i = 0; i < nw_channels(node->output); i++)
        params.has_zero_points |= filters_of(node)[i].zero_point + weight_offset(node) != 0;
    int most_rows = nw_min(STAGED_BYTES / 3 / bank.depth, NW_I8_BLOCK_ROWS);
    params.block_rows =
        nw_min(nw_even_block(params.pixels, most_rows, TALLEST_TILE), params.pixels);

    pack(lowering, &bank, 4, &operands);
    nw_launch launch = nw_launch_new(lowering->job, NW_KERNEL_GEMM_I8, &params,
                                     nw_divide_up(params.pixels, params.block_rows) * bank.groups);
    launch.scratch_bytes = (size_t)nw_gemm_i8_scratch_of(&params).end;
    nw_add_step(lowering, &launch, &operands);
}

/* The largest step that meets the first of every pair of taps. */
static int pair_step(const nw_slide *x) {
    int step = x->stride;
    for (int other = 2 * x->dilation; other > 0;) {
        int rest = step % other;
        step = other;
        other = rest;
    }
    return step;
}

static int64_t depthwise_vectors(const nw_depthwise_i8_params *p, int rows) {
    const nw_byte_windows *w = &p->windows;
    return (int64_t)w->y.taps * nw_divide_up(w->x.taps, 2) +
           (int64_t)nw_rows_under(&w->y, rows) * p->width + (int64_t)rows * w->x.out;
}

static void lower_depthwise(nw_lowering *lowering, const nw_node *node, nw_operands operands) {
    nw_view *data = &operands.inputs[NW_DATA];
    *data = nw_repeat_channels(lowering, nw_as_image(data), nw_channels(node->output));
    nw_depthwise_i8_params params = {.windows = windows_of(node, &operands),
                                     .channels = nw_channels(node->output),
                                     .finish = finish_of(node)};
    const nw_slide *x = &params.windows.x, *y = &params.windows.y;
    params.step = pair_step(x);
    params.width =
        (nw_tap_position(x, x->out - 1, (x->taps - 1) / 2 * 2) + x->pad) / params.step + 1;
    int most_rows = 1;
    while (most_rows < y->out && depthwise_vectors(&params, most_rows + 1) <= DEPTHWISE_VECTORS)
        most_rows++;
    params.block_rows = nw_even_block(y->out, most_rows, 1);

    filter_bank bank = bank_of(node, 1);
    pack(lowering, &bank, 1, &operands);
    int work = data->layout.shape.dims[NW_BATCH_AXIS] * nw_divide_up(y->out, params.block_rows);
    nw_launch launch = nw_launch_new(lowering->job, NW_KERNEL_DEPTHWISE_I8, &params, work);
    launch.scratch_bytes = (size_t)depthwise_vectors(&params, params.block_rows) *
                           (size_t)nw_isas[lowering->program->target->isas[0]].integer_bytes;
    nw_add_step(lowering, &launch, &operands);
}

static void lower(nw_lowering *lowering, const nw_node *node, const nw_operands *given) {
    nw_operands operands = {{given->inputs[NW_DATA]}, given->output};
    if (node->attrs.integer_product.groups > 1 && nw_channels(node->inputs[NW_WEIGHTS]) == 1)
        lower_depthwise(lowering, node, operands);
    else
        lower_gemm(lowering, node, operands);
}

static bool suits(const nw_node *node) {
    if (node->op != &nw_op_integer_conv && node->op != &nw_op_integer_matmul)
        return false;
    const nw_value *weights = node->inputs[NW_WEIGHTS], *bias = node->inputs[NW_BIAS];
    const nw_shape *shape = &weights->type.shape;
    bool suited = nw_holds_bytes(node->inputs[NW_DATA]) && nw_holds_bytes(weights) &&
                  weights->data && (!bias || (bias->data && bias->type.dtype == NW_I32)) &&
                  (node->op == &nw_op_integer_conv ? shape->rank <= NW_IMAGE_RANK
                                                   : nw_shape_span(shape, 0, shape->rank - 2) == 1);
    for (int i = 0; suited && i < nw_channels(node->output); i++)
        suited = nw_can_finish(&node->attrs.integer_product.output, filters_of(node)[i].multiplier);
    return suited;
}

const nw_method nw_byte_product_method = {suits, nw_accepts_byte_windows, lower};
