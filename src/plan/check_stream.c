/* It drives the stream as a run would, and judges each call by the steps alone. */
#include "plan/check_stream.h"

#include "program/stream.h"

/* The elements of its tensor that a window holds. */
typedef struct {
    int64_t begin, end;
} stretch;

static int64_t row_length(const nw_view *image) {
    return nw_shape_span(&image->layout.shape, 2, 4);
}

static const char *read_fault(const nw_step *step, int operand, const nw_call *call, stretch held) {
    const nw_view *image = &step->inputs[operand];
    int height = image->layout.shape.dims[1], own_height = step->output.layout.shape.dims[1];
    nw_slide slide = operand == 0 ? step->rows : nw_pointwise_slide(height);
    if (call->skipped[operand] != held.begin)
        return "is read at the wrong place";
    for (int item = call->begin; item < call->end; item++) {
        for (int tap = 0; tap < slide.taps; tap++) {
            int y = nw_tap_position(&slide, item % own_height, tap);
            int64_t start = ((int64_t)(item / own_height) * height + y) * row_length(image);
            if (y >= 0 && y < height && (start < held.begin || start >= held.end))
                return "lacks a row that is read";
        }
    }
    return NULL;
}

/* The driver moves what it keeps to the window's start, and the new rows must follow that. */
static const char *write_fault(const nw_step *step, const nw_call *call, stretch *held) {
    const nw_view *image = &step->output;
    stretch made = {call->begin * row_length(image), call->end * row_length(image)};
    bool keeps_rows = call->out_skipped != made.begin;
    if (keeps_rows && (call->out_skipped < held->begin || made.begin != held->end))
        return "keeps a row that it never held";
    *held = (stretch){call->out_skipped, made.end};
    size_t room = image->buffer->share ? image->buffer->share : image->buffer->size;
    if ((size_t)(held->end - held->begin) * (size_t)nw_dtypes[image->dtype].size > room)
        return "is too small a window";
    return NULL;
}

static const char *call_fault(const nw_step *steps, int index, const nw_call *call, stretch *held) {
    const char *fault = NULL;
    for (int operand = 0; operand < NW_MAX_INPUTS && !fault; operand++)
        for (int source = 0; source < index && !fault; source++)
            if (steps[index].inputs[operand].buffer == steps[source].output.buffer)
                fault = read_fault(&steps[index], operand, call, held[source]);
    if (!fault && steps[index].output.buffer->kind == NW_BUFFER_WINDOW)
        fault = write_fault(&steps[index], call, &held[index]);
    return fault;
}

const char *nw_stream_fault(nw_job *job, const nw_program *program, nw_step_group group) {
    const nw_step *steps = &program->steps.items[group.first];
    int finished = 0;
    for (int part = 0; part < group.parts; part++) {
        stretch held[NW_MAX_STAGES] = {{0, 0}};
        nw_stream stream = nw_stream_of(job, program, group, part);
        while (nw_stream_turn(&stream)) {
            nw_call call = {0};
            for (int index = 0; index < group.count; index++) {
                nw_stream_aim(&stream, index, &call);
                const char *fault = call_fault(steps, index, &call, held);
                if (fault)
                    return fault;
            }
            if (call.begin != finished)
                return "has its rows made out of order";
            finished = call.end;
        }
    }
    return finished == steps[group.count - 1].work ? NULL : "is left unfinished";
}
