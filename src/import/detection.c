#include "import/detection.h"

#include "graph/ops.h"
#include "import/arrange.h"

#include <math.h>

nw_value *nw_decode_boxes(nw_graph *graph, nw_value *codes, nw_value *centres, nw_value *sizes) {
    nw_value *moves =
        nw_binary(graph, NW_FN_MULTIPLY, nw_slice_channels(graph, codes, 0, 2), sizes);
    nw_value *factors = nw_unary(graph, NW_FN_EXP, nw_slice_channels(graph, codes, 2, 2));
    nw_value *halves = nw_with_scalar(graph, NW_FN_MULTIPLY, sizes, 0.5);
    halves = nw_binary(graph, NW_FN_MULTIPLY, factors, halves);
    centres = nw_binary(graph, NW_FN_ADD, moves, centres);
    nw_value *corners[] = {nw_binary(graph, NW_FN_SUBTRACT, centres, halves),
                           nw_binary(graph, NW_FN_ADD, centres, halves)};
    return nw_concat(graph, corners, 2, centres->type.shape.rank - 1);
}

nw_value *nw_is_kept(nw_graph *graph, nw_value *positions) {
    return nw_binary(graph, NW_FN_LESS, nw_scalar(graph, NW_I32, -1), positions);
}

/* A position of -1 gathers the last element, which is harmless. */
nw_detections nw_detect(nw_graph *graph, nw_value *boxes, nw_value *scores, float most_overlap,
                        nw_suppress_attrs attrs, int most) {
    int images = scores->type.shape.dims[0], count = nw_channels(scores);
    attrs.capacity = nw_min(nw_min(attrs.capacity, most), nw_min(attrs.candidates, count));
    nw_value *kept =
        nw_suppress(graph, boxes, scores, nw_scalar(graph, NW_F32, most_overlap), attrs);
    scores = nw_select(graph, nw_is_kept(graph, kept), nw_gather_along(graph, scores, kept, 2),
                       nw_scalar(graph, NW_F32, -INFINITY));

    nw_shape pooled = NW_SHAPE(images, nw_shape_span(&kept->type.shape, 1, 3));
    int rows = nw_min(most, pooled.dims[1]), sets = boxes->type.shape.dims[1];
    scores = nw_reshape(graph, scores, pooled);
    nw_value *best = nw_top_k(graph, scores, (nw_top_k_attrs){.axis = 1, .count = rows});
    kept = nw_gather_along(graph, nw_reshape(graph, kept, pooled), best, 1);
    nw_detections result = {.found = nw_is_kept(graph, kept),
                            .classes = nw_with_scalar(graph, NW_FN_DIVIDE, best, attrs.capacity),
                            .scores = nw_gather_along(graph, scores, best, 1)};
    if (sets > 1)
        kept = nw_binary(graph, NW_FN_ADD, kept,
                         nw_with_scalar(graph, NW_FN_MULTIPLY, result.classes, count));
    boxes = nw_reshape(graph, boxes, NW_SHAPE(images, sets * count, 4));
    result.boxes =
        nw_gather_along(graph, boxes, nw_reshape(graph, kept, NW_SHAPE(images, rows, 1)), 1);
    return result;
}
