/* Operators that pick the best: TOPK_V2, and the end of the Object Detection API's models. */
#include "import/detection.h"
#include "import/arrange.h"
#include "import/quantized.h"
#include "import/tflite/operator.h"

#include <limits.h>

static nw_value *top_k(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    NW_VALID(call->job, call->output_count == 2, "it needs two outputs");
    int axis = nw_rank_from(call->job, call->in[0], 1) - 1;
    nw_top_k_attrs attrs = {.axis = axis, .count = nw_tflite_known_int(call, 1)};
    nw_value *positions = nw_top_k(graph, call->in[0], attrs);
    call->out[1] = nw_cast(graph, positions, call->outputs[1]->type.dtype);
    return nw_gather_along(graph, call->in[0], positions, axis);
}

enum { CODES, SCORES, ANCHORS };

static nw_value *real_input(const nw_tflite_call *call, int input, int rank) {
    nw_value *x = nw_tflite_ranked(call, input, rank);
    const nw_tflite_tensor *tensor = call->inputs[input];
    if (x->type.dtype == NW_F32)
        return x;
    NW_SUPPORTED(call->job, tensor->channels.count == 1, "an input of %s without a single scale",
                 nw_type_text(call->job, &x->type));
    return nw_dequantize(call->graph, (nw_quantized){x, .quantization = tensor->quantization});
}

static int positive(nw_tflite_call *call, const char *name, int otherwise) {
    int number = nw_tflite_int(call, name, otherwise);
    NW_VALID(call->job, number > 0, "its %s is %d", name, number);
    return number;
}

/* To [1, 1, boxes, 4]. Any numbers after a code's first four are key points. */
static nw_value *decoded_boxes(nw_tflite_call *call) {
    static const char *const names[] = {"y_scale", "x_scale", "h_scale", "w_scale"};
    nw_graph *graph = call->graph;
    nw_value *codes = real_input(call, CODES, 3), *anchors = real_input(call, ANCHORS, 2);
    const int *dims = codes->type.shape.dims;
    NW_VALID(call->job,
             dims[0] == 1 && dims[1] > 0 && dims[2] >= 4 &&
                 nw_shape_equal(&anchors->type.shape, &NW_SHAPE(dims[1], 4)),
             "its boxes are %s and its anchors %s", nw_shape_text(call->job, &codes->type.shape),
             nw_shape_text(call->job, &anchors->type.shape));
    float *scales = NW_NEW_ARRAY(call->job, float, 4);
    for (int i = 0; i < 4; i++) {
        scales[i] = nw_tflite_float(call, names[i], 0);
        NW_VALID(call->job, scales[i] != 0, "its %s is missing or zero", names[i]);
    }
    codes = nw_binary(graph, NW_FN_DIVIDE, nw_slice(graph, codes, (nw_slice_attrs){2, 0, 4, 1}),
                      nw_constant(graph, (nw_type){NW_F32, NW_SHAPE(4)}, scales));
    nw_value *centres = nw_slice_channels(graph, anchors, 0, 2),
             *sizes = nw_slice_channels(graph, anchors, 2, 2);
    return nw_raise(graph, nw_decode_boxes(graph, codes, centres, sizes), 4);
}

/* To [1, boxes, classes], without the background's column. */
static nw_value *class_scores(nw_tflite_call *call, int boxes) {
    nw_value *scores = real_input(call, SCORES, 3);
    const int *dims = scores->type.shape.dims;
    int classes = positive(call, "num_classes", 0), background = dims[2] - classes;
    NW_VALID(call->job, dims[0] == 1 && dims[1] == boxes && (background == 0 || background == 1),
             "scores of %s do not fit %d boxes and %d classes",
             nw_shape_text(call->job, &scores->type.shape), boxes, classes);
    return nw_slice(call->graph, scores, (nw_slice_attrs){2, background, classes, 1});
}

/* The fast form: a box competes once, with its best score, and then reports its best classes. */
static nw_detections detect_once(nw_graph *graph, nw_value *boxes, nw_value *scores,
                                 float most_overlap, nw_suppress_attrs attrs, int classes_per_box) {
    int count = boxes->type.shape.dims[2];
    nw_value *highest = nw_reduce(graph, scores, NW_MAXIMUM, 1U << 2);
    nw_value *kept = nw_suppress(graph, boxes, nw_reshape(graph, highest, NW_SHAPE(1, 1, count)),
                                 nw_scalar(graph, NW_F32, most_overlap), attrs);
    kept = nw_reshape(graph, kept, NW_SHAPE(1, attrs.capacity, 1));
    scores = nw_gather_along(graph, scores, kept, 1);
    nw_top_k_attrs best = {.axis = 2, .count = nw_min(classes_per_box, nw_channels(scores))};
    nw_detections result = {.found = nw_is_kept(graph, kept),
                            .classes = nw_top_k(graph, scores, best)};
    result.scores = nw_gather_along(graph, scores, result.classes, 2);
    result.boxes = nw_gather_along(graph, nw_reshape(graph, boxes, NW_SHAPE(1, count, 4)), kept, 1);
    return result;
}

/* From a row for each detection to `room`, which is [1, detections, classes for each, numbers], and
 * then to an output with one axis for the middle two. What is not found is zero. */
static nw_value *lay_out(nw_graph *graph, nw_value *x, nw_value *found, int classes,
                         nw_shape room) {
    int rows = nw_shape_count(&found->type.shape), numbers = room.dims[3];
    nw_shape own = NW_SHAPE(1, rows, nw_shape_count(&x->type.shape) / rows / numbers, numbers);
    x = nw_reshape(graph, nw_cast(graph, x, NW_F32), own);
    x = nw_select(graph, nw_reshape(graph, found, NW_SHAPE(rows, 1, 1)), x,
                  nw_scalar(graph, NW_F32, 0));
    x = nw_expand(graph, x, NW_SHAPE(1, rows, classes, numbers));
    nw_pad_attrs rest = {NW_PAD_CONSTANT, .end = {0, room.dims[1] - rows, room.dims[2] - classes}};
    x = nw_pad(graph, x, NULL, rest);
    int slots = room.dims[1] * room.dims[2];
    return nw_reshape(graph, x, numbers > 1 ? NW_SHAPE(1, slots, numbers) : NW_SHAPE(1, slots));
}

static nw_value *post_process(nw_tflite_call *call) {
    nw_graph *graph = call->graph;
    NW_VALID(call->job, call->output_count == 4, "it needs four outputs");
    nw_tflite_read_custom_options(call);
    /* These instruct the converter. */
    nw_tflite_ignore(call, "_output_quantized");
    nw_tflite_ignore(call, "_output_shapes");
    nw_tflite_ignore(call, "_output_types");
    nw_tflite_ignore(call, "_support_output_type_float_in_quantized_op");
    int most = positive(call, "max_detections", 0);
    int classes_per_box = positive(call, "max_classes_per_detection", 0);
    int per_class = nw_tflite_int(call, "detections_per_class", 100);
    bool regular = nw_tflite_flag(call, "use_regular_nms", false);
    float most_overlap = nw_tflite_float(call, "nms_iou_threshold", 0);
    nw_suppress_attrs attrs = {.candidates = INT_MAX,
                               .capacity = regular ? per_class : most,
                               .least_score = nw_tflite_float(call, "nms_score_threshold", 0),
                               .decay = 1};
    NW_VALID(call->job, attrs.capacity > 0, "its detections_per_class is %d", per_class);
    NW_VALID(call->job, most_overlap > 0 && most_overlap <= 1, "its nms_iou_threshold is %g",
             most_overlap);
    nw_shape room = NW_SHAPE(1, most, classes_per_box, 4);
    nw_shape_check(call->job, &room);

    nw_value *boxes = decoded_boxes(call), *scores = class_scores(call, boxes->type.shape.dims[2]);
    nw_detections best;
    if (regular) {
        best = nw_detect(graph, boxes, nw_transpose(graph, scores, (int[]){0, 2, 1}), most_overlap,
                         attrs, most);
        room = NW_SHAPE(1, most * classes_per_box, 1, 4);
    } else {
        best = detect_once(graph, boxes, scores, most_overlap, attrs, classes_per_box);
    }
    int classes = regular ? 1 : nw_channels(best.classes);
    boxes = lay_out(graph, best.boxes, best.found, classes, room);
    room.dims[3] = 1;
    call->out[1] = lay_out(graph, best.classes, best.found, classes, room);
    call->out[2] = lay_out(graph, best.scores, best.found, classes, room);
    nw_value *count = nw_reduce(graph, nw_cast(graph, best.found, NW_F32), NW_SUM, 1U << 1);
    call->out[3] = nw_reshape(graph, count, NW_SHAPE(1));
    return boxes;
}

const nw_tflite_operator nw_tflite_detection[] = {
    {"TFLite_Detection_PostProcess", NW_TFLITE_ANY, 3, 3, post_process, 0},
    {"TOPK_V2", NW_TFLITE_ANY, 2, 2, top_k, 0},
    {0},
};
