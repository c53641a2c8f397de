/* The method for integer_conv and integer_matmul of 8-bit data by constant 8-bit weights. */
#include "lower/filters.h"
#include "lower/image.h"
#include "lower/lean_product.h"
#include "lower/product.h"

enum {
    /* What a block may stage and sum, so that both stay in the first-level cache. */
    STAGED_BYTES = 20 * 1024,
    SUMMED_BYTES = 8 * 1024,
    DEPTHWISE_VECTORS = 768,
    /* Only a huge dilation stages so many for one row, and the lean kernel stages none. */
    MOST_DEPTHWISE_VECTORS = 1 << 20,
    TALLEST_TILE = 8
};

/* Where element k of a filter lies in the packed depth, in which `row` elements take `pitch`. */
typedef struct {
    int row, pitch;
} spacing;

static int place_of(spacing rows, int k) { return k / rows.row * rows.pitch + k % rows.row; }

static void set_terms(const nw_filter_bank *bank, int filter, spacing rows, nw_panel_terms *terms,
                      int column) {
    const nw_node *node = bank->node;
    uint32_t excess = 0;
    for (int k = 1; k < bank->depth; k++)
        if (place_of(rows, k) % 2 == 1)
            excess += (uint32_t)(nw_weight_at(bank, filter, k - 1) * nw_weight_at(bank, filter, k));
    uint32_t bias =
        nw_folded_bias(bank, filter, node->attrs.integer_product.zero_point + bank->data_offset);
    nw_filter facts = nw_filter_at(bank, filter);
    terms->biases[0][column] = bias;
    terms->biases[1][column] = bias - excess;
    terms->zero_points[column] = facts.zero_point;
    terms->fractions[column] = facts.multiplier.fraction;
    terms->shifts[column] = facts.multiplier.shift;
}

/* Panels in which `run` neighbours along the depth lie together, with their terms. */
static void pack(nw_lowering *lowering, const nw_filter_bank *bank, spacing rows, int run,
                 nw_operands *operands) {
    int spread = nw_narrow(lowering->job, (int64_t)(bank->depth / rows.row) * rows.pitch);
    int depth = nw_divide_up(spread, run) * run;
    int panels = nw_divide_up(bank->columns, NW_I8_PANEL);
    nw_type weights_type = {NW_I8, NW_SHAPE(bank->groups, panels, depth, NW_I8_PANEL)};
    nw_type terms_type = {NW_I32, NW_SHAPE(bank->groups, panels, sizeof(nw_panel_terms) / 4)};
    nw_shape_check(lowering->job, &weights_type.shape);
    int8_t *weights = nw_allocate(lowering->job, 1, nw_type_bytes(&weights_type));
    nw_panel_terms *terms = NW_NEW_ARRAY(lowering->job, nw_panel_terms, bank->groups * panels);
    for (int panel = 0; panel < bank->groups * panels; panel++) {
        int8_t *to = weights + (ptrdiff_t)panel * depth * NW_I8_PANEL;
        for (int i = 0; i < NW_I8_PANEL; i++) {
            int column = panel % panels * NW_I8_PANEL + i;
            int filter = panel / panels * bank->columns + column;
            terms[panel].shifts[i] = -1; /* Spare lanes are computed too. */
            if (column >= bank->columns)
                continue;
            set_terms(bank, filter, rows, &terms[panel], i);
            for (int k = 0; k < bank->depth; k++) {
                int place = place_of(rows, k);
                to[(place / run * NW_I8_PANEL + i) * run + place % run] =
                    (int8_t)nw_weight_at(bank, filter, k);
            }
        }
    }
    operands->inputs[1] = nw_constant_view(lowering, (nw_tensor){weights_type, weights});
    operands->inputs[2] = nw_constant_view(lowering, (nw_tensor){terms_type, terms});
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

/* Weights with zero points need each window's sum, and a long stride skips most of a line. */
static bool suits_lines(const nw_gemm_i8_params *p) {
    const nw_slide *x = &p->windows.x;
    return p->groups == 1 && p->windows.data.pixel == p->channels && x->dilation == 1 &&
           x->stride / 2 <= x->taps && !p->has_zero_points;
}

static int choose_block_rows(const nw_gemm_i8_params *p) {
    int staged = 3 * nw_divide_up(nw_gemm_i8_depth(p), NW_I8_CHUNK) * NW_I8_CHUNK;
    int summed = (int)sizeof(uint32_t) * nw_min(p->columns, NW_I8_BLOCK_COLUMNS);
    int most = nw_min(nw_min(STAGED_BYTES / staged, SUMMED_BYTES / summed), NW_I8_BLOCK_ROWS);
    return nw_min(nw_even_block(p->pixels, most, TALLEST_TILE), p->pixels);
}

static void lower_gemm(nw_lowering *lowering, const nw_node *node, nw_operands operands) {
    nw_filter_bank bank = nw_filter_bank_of(node, nw_max(node->attrs.integer_product.groups, 1));
    const nw_layout *data = &operands.inputs[NW_DATA].layout;
    nw_gemm_i8_params params = {.windows = nw_product_windows(node, &operands),
                                .groups = bank.groups,
                                .channels = nw_channels(node->inputs[NW_DATA]) / bank.groups,
                                .columns = bank.columns,
                                .pixels = nw_shape_count(&node->output->type.shape) /
                                          nw_channels(node->output),
                                .extent = extent_of(data),
                                .finish = nw_product_finish(node)};
    nw_byte_windows *windows = &params.windows;
    const nw_isa_info *isa = &nw_isas[lowering->program->target->isas[0]];
    if (isa->signed_data) {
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
    params.has_zero_points = nw_has_weight_zero_points(&bank);
    params.suits_lines = isa->reads_lines && suits_lines(&params);
    int row = windows->x.taps * params.channels;
    params.run = params.suits_lines ? nw_divide_up(row, 4) * 4 : row;
    pack(lowering, &bank, (spacing){row, params.run}, 4, &operands);
    params.block_rows = choose_block_rows(&params);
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
           (int64_t)nw_span_under(&w->y, rows) * p->width + (int64_t)rows * w->x.out;
}

static void lower_depthwise(nw_lowering *lowering, const nw_node *node, nw_operands operands) {
    nw_view *data = &operands.inputs[NW_DATA];
    *data = nw_repeat_channels(lowering, nw_as_image(data), nw_channels(node->output));
    nw_depthwise_i8_params params = {.windows = nw_product_windows(node, &operands),
                                     .channels = nw_channels(node->output),
                                     .finish = nw_product_finish(node)};
    const nw_slide *x = &params.windows.x, *y = &params.windows.y;
    params.step = pair_step(x);
    params.width =
        (nw_tap_position(x, x->out - 1, (x->taps - 1) / 2 * 2) + x->pad) / params.step + 1;
    if (depthwise_vectors(&params, 1) > MOST_DEPTHWISE_VECTORS) {
        nw_lower_lean_product(lowering, node, operands);
        return;
    }
    int most_rows = 1;
    while (most_rows < y->out && depthwise_vectors(&params, most_rows + 1) <= DEPTHWISE_VECTORS)
        most_rows++;
    params.block_rows = nw_even_block(y->out, most_rows, 1);

    nw_filter_bank bank = nw_filter_bank_of(node, 1);
    pack(lowering, &bank, (spacing){1, 1}, 1, &operands);
    int work = data->layout.shape.dims[NW_BATCH_AXIS] * nw_divide_up(y->out, params.block_rows);
    nw_launch launch = nw_launch_new(lowering->job, NW_KERNEL_DEPTHWISE_I8, &params, work);
    launch.scratch_bytes = (size_t)depthwise_vectors(&params, params.block_rows) *
                           (size_t)nw_isas[lowering->program->target->isas[0]].integer_bytes;
    nw_add_step(lowering, &launch, &operands);
}

static void lower(nw_lowering *lowering, const nw_node *node, const nw_operands *given) {
    nw_operands operands = {{given->inputs[NW_DATA]}, given->output};
    if (nw_is_lean(lowering))
        nw_lower_lean_product(lowering, node, operands);
    else if (nw_is_depthwise(node))
        lower_depthwise(lowering, node, operands);
    else
        lower_gemm(lowering, node, operands);
}

static bool suits(const nw_node *node) {
    if (node->op != &nw_op_integer_conv && node->op != &nw_op_integer_matmul)
        return false;
    const nw_value *weights = node->inputs[NW_WEIGHTS], *bias = node->inputs[NW_BIAS];
    const nw_shape *shape = &weights->type.shape;
    const nw_filter *filters = node->inputs[NW_FILTERS]->data;
    bool suited = nw_holds_bytes(node->inputs[NW_DATA]) && nw_holds_bytes(weights) &&
                  weights->data && (!bias || (bias->data && bias->type.dtype == NW_I32)) &&
                  (node->op == &nw_op_integer_conv ? shape->rank <= NW_IMAGE_RANK
                                                   : nw_shape_span(shape, 0, shape->rank - 2) == 1);
    for (int i = 0; suited && i < nw_channels(node->output); i++)
        suited = nw_can_finish(&node->attrs.integer_product.output, filters[i].multiplier);
    return suited;
}

const nw_method nw_byte_product_method = {suits, nw_accepts_byte_windows, .lower = lower};
