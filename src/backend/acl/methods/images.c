/* Pooling and resizing. */
#include "backend/acl/methods/methods.h"

#include <float.h>
#include <math.h>

static void add_pool(nw_lowering *lowering, nw_acl_layer layer, const nw_acl_window *window,
                     nw_reduction reduction, bool counts_padding) {
    NW_ACL_ARGUMENT(lowering, layer,
                    "acl::PoolingLayerInfo(acl::PoolingType::%s, acl::Size2D(%d, %d), nhwc",
                    reduction == NW_MEAN ? "AVG" : "MAX", window->x.taps, window->y.taps);
    NW_ACL_ARGUMENT(lowering, layer, "%s, %s)", nw_acl_strides(lowering->job, window),
                    counts_padding ? "false" : "true");
    nw_acl_add(lowering, &layer);
}

/* The overhang becomes padding, which is the same where padding is not counted. */
static nw_acl_window pool_window(const nw_node *node) {
    nw_window window = node->attrs.pool.window;
    for (int i = 0; i < NW_MAX_SPATIAL; i++)
        window.axis[i].pad_end += node->attrs.pool.overhang[i];
    return nw_acl_window_of(&window, node->output->type.shape.rank);
}

static bool counts_padding(const nw_pool_attrs *pool) {
    bool is_padded = false;
    for (int i = 0; i < NW_MAX_SPATIAL; i++)
        is_padded |= pool->window.axis[i].pad_begin > 0 || pool->window.axis[i].pad_end > 0;
    return is_padded && pool->reduction == NW_MEAN && pool->counts_padding;
}

/* Every window must meet the input. */
static bool can_pool(const nw_window_axis *axis) {
    return axis->dilation == 1 && nw_max(axis->pad_begin, axis->pad_end) < axis->taps;
}

/* OpenCL's kernel counts as much padding at the end as there is at the start. */
static bool can_count_padding(const nw_node *node, const nw_acl_window *window) {
    const int *overhang = node->attrs.pool.overhang;
    return node->output->type.dtype == NW_F32 && !overhang[0] && !overhang[1] &&
           window->x.pad_end <= window->x.pad_begin && window->y.pad_end <= window->y.pad_begin;
}

static bool is_pool(const nw_node *node) {
    if (node->op != &nw_op_pool || node->output->type.shape.rank > NW_ACL_MAX_RANK)
        return false;
    nw_acl_window window = pool_window(node);
    return can_pool(&window.x) && can_pool(&window.y) &&
           (!counts_padding(&node->attrs.pool) || can_count_padding(node, &window));
}

static void lower_pool(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    nw_acl_window window = pool_window(node);
    nw_acl_layer layer = nw_acl_unary("PoolingLayer", operands->inputs, &operands->output);
    /* ACL rounds a negative mean a whole step too high, unless it has a scale to change. */
    if (node->attrs.pool.reduction == NW_MEAN)
        layer.output_scale.scale = 1 + FLT_EPSILON;
    add_pool(lowering, layer, &window, node->attrs.pool.reduction,
             counts_padding(&node->attrs.pool));
}

const nw_method nw_acl_pool = {
    .suits = is_pool, .accepts = nw_acl_accepts_channels, .lower = lower_pool};

static bool are_spatial(const nw_shape *shape, nw_axes axes) {
    return nw_acl_dimension(shape, axes.first) <= 2 && axes.first + axes.count < shape->rank;
}

static bool is_spatial_mean(const nw_node *node) {
    const nw_type *input = &node->inputs[0]->type;
    const nw_integer_sum_attrs *sum = &node->attrs.integer_sum;
    if (node->op == &nw_op_integer_sum)
        return are_spatial(&input->shape, sum->axes) && sum->output.dtype == input->dtype &&
               sum->multiplier.fraction > 0 &&
               nw_acl_real(sum->multiplier) * nw_lanes_of(&input->shape, sum->axes).length <=
                   UINT8_MAX &&
               nw_acl_clamp_of(&sum->output).function == NW_FN_IDENTITY;
    return node->op == &nw_op_reduce && node->attrs.reduce.reduction == NW_MEAN &&
           input->dtype == NW_F32 && are_spatial(&input->shape, node->attrs.reduce.axes);
}

static double mean_scale(const nw_integer_sum_attrs *sum, const nw_acl_window *window) {
    return nw_acl_real(sum->multiplier) * window->x.taps * window->y.taps;
}

/* OpenCL's pool rounds the mean to the input's steps, before it goes to the output's finer ones. */
static void add_mean_of_reals(nw_lowering *lowering, const nw_integer_sum_attrs *sum,
                              const nw_operands *operands, const nw_acl_window *window) {
    nw_view reals = nw_acl_temporary(lowering, NW_F32, operands->inputs->layout.shape);
    nw_view mean = nw_acl_temporary(lowering, NW_F32, operands->output.layout.shape);
    nw_acl_layer layer = nw_acl_unary("DequantizationLayer", operands->inputs, &reals);
    layer.input_scales[0] = (nw_quantization){(float)mean_scale(sum, window), sum->zero_point};
    nw_acl_add(lowering, &layer);
    add_pool(lowering, nw_acl_unary("PoolingLayer", &reals, &mean), window, NW_MEAN, false);
    layer = nw_acl_unary("QuantizationLayer", &mean, &operands->output);
    layer.output_scale.zero_point = sum->output.zero_point;
    nw_acl_add(lowering, &layer);
}

static void lower_spatial_mean(nw_lowering *lowering, const nw_node *node,
                               const nw_operands *operands) {
    const nw_shape *from = &node->inputs[0]->type.shape, *to = &node->output->type.shape;
    nw_acl_window window = {{nw_acl_size(from, 1) / nw_acl_size(to, 1), .stride = 1},
                            {nw_acl_size(from, 2) / nw_acl_size(to, 2), .stride = 1}};
    nw_acl_layer layer = nw_acl_unary("PoolingLayer", operands->inputs, &operands->output);
    if (node->op == &nw_op_integer_sum) {
        const nw_integer_sum_attrs *sum = &node->attrs.integer_sum;
        if (lowering->program->target->library == NW_ACL_CL) {
            add_mean_of_reals(lowering, sum, operands, &window);
            return;
        }
        double scale = mean_scale(sum, &window);
        /* ACL would cut the moved zero point short, so it gets that rounded. */
        layer.input_scales[0].scale = (float)scale;
        layer.output_scale = (nw_quantization){
            1 + FLT_EPSILON, sum->output.zero_point - (int)lround(sum->zero_point * scale)};
    }
    add_pool(lowering, layer, &window, NW_MEAN, false);
}

static bool accepts_real_channels(const nw_node *node, int operand, const nw_layout *layout) {
    return node->op == &nw_op_reduce && nw_acl_accepts_channels(node, operand, layout);
}

const nw_method nw_acl_spatial_mean = {
    .suits = is_spatial_mean, .accepts = accepts_real_channels, .lower = lower_spatial_mean};

/* The ways in which ACL's Scale finds the place of an output in the input. */
typedef struct {
    bool centres, aligns_corners;
} sampling;

static double place_of(sampling way, bool is_nearest, int output, int in, int out) {
    int corner = way.aligns_corners && out > 1;
    float ratio = (float)(in - corner) / (float)(out - corner), half = way.centres ? 0.5F : 0;
    float place = ((float)output + half) * ratio;
    if (is_nearest)
        return way.aligns_corners ? roundf(place) : floorf(place);
    return fmin(fmax(place - half, 0), in - 1);
}

static bool matches_taps(sampling way, const nw_resize_tap *taps, int count, int in, int out) {
    const double rounding = 1e-6;
    for (int output = 0; output < out; output++, taps += count) {
        double place = taps[0].index;
        if (count > 1)
            place += (double)taps[1].weight * (taps[1].index - taps[0].index);
        if (fabs(place - place_of(way, count == 1, output, in, out)) > rounding * (1 + place))
            return false;
    }
    return true;
}

/* Rather than reason about each of the formats' many modes, it compares where they sample. */
static const sampling *sampling_of(nw_job *job, const nw_node *node) {
    static const sampling ways[] = {{false, false}, {true, false}, {false, true}};
    nw_tensor table;
    nw_resampling shape = nw_resize_table(job, node, &table);
    for (const sampling *way = ways; way < ways + NW_COUNT_OF(ways); way++)
        if (matches_taps(*way, table.data, shape.row_taps, shape.height, shape.out_height) &&
            matches_taps(*way, nw_column_taps(&shape, table.data, 0), shape.column_taps,
                         shape.width, shape.out_width))
            return way;
    return NULL;
}

typedef struct {
    const nw_node *node;
    const sampling *way;
} sampling_search;

static void search_sampling(nw_job *job, void *argument) {
    sampling_search *search = argument;
    search->way = sampling_of(job, search->node);
}

/* As in NCHW, where no convolution has drawn the channels to the end. */
static bool is_planar(const nw_node *node) {
    nw_axes axes = node->attrs.resize.axes;
    return node->output->type.shape.rank == NW_ACL_MAX_RANK && axes.first >= 2 &&
           axes.first + axes.count == NW_ACL_MAX_RANK;
}

/* A method's `suits` has no job, so the table is made in one of its own. */
static bool is_resize(const nw_node *node) {
    const nw_resize_attrs *resize = &node->attrs.resize;
    if (node->op != &nw_op_resize || resize->mode == NW_RESIZE_CUBIC || resize->antialiases ||
        !(are_spatial(&node->output->type.shape, resize->axes) || is_planar(node)))
        return false;
    nw_job job = {0};
    sampling_search search = {node, NULL};
    bool found = nw_job_try(&job, search_sampling, &search) && search.way;
    nw_job_release(&job);
    return found;
}

static void lower_resize(nw_lowering *lowering, const nw_node *node, const nw_operands *operands) {
    const sampling *way = sampling_of(lowering->job, node);
    nw_acl_layer layer = nw_acl_unary("Scale", operands->inputs, &operands->output);
    NW_ACL_ARGUMENT(lowering, layer,
                    "sampling(acl::InterpolationPolicy::%s, acl::SamplingPolicy::%s, %s)",
                    node->attrs.resize.mode == NW_RESIZE_NEAREST ? "NEAREST_NEIGHBOR" : "BILINEAR",
                    way->centres ? "CENTER" : "TOP_LEFT", way->aligns_corners ? "true" : "false");
    nw_acl_add_permuted(lowering, layer, is_planar(node) ? (int[]){0, 2, 3, 1} : NULL);
}

const nw_method nw_acl_resize = {.suits = is_resize, .lower = lower_resize};
