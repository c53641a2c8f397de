/* Operators that read images at places that the data gives: grids and boxes. */
#include "import/sampling.h"
#include "graph/lengths.h"
#include "import/onnx/operator.h"

static nw_sampling grid_sampling(nw_onnx_call *call, bool aligned) {
    static const char *const modes[][4] = {{"nearest", "bilinear", "bicubic", NULL},
                                           {"nearest", "linear", "cubic", NULL}};
    static const char *const paddings[] = {[NW_BEYOND_ZEROS] = "zeros",
                                           [NW_BEYOND_EDGE] = "border",
                                           [NW_MIRROR_AT_EDGE] = "reflection",
                                           NULL};
    int mode = nw_onnx_choice(call, "mode", modes[call->opset >= 20], NW_RESIZE_LINEAR);
    nw_beyond beyond = (nw_beyond)nw_onnx_choice(call, "padding_mode", paddings, NW_BEYOND_ZEROS);
    return (nw_sampling){(nw_resize_mode)mode,
                         aligned && beyond == NW_MIRROR_AT_EDGE ? NW_MIRROR_AT_CENTRE : beyond,
                         -0.75F};
}

static nw_value *grid_sample(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_dtype dtype = call->in[0]->type.dtype;
    nw_onnx_widen(call);
    nw_value *x = call->in[0], *grid = call->in[1];
    int spatial = nw_onnx_rank_from(call, 3) - 2;
    const int *dims = x->type.shape.dims;
    nw_shape shape = grid->type.shape;
    NW_ONNX_VALID(call,
                  shape.rank == spatial + 2 && shape.dims[0] == dims[0] &&
                      shape.dims[spatial + 1] == spatial &&
                      nw_dtypes[grid->type.dtype].kind == NW_REAL,
                  "the grid %s does not fit", nw_type_text(call->job, &grid->type));
    bool aligned = nw_onnx_flag(call, "align_corners", false);
    nw_sampling how = grid_sampling(call, aligned);
    if (how.mode != NW_RESIZE_NEAREST) {
        x = nw_cast(graph, x, nw_dtypes[dtype].kind == NW_REAL ? x->type.dtype : NW_F64);
        grid = nw_cast(graph, grid, x->type.dtype);
    } else if (grid->type.dtype != NW_F64) {
        grid = nw_cast(graph, grid, NW_F32);
    }
    grid =
        nw_reshape(graph, grid, NW_SHAPE(dims[0], nw_shape_span(&shape, 1, spatial + 1), spatial));
    nw_value *places[NW_MAX_RANK];
    for (int i = 0; i < spatial; i++) { /* The grid names the last axis first, from -1 to 1. */
        nw_value *place =
            nw_with_scalar(graph, NW_FN_ADD, nw_slice_channels(graph, grid, spatial - 1 - i, 1), 1);
        place = nw_with_scalar(graph, NW_FN_MULTIPLY, place, (dims[2 + i] - aligned) / 2.0);
        places[i] = aligned ? place : nw_with_scalar(graph, NW_FN_ADD, place, -0.5);
    }
    shape.dims[spatial + 1] = dims[1];
    nw_value *y =
        nw_reshape(graph, nw_sample(graph, nw_to_channels_last(graph, x), places, how), shape);
    return nw_cast(graph, nw_to_channels_first(graph, y), dtype);
}

static nw_value *affine_grid(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_onnx_widen(call);
    nw_value *theta = call->in[0];
    nw_shape image = nw_shape_of(call->job, nw_onnx_known_ints(call, 1)), shape = NW_SHAPE(1);
    int spatial = image.rank - 2;
    NW_ONNX_VALID(call,
                  spatial > 0 && nw_shape_equal(&theta->type.shape,
                                                &NW_SHAPE(image.dims[0], spatial, spatial + 1)),
                  "the matrices do not fit images of %s", nw_shape_text(call->job, &image));
    for (int i = 0; i <= spatial; i++)
        nw_shape_append(call->job, &shape, i < spatial ? image.dims[2 + i] : 1);
    bool aligned = nw_onnx_flag(call, "align_corners", false);
    nw_value *parts[NW_MAX_RANK];
    for (int i = 0; i < spatial; i++) {
        double step = 2.0 / nw_max(shape.dims[spatial - i] - aligned, 1);
        nw_value *place = nw_cast(graph, nw_positions(graph, &shape, spatial - i), NW_F64);
        place = nw_with_scalar(graph, NW_FN_MULTIPLY, place, step);
        parts[i] = nw_expand(
            graph, nw_with_scalar(graph, NW_FN_ADD, place, aligned ? -1 : step / 2 - 1), shape);
    }
    parts[spatial] = nw_expand(graph, nw_scalar(graph, NW_F64, 1), shape);
    nw_value *points =
        nw_cast(graph, nw_concat(graph, parts, spatial + 1, spatial + 1), theta->type.dtype);
    points = nw_reshape(graph, points, NW_SHAPE(nw_shape_count(&shape), spatial + 1));
    shape.dims[0] = image.dims[0];
    shape.dims[spatial + 1] = spatial;
    return nw_reshape(graph, nw_matmul(graph, points, nw_transpose(graph, theta, (int[]){0, 2, 1})),
                      shape);
}

/* Left, top, right and bottom in pixels, from the rows of the second input. */
static nw_value *scaled_corners(nw_onnx_call *call, int skipped) {
    const nw_shape *shape = &call->in[1]->type.shape;
    nw_onnx_rank_from(call, 4);
    NW_ONNX_VALID(call, shape->rank == 2 && shape->dims[1] == skipped + 4,
                  "%s is not a list of boxes", nw_shape_text(call->job, shape));
    return nw_with_scalar(call->graph, NW_FN_MULTIPLY,
                          nw_slice_channels(call->graph, call->in[1], skipped, 4),
                          nw_onnx_float(call, "spatial_scale", 1));
}

static nw_value *extents(nw_graph *graph, nw_value *corners) {
    return nw_binary(graph, NW_FN_SUBTRACT, nw_slice_channels(graph, corners, 2, 2),
                     nw_slice_channels(graph, corners, 0, 2));
}

static nw_value *pool_boxes(const nw_onnx_call *call, nw_value *images, nw_value *corners,
                            nw_value *sizes, nw_box_pooling pooling) {
    nw_graph *graph = call->graph;
    int32_t *bins =
        nw_duplicate(call->job, (int32_t[]){pooling.columns, pooling.rows}, 2 * sizeof *bins);
    nw_value *divisors =
        nw_cast(graph, nw_constant(graph, (nw_type){NW_I32, NW_SHAPE(2)}, bins), sizes->type.dtype);
    nw_value *parts[] = {nw_slice_channels(graph, corners, 0, 2),
                         nw_binary(graph, NW_FN_DIVIDE, sizes, divisors)};
    nw_value *y = nw_box_pool(graph, nw_to_channels_last(graph, call->in[0]),
                              nw_as_indices(graph, images), nw_concat(graph, parts, 2, 1), pooling);
    return nw_to_channels_first(graph, y);
}

static nw_value *roi_align(nw_onnx_call *call) {
    static const char *const modes[] = {[NW_MEAN_SAMPLE] = "avg", [NW_LARGEST_TERM] = "max", NULL};
    static const char *const coordinates[] = {"output_half_pixel", "half_pixel", NULL};
    nw_graph *graph = call->graph;
    nw_onnx_widen(call);
    nw_box_pooling pooling = {(nw_box_method)nw_onnx_choice(call, "mode", modes, NW_MEAN_SAMPLE),
                              nw_narrow(call->job, nw_onnx_int(call, "output_height", 1)),
                              nw_narrow(call->job, nw_onnx_int(call, "output_width", 1)),
                              nw_narrow(call->job, nw_onnx_int(call, "sampling_ratio", 0))};
    bool centred =
        nw_onnx_choice(call, "coordinate_transformation_mode", coordinates, call->opset >= 16);
    nw_value *count = nw_length(call->in[1], 0);
    /* The data may decide the count of boxes. The spare ones are then empty. */
    for (int i = 1; count && i <= 2; i++)
        call->in[i] =
            nw_filled(graph, call->in[i], 0, nw_scalar(graph, call->in[i]->type.dtype, 0));
    nw_value *corners = scaled_corners(call, 0);
    corners = centred ? nw_with_scalar(graph, NW_FN_ADD, corners, -0.5) : corners;
    nw_value *sizes = extents(graph, corners);
    sizes = centred ? sizes : nw_with_scalar(graph, NW_FN_MAX, sizes, 1);
    nw_value *y = pool_boxes(call, call->in[2], corners, sizes, pooling);
    return count ? nw_limit(graph, y, 0, count) : y;
}

/* Corners round away from zero, and a box includes its last row and column. */
static nw_value *max_roi_pool(nw_onnx_call *call) {
    nw_graph *graph = call->graph;
    nw_onnx_widen(call);
    nw_shape bins = nw_shape_of(call->job, nw_onnx_ints(call, "pooled_shape"));
    NW_ONNX_VALID(call, bins.rank == 2, "'pooled_shape' needs two entries");
    nw_value *corners = scaled_corners(call, 1);
    nw_value *whole = nw_with_scalar(graph, NW_FN_ADD, nw_unary(graph, NW_FN_ABS, corners), 0.5);
    corners = nw_binary(graph, NW_FN_MULTIPLY, nw_unary(graph, NW_FN_FLOOR, whole),
                        nw_unary(graph, NW_FN_SIGN, corners));
    nw_value *sizes = nw_with_scalar(graph, NW_FN_ADD, extents(graph, corners), 1);
    nw_value *images = nw_reshape(graph, nw_slice_channels(graph, call->in[1], 0, 1),
                                  NW_SHAPE(corners->type.shape.dims[0]));
    return pool_boxes(call, images, corners, nw_with_scalar(graph, NW_FN_MAX, sizes, 1),
                      (nw_box_pooling){NW_LARGEST_PIXEL, bins.dims[0], bins.dims[1], 0});
}

const nw_onnx_operator nw_onnx_sampling[] = {
    {"AffineGrid", 2, 2, affine_grid, 0},
    {"GridSample", 2, 2, grid_sample, 0},
    {"MaxRoiPool", 2, 2, max_roi_pool, 0},
    {"RoiAlign", 3, 3, roi_align, 0},
    {0},
};
