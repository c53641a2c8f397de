/* The layers with which SSD's fork of Caffe ends a detector. */
#include "import/detection.h"
#include "import/arrange.h"
#include "import/caffe/layer.h"

#include <float.h>
#include <math.h>

typedef struct {
    double of[2]; /* Across, then down. */
} pair;

typedef NW_LIST(pair) pair_list;
typedef NW_LIST(float) float_list;

static float_list positive_numbers(const nw_caffe_call *call, const char *name) {
    nw_prototxt_list fields = nw_caffe_numbers(call, name);
    float_list numbers = {0};
    NW_FOR_EACH (field, fields) {
        float number = nw_prototxt_as_float(*field);
        if (!(number > 0))
            nw_prototxt_fail(*field, "must be above 0");
        NW_PUSH(call->job, numbers, number);
    }
    return numbers;
}

/* All but 1, each once. */
static float_list aspect_ratios(const nw_caffe_call *call) {
    static const double closest = 1e-6;
    float_list given = positive_numbers(call, "aspect_ratio"), ratios = {0};
    bool flips = nw_prototxt_flag(call->param, "flip", true);
    NW_FOR_EACH (ratio, given) {
        bool known = fabsf(*ratio - 1) < closest;
        NW_FOR_EACH (other, ratios)
            known |= fabsf(*ratio - *other) < closest;
        for (int i = 0; !known && i <= flips; i++)
            NW_PUSH(call->job, ratios, i == 0 ? *ratio : 1 / *ratio);
    }
    return ratios;
}

/* Of the boxes at each place, in pixels. The fork drops the fractions of the sizes. */
static pair_list box_sizes(const nw_caffe_call *call) {
    float_list smallest = positive_numbers(call, "min_size");
    float_list largest = positive_numbers(call, "max_size"), ratios = aspect_ratios(call);
    NW_CAFFE_VALID(call,
                   smallest.count > 0 && (largest.count == 0 || largest.count == smallest.count),
                   "it needs a 'min_size', and a 'max_size' for each or for none");
    pair_list sizes = {0};
    for (int i = 0; i < smallest.count; i++) {
        double side = truncf(smallest.items[i]);
        NW_PUSH(call->job, sizes, (pair){{side, side}});
        if (largest.count > 0) {
            double between = sqrt(side * truncf(largest.items[i]));
            NW_PUSH(call->job, sizes, (pair){{between, between}});
        }
        NW_FOR_EACH (ratio, ratios)
            NW_PUSH(call->job, sizes, (pair){{side * sqrtf(*ratio), side / sqrtf(*ratio)}});
    }
    return sizes;
}

/* One field for both directions, or else one for each. */
static pair read_pair(const nw_caffe_call *call, const char *both, const char *across,
                      const char *down, pair otherwise) {
    bool joint = nw_caffe_numbers(call, both).count > 0;
    pair given = {{nw_prototxt_float(call->param, joint ? both : across, NAN),
                   nw_prototxt_float(call->param, joint ? both : down, NAN)}};
    if (isnan(given.of[0]) && isnan(given.of[1]))
        return otherwise;
    NW_CAFFE_VALID(call, given.of[0] > 0 && given.of[1] > 0,
                   "it needs a '%s', or a '%s' and a '%s', above 0", both, across, down);
    return given;
}

/* A constant: the corners of every box, as fractions of the image, and then their variances. */
static nw_value *prior_box(nw_caffe_call *call) {
    const nw_shape *picture = &call->in[1]->type.shape;
    NW_CAFFE_VALID(call, call->shape->rank == 4 && picture->rank == 4,
                   "its bottoms must have 4 axes");
    int width = call->shape->dims[3], height = call->shape->dims[2];
    pair image =
        read_pair(call, "img_size", "img_w", "img_h", (pair){{picture->dims[3], picture->dims[2]}});
    pair step = read_pair(call, "step", "step_w", "step_h",
                          (pair){{image.of[0] / width, image.of[1] / height}});
    double offset = nw_prototxt_float(call->param, "offset", 0.5F);
    bool clips = nw_prototxt_flag(call->param, "clip", false);
    pair_list sizes = box_sizes(call);
    float_list variances = positive_numbers(call, "variance");
    if (variances.count == 0)
        NW_PUSH(call->job, variances, 0.1F);
    NW_CAFFE_VALID(call, variances.count == 1 || variances.count == 4, "it takes 1 variance or 4");

    nw_shape_check(call->job, &NW_SHAPE(2, height, width, sizes.count, 4));
    int count = height * width * sizes.count * 4;
    float *numbers = NW_NEW_ARRAY(call->job, float, 2 * (size_t)count);
    for (int i = 0; i < count; i++) {
        int box = i / 4, cell = box / sizes.count, direction = i % 2;
        int place = direction == 0 ? cell % width : cell / width;
        double half = sizes.items[box % sizes.count].of[direction] / 2;
        double corner = (place + offset) * step.of[direction] + (i % 4 < 2 ? -half : half);
        corner /= image.of[direction];
        numbers[i] = (float)(clips ? fmin(fmax(corner, 0), 1) : corner);
        numbers[count + i] = variances.items[i % variances.count];
    }
    return nw_constant(call->graph, (nw_type){NW_F32, NW_SHAPE(1, 2, count)}, numbers);
}

/* A bottom with so many numbers for each image, prior and class, as [images, classes, priors, n].
 */
static nw_value *by_class(const nw_caffe_call *call, int bottom, int priors, int classes, int n) {
    const nw_shape *given = &call->in[bottom]->type.shape;
    nw_shape shape = NW_SHAPE(call->shape->dims[0], priors, classes, n);
    nw_shape_check(call->job, &shape);
    NW_CAFFE_VALID(
        call, given->dims[0] == shape.dims[0] && nw_shape_count(given) == nw_shape_count(&shape),
        "a bottom of %s does not fit %d priors and the classes", nw_shape_text(call->job, given),
        priors);
    return nw_transpose(call->graph, nw_reshape(call->graph, call->in[bottom], shape),
                        (int[]){0, 2, 1, 3});
}

/* Part 0 is the corners, and part 1 the variances. */
static nw_value *prior_part(const nw_caffe_call *call, int part, int priors) {
    nw_value *x = nw_slice(call->graph, call->in[2], (nw_slice_attrs){0, 0, 1, 1});
    x = nw_slice(call->graph, x, (nw_slice_attrs){1, part, 1, 1});
    return nw_reshape(call->graph, x, NW_SHAPE(priors, 4));
}

static nw_value *decode(const nw_caffe_call *call, nw_value *codes, int priors) {
    enum { CORNER = 1, CENTER_SIZE, CORNER_SIZE };
    static const char *const names[] = {"", "CORNER", "CENTER_SIZE", "CORNER_SIZE", NULL};
    nw_graph *graph = call->graph;
    int coding = nw_prototxt_enum(call->param, "code_type", names, CORNER);
    if (!nw_prototxt_flag(call->param, "variance_encoded_in_target", false))
        codes = nw_binary(graph, NW_FN_MULTIPLY, codes, prior_part(call, 1, priors));
    nw_value *corners = prior_part(call, 0, priors);
    nw_value *low = nw_slice_channels(graph, corners, 0, 2),
             *high = nw_slice_channels(graph, corners, 2, 2);
    nw_value *sizes = nw_binary(graph, NW_FN_SUBTRACT, high, low);
    if (coding == CENTER_SIZE) {
        nw_value *sums = nw_binary(graph, NW_FN_ADD, low, high);
        return nw_decode_boxes(graph, codes, nw_with_scalar(graph, NW_FN_MULTIPLY, sums, 0.5),
                               sizes);
    }
    if (coding == CORNER_SIZE)
        codes = nw_binary(graph, NW_FN_MULTIPLY, codes,
                          nw_concat(graph, (nw_value *[]){sizes, sizes}, 2, 1));
    return nw_binary(graph, NW_FN_ADD, codes, corners);
}

/* A negative one, or none, is no limit. */
static int limit(const nw_caffe_call *call, nw_prototxt *message, const char *name) {
    int count = nw_prototxt_int(message, name, -1);
    NW_CAFFE_VALID(call, count != 0, "a '%s' of 0 leaves no detections", name);
    return count < 0 ? INT_MAX : count;
}

static nw_suppress_attrs read_suppression(const nw_caffe_call *call, float *most_overlap) {
    nw_prototxt *nms = nw_prototxt_message(call->param, "nms_param");
    float threshold = nw_prototxt_float(call->param, "confidence_threshold", -FLT_MAX);
    nw_suppress_attrs attrs = {.candidates = limit(call, nms, "top_k"),
                               .capacity = limit(call, call->param, "keep_top_k"),
                               .least_score = nextafterf(threshold, INFINITY),
                               .decay = nw_prototxt_float(nms, "eta", 1)};
    *most_overlap = nw_prototxt_float(nms, "nms_threshold", 0.3F);
    NW_CAFFE_VALID(call, *most_overlap >= 0 && attrs.decay > 0 && attrs.decay <= 1,
                   "'nms_threshold' must be at least 0, and 'eta' above 0 and at most 1");
    return attrs;
}

/* The constant 0, 1, 2... of `count` numbers, which leaves out `skipped`. */
static nw_value *counting(nw_graph *graph, int count, int skipped) {
    int32_t *numbers = NW_NEW_ARRAY(graph->job, int32_t, count);
    for (int i = 0; i < count; i++)
        numbers[i] = i + (i >= skipped);
    return nw_constant(graph, (nw_type){NW_I32, NW_SHAPE(count)}, numbers);
}

/* Rows of image, label, score and corners: by image, then by label, then the best first. With no
 * detection at all, there is a row for each image, with -1 after its number. */
static nw_value *list_detections(nw_caffe_call *call, nw_detections best, nw_value *labels) {
    nw_graph *graph = call->graph;
    nw_shape shape = best.found->type.shape;
    int images = shape.dims[0], rows = nw_shape_count(&shape);
    nw_value *image = nw_reshape(graph, counting(graph, images, INT_MAX), NW_SHAPE(images, 1));
    nw_value *rank = nw_with_scalar(graph, NW_FN_MULTIPLY, image, nw_channels(labels));
    rank = nw_select(graph, best.found, nw_binary(graph, NW_FN_ADD, rank, best.classes),
                     nw_scalar(graph, NW_I32, INT32_MAX));
    nw_value *order = nw_top_k(graph, nw_reshape(graph, rank, NW_SHAPE(rows)),
                               (nw_top_k_attrs){.count = rows, .ascending = true});

    nw_value *columns[] = {nw_expand(graph, image, shape),
                           nw_gather(graph, labels, best.classes, 0), best.scores, best.boxes};
    for (int i = 0; i < NW_COUNT_OF(columns); i++) {
        int width = nw_shape_count(&columns[i]->type.shape) / rows;
        columns[i] = nw_reshape(graph, nw_cast(graph, columns[i], NW_F32), NW_SHAPE(rows, width));
    }
    nw_value *table =
        nw_gather(graph, nw_concat(graph, columns, NW_COUNT_OF(columns), 1), order, 0);

    nw_value *count = nw_reduce(graph, nw_cast(graph, best.found, NW_I32), NW_SUM, 3);
    nw_value *none = nw_with_scalar(graph, NW_FN_EQUAL, count, 0);
    nw_value *empty = nw_reshape(graph, counting(graph, rows, INT_MAX), NW_SHAPE(rows, 1));
    empty = nw_pad(graph, nw_cast(graph, empty, NW_F32), nw_scalar(graph, NW_F32, -1),
                   (nw_pad_attrs){.mode = NW_PAD_CONSTANT, .end[1] = nw_channels(table) - 1});
    call->out[0] = nw_raise(graph, nw_select(graph, none, empty, table), 4);
    nw_caffe_size_by_data(call, 0, 2,
                          nw_select(graph, none, nw_scalar(graph, NW_I32, images), count));
    return call->out[0];
}

static nw_value *detection_output(nw_caffe_call *call) {
    /* These are for files and windows that the fork writes on the side. */
    static const char *const reporting[] = {"save_output_param", "visualize", "visualize_threshold",
                                            "save_file", NULL};
    nw_graph *graph = call->graph;
    nw_prototxt_ignore(call->param, reporting);
    nw_caffe_check_rank(call, 2, 4);
    const nw_shape *given = &call->in[2]->type.shape;
    NW_CAFFE_VALID(call, given->rank >= 3 && given->dims[1] == 2 && given->dims[2] % 4 == 0,
                   "its third bottom is %s, which no PriorBox gives",
                   nw_shape_text(call->job, given));
    int priors = given->dims[2] / 4, classes = nw_caffe_size(call, "num_classes", 0);
    bool shared = nw_prototxt_flag(call->param, "share_location", true);
    nw_value *codes = by_class(call, 0, priors, shared ? 1 : classes, 4);
    nw_value *scores = by_class(call, 1, priors, classes, 1);
    scores = nw_reshape(graph, scores, NW_SHAPE(call->shape->dims[0], classes, priors));

    int background = nw_prototxt_int(call->param, "background_label_id", 0);
    background = background < 0 ? INT_MAX : background;
    nw_value *labels = counting(graph, classes - (background < classes), background);
    NW_CAFFE_VALID(call, nw_channels(labels) > 0, "its only class is the background");
    nw_value *boxes = decode(call, shared ? codes : nw_gather(graph, codes, labels, 1), priors);
    float most_overlap = 0;
    nw_suppress_attrs attrs = read_suppression(call, &most_overlap);
    scores = nw_gather(graph, scores, labels, 1);
    return list_detections(
        call, nw_detect(graph, boxes, scores, most_overlap, attrs, attrs.capacity), labels);
}

const nw_caffe_kind nw_caffe_detection[] = {
    {"DetectionOutput", "detection_output_param", 3, 3, detection_output, 0},
    {"PriorBox", "prior_box_param", 2, 2, prior_box, 0},
    {0},
};
