#include "lower/winograd.h"

#include "lower/product.h"

#include <math.h>

enum {
    /* What transforming one number of a tile costs, in multiply-adds. */
    TRANSFORM_COST = 16,

    /* So many tiles keep the multipliers busy while their weights come from the last-level cache.
     */
    BLOCK_TILES = 6 * NW_TILE_ROWS
};

/* It rounds otherwise than the direct product, so it must gain more than a little. */
static const double LEAST_GAIN = 1.1;

static int count_tiles(const nw_winograd_params *p, int images) {
    return images * nw_divide_up(p->y.out, nw_tile_outputs(&p->y, p->y_points)) *
           nw_divide_up(p->x.out, nw_tile_outputs(&p->x, p->x_points));
}

/* In multiply-adds, for each weight. Fetching it overlaps with using it, though never wholly. */
static double cost_of_a_weight(const nw_target *target, int uses) {
    return hypot(uses, target->weight_cost);
}

static double cost_of(const nw_target *target, const nw_winograd_params *p, int filters) {
    double products = cost_of_a_weight(target, p->tiles) * p->channels * filters;
    double transforms = (double)TRANSFORM_COST * p->tiles * (p->channels + filters);
    return p->y_points * p->x_points * (products + transforms);
}

static bool suits_axis(const nw_slide *slide, int points) {
    if (slide->stride != 1 || slide->dilation != 1)
        return false;
    return slide->taps == 1 ? points == 1 : slide->taps >= 3 && points > slide->taps;
}

/* False if no size of tile beats the direct product. */
static bool choose_points(const nw_target *target, nw_winograd_params *best, int images,
                          int filters) {
    static const int choices[] = {1, 4, 6, NW_MAX_POINTS};
    nw_winograd_params trial = *best;
    double least = cost_of_a_weight(target, images * trial.y.out * trial.x.out) * trial.y.taps *
                   trial.x.taps * trial.channels * filters / LEAST_GAIN;
    for (int i = 0; i < NW_COUNT_OF(choices) * NW_COUNT_OF(choices); i++) {
        trial.y_points = choices[i / NW_COUNT_OF(choices)];
        trial.x_points = choices[i % NW_COUNT_OF(choices)];
        if (!suits_axis(&trial.y, trial.y_points) || !suits_axis(&trial.x, trial.x_points) ||
            trial.y_points * trial.x_points > NW_MAX_TILE_POINTS)
            continue;
        trial.tiles = count_tiles(&trial, images);
        if (cost_of(target, &trial, filters) < least) {
            least = cost_of(target, &trial, filters);
            *best = trial;
        }
    }
    return best->tiles > 0;
}

/* Row i gives the weights' value at point i, divided by that point's distances from the others. */
typedef struct {
    double of[NW_MAX_POINTS][NW_MAX_POINTS];
} transform;

static double finite_point(int points, int index) {
    if (index == 0)
        return 0;
    return (index % 2 ? 1.0 : -1.0) * nw_pair_point(points, (index - 1) / 2);
}

static transform transform_of(int points, int taps) {
    transform matrix = {{{0}}};
    for (int i = 0; i < points - 1; i++) {
        double point = finite_point(points, i), term = 1;
        for (int other = 0; other < points - 1; other++)
            term /= other == i ? 1 : point - finite_point(points, other);
        for (int tap = 0; tap < taps; tap++)
            matrix.of[i][tap] = term * pow(point, tap);
    }
    matrix.of[points - 1][taps - 1] = 1;
    return matrix;
}

/* From [filters, y, x, channels] to [filters, y point, x point, channels]. False if one is not
 * finite, since that would spoil a whole tile. */
static bool transform_weights(nw_job *job, const nw_winograd_params *p, const float *from,
                              int filters, float *to) {
    transform down = transform_of(p->y_points, p->y.taps);
    transform across = transform_of(p->x_points, p->x.taps);
    int line = p->x.taps * p->channels;
    double *halfway = NW_NEW_ARRAY(job, double, line);
    bool finite = true;
    for (int row = 0; row < filters * p->y_points; row++) {
        const float *filter = from + (ptrdiff_t)(row / p->y_points) * p->y.taps * line;
        for (int i = 0; i < line; i++) {
            halfway[i] = 0;
            for (int tap = 0; tap < p->y.taps; tap++)
                halfway[i] += down.of[row % p->y_points][tap] * filter[tap * line + i];
        }
        for (int point = 0; point < p->x_points; point++) {
            for (int c = 0; c < p->channels; c++, to++) {
                double sum = 0;
                for (int tap = 0; tap < p->x.taps; tap++)
                    sum += across.of[point][tap] * halfway[tap * p->channels + c];
                *to = (float)sum;
                finite &= isfinite(*to) != 0;
            }
        }
    }
    return finite;
}

static bool pack_weights(nw_lowering *lowering, nw_winograd_params *p, nw_view *weights) {
    int filters = weights->layout.shape.dims[0];
    nw_view given = nw_derive_dense(lowering, weights);
    nw_view points =
        nw_new_view(lowering, NW_BUFFER_CONSTANT,
                    (nw_type){NW_F32, NW_SHAPE(filters, p->y_points * p->x_points, p->channels)});
    float *values = nw_allocate(lowering->job, 1, points.buffer->size);
    points.buffer->data = values;
    if (!transform_weights(lowering->job, p,
                           (const float *)given.buffer->data + given.layout.offset, filters,
                           values))
        return false;
    points.layout = nw_layout_permute(&points.layout, (int[]){1, 2, 0});
    nw_pack_params pack =
        nw_plan_packing(lowering->program->target, &points.layout, 0, p->channels);
    p->weights = pack.packing;
    *weights = nw_pack_weights(lowering, &pack, &points);
    return true;
}

bool nw_try_winograd(nw_lowering *lowering, const nw_convolution *conv) {
    const nw_target *target = lowering->program->target;
    nw_operands operands = conv->operands;
    const int *dims = operands.output.layout.shape.dims;
    int filters = dims[NW_CHANNEL_AXIS];
    nw_winograd_params p = {.channels = operands.inputs[NW_DATA].layout.shape.dims[NW_CHANNEL_AXIS],
                            .y = conv->y,
                            .x = conv->x,
                            .data = nw_pitches_of(&operands.inputs[NW_DATA]),
                            .residual = nw_pitches_of(&operands.inputs[NW_RESIDUAL]),
                            .out = nw_pitches_of(&operands.output),
                            .activation = conv->activation};
    if (!lowering->options->winograd || lowering->options->saves_memory ||
        target->weight_cost == 0 || conv->groups > 1 ||
        operands.inputs[NW_WEIGHTS].buffer->kind != NW_BUFFER_CONSTANT ||
        !choose_points(target, &p, dims[NW_BATCH_AXIS], filters) ||
        !pack_weights(lowering, &p, &operands.inputs[NW_WEIGHTS]))
        return false;

    p.split = nw_choose_split(lowering, p.tiles, filters, 1, 1);
    p.split.row_block = nw_min(nw_even_block(p.tiles, BLOCK_TILES, NW_TILE_ROWS), p.tiles);
    nw_launch launch = nw_launch_new(lowering->job, NW_KERNEL_WINOGRAD_F32, &p,
                                     nw_split_items(&p.split, p.tiles, filters));
    launch.scratch_bytes = (size_t)nw_winograd_scratch_of(&p).end * sizeof(float);
    nw_add_step(lowering, &launch, &operands)->in_place = 1U << NW_RESIDUAL;
    return true;
}
