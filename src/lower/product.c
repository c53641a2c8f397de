#include "lower/product.h"

enum {
    /* A band of data this deep stays in the first-level cache while the weights stream past. */
    DEEPEST_BLOCK = 768,
    WIDEST_TILE = 64
};

int nw_even_block(int total, int most, int unit) {
    int units = nw_max(nw_divide_up(total, unit), 1);
    return nw_divide_up(units, nw_divide_up(units, nw_max(most / unit, 1))) * unit;
}

/* Threads that split the rows each read all the weights, and those that split the columns all the
 * data. So the longer side is split. */
nw_split nw_choose_split(const nw_lowering *lowering, int rows, int columns, int unit, int lines) {
    int threads = lowering->options->threads;
    int panel = lowering->program->target->panel;
    if (threads == 1 || lowering->options->saves_memory || columns <= rows || lines >= 2 * threads)
        return (nw_split){.unit = unit};
    return (nw_split){.unit = columns >= 4 * threads * WIDEST_TILE ? WIDEST_TILE : panel,
                      .by_columns = true};
}

int nw_split_items(const nw_split *split, int rows, int columns) {
    return nw_divide_up(split->by_columns ? columns : rows, split->unit);
}

/* It looks at the weights alone, so that all their readers can share one packed copy. */
int nw_choose_depth_block(int depth, int channels) {
    if (channels > DEEPEST_BLOCK)
        return nw_even_block(depth, DEEPEST_BLOCK, 1);
    int most_taps = nw_min(NW_MAX_SEGMENTS, DEEPEST_BLOCK / channels);
    return nw_even_block(depth, most_taps * channels, channels);
}

static nw_loops loops_of_axes(const nw_layout *layout, int begin, int end, nw_strides *strides) {
    nw_shape shape = layout->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (axis < begin || axis >= end)
            shape.dims[axis] = 1;
    return nw_layouts_to_loops(&shape, layout, 1, strides);
}

nw_pack_params nw_plan_packing(const nw_target *target, const nw_layout *weights,
                               int first_row_axis, int depth_block) {
    int last = weights->shape.rank - 1;
    int depth = nw_shape_span(&weights->shape, first_row_axis, last);
    int columns = weights->shape.dims[last];
    /* A quarter of the cache, since the next block and the data need room too. */
    int most_columns = target->cache_bytes / 4 / (int)sizeof(float) / depth_block;
    nw_pack_params params = {.packing = {depth, columns, target->panel, depth_block,
                                         nw_even_block(columns, most_columns, WIDEST_TILE)},
                             .column_stride = weights->strides[last]};
    params.matrices = loops_of_axes(weights, 0, first_row_axis, &params.matrix_strides);
    params.rows = loops_of_axes(weights, first_row_axis, last, &params.row_strides);
    return params;
}

nw_pack_params nw_plan_filters(nw_lowering *lowering, const nw_convolution *conv, int depth_block) {
    nw_layout layout = conv->operands.inputs[NW_WEIGHTS].layout;
    const int *dims = layout.shape.dims;
    nw_layout_reshape(&layout,
                      &NW_SHAPE(conv->groups, dims[0] / conv->groups, dims[1], dims[2], dims[3]));
    layout = nw_layout_permute(&layout, (int[]){0, 2, 3, 4, 1});
    return nw_plan_packing(lowering->program->target, &layout, 1, depth_block);
}

nw_view nw_pack_weights(nw_lowering *lowering, const nw_pack_params *params,
                        const nw_view *weights) {
    int matrices = nw_loops_turns(&params->matrices, params->matrices.rank);
    nw_launch launch = nw_launch_new(lowering->job, NW_KERNEL_PACK, params, matrices);
    int floats = nw_narrow(lowering->job, nw_packed_size(&params->packing));
    return nw_derive(lowering, &launch, weights, NW_SHAPE(matrices, floats));
}

nw_product nw_matrix_product(nw_packing weights, int rows, int data_pitch, int out_pitch) {
    return (nw_product){.weights = weights,
                        .channels = weights.depth,
                        .y = nw_pointwise_slide(1),
                        .x = nw_pointwise_slide(rows),
                        .line = rows,
                        .is_matrix = true,
                        .data = {.pixel = data_pitch},
                        .out = {.pixel = out_pitch}};
}

static bool reads_padding(const nw_slide *slide) {
    return slide->pad > 0 || nw_tap_position(slide, slide->out - 1, slide->taps - 1) >= slide->in;
}

/* Each block of pixels reads all the weights again, and each block of weights all the pixels. With
 * a cache's worth of pixels, the first costs little and the second stays out of main memory. */
static int choose_pixel_block(const nw_target *target, const nw_product *product) {
    int64_t floats = (int64_t)product->channels * product->x.stride + product->weights.column_block;
    int64_t most = 2 * (int64_t)target->cache_bytes / (int64_t)sizeof(float) / floats;
    return nw_even_block(product->line, nw_max((int)most, 32 * NW_TILE_ROWS), NW_TILE_ROWS);
}

nw_step *nw_add_gemm(nw_lowering *lowering, const nw_product *product, int unit,
                     const nw_shape *images, const nw_layout *starts, const nw_operands *operands) {
    int columns = product->weights.columns;
    int lines = nw_shape_count(images) * (product->y.out * product->x.out / product->line);
    nw_gemm_params params = {
        *product, .split = nw_choose_split(lowering, product->line, columns, unit, lines)};
    params.split.row_block = choose_pixel_block(lowering->program->target, product);
    if (reads_padding(&product->y) || reads_padding(&product->x))
        params.zeros = nw_min(product->channels, product->weights.depth_block);
    params.images =
        nw_layouts_to_loops(images, starts, NW_COUNT_OF(params.strides), params.strides);
    int work = lines * nw_split_items(&params.split, product->line, columns);
    nw_launch launch = nw_launch_new(lowering->job, NW_KERNEL_GEMM_F32, &params, work);
    launch.scratch_bytes = (size_t)params.zeros * sizeof(float);
    nw_step *step = nw_add_step(lowering, &launch, operands);
    step->in_place = 1U << NW_RESIDUAL;
    return step;
}

bool nw_splits_columns(const nw_step *step) {
    return ((const nw_gemm_params *)step->params)->split.by_columns;
}
