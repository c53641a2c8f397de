/* It drives the stream as a run would, and judges each call by the steps alone. */
#include "plan/check_stream.h"

#include "program/stream.h"

/* The elements of its tensor that a window holds. */
typedef struct {
    int64_t begin, end;
} stretch;

static const char *read_fault(const nw_step *step, int operand, const nw_call *call, stretch held) {
    const nw_view *image = &step->inputs[operand];
    int height = image->layout.shape.dims[NW_Y_AXIS],
        own_height = step->output.layout.shape.dims[NW_Y_AXIS];
    nw_slide slide = operand == 0 ? step->rows : nw_pointwise_slide(height);
    if (call->skipped[operand] != held.begin)
        return "is read at the wrong place";
    for (int item = call->begin; item < call->end; item++) {
        for (int tap = 0; tap < slide.taps; tap++) {
            int y = nw_tap_position(&slide, item % own_height, tap);
            int64_t start = ((int64_t)(item / own_height) * height + y) * nw_row_length(image);
            if (y >= 0 && y < height && (start < held.begin || start >= held.end))
                return "lacks a row that is read";
        }
    }
    return NULL;
}

/* The driver moves what it keeps to the window's start, and the new rows must follow that. */
static const char *write_fault(const nw_step *step, const nw_call *call, stretch *held) {
    const nw_view *image = &step->output;
    int64_t row = nw_row_length(image);
    stretch made = {call->begin * row, call->end * row};
    bool keeps_rows = call->out_skipped != made.begin;
    if (keeps_rows && (call->out_skipped < held->begin || made.begin != held->end))
        return "keeps a row that it never held";
    *held = (stretch){call->out_skipped, made.end};
    if ((size_t)(held->end - held->begin) * (size_t)nw_dtypes[image->dtype].size >
        nw_part_bytes(image->buffer))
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

/* Whether a call reads, of an operand outside the stream, any of these bytes of the arena. Unless
 * that is a dense image, read row by row, all of it counts. */
static bool reads_within(const nw_step *step, int operand, const nw_call *call, stretch bytes) {
    const nw_view *image = &step->inputs[operand];
    const nw_buffer *buffer = image->buffer;
    if (!buffer || buffer->kind == NW_BUFFER_CONSTANT || call->begin == call->end ||
        bytes.begin == bytes.end)
        return false;
    stretch read = {(int64_t)buffer->offset, (int64_t)(buffer->offset + buffer->size)};
    const nw_shape *shape = &image->layout.shape, *own = &step->output.layout.shape;
    nw_slide slide = operand == 0 ? step->rows : nw_pointwise_slide(own->dims[NW_Y_AXIS]);
    if (shape->rank == own->rank && shape->dims[NW_BATCH_AXIS] == own->dims[NW_BATCH_AXIS] &&
        shape->dims[NW_Y_AXIS] == slide.in && nw_layout_is_dense(&image->layout)) {
        int y = nw_max(nw_tap_position(&slide, call->begin % own->dims[NW_Y_AXIS], 0), 0);
        read.begin +=
            ((int64_t)(call->begin / own->dims[NW_Y_AXIS]) * slide.in + y) * nw_row_bytes(image);
    }
    return read.begin < read.end && read.begin < bytes.end && bytes.begin < read.end;
}

/* The bytes of the arena that the output has once this call of its step is done. */
static stretch written_after(const nw_step *step, const nw_call *call) {
    const nw_view *image = &step->output;
    int64_t start = (int64_t)image->buffer->offset;
    if (call->end > 0 && (!nw_layout_is_dense(&image->layout) || image->layout.offset != 0))
        return (stretch){start, start + (int64_t)image->buffer->size};
    return (stretch){start, start + call->end * nw_row_bytes(image)};
}

/* What one part has done so far. */
typedef struct {
    stretch held[NW_MAX_STAGES], written;
    nw_call call;
} progress;

static const char *turn_fault(const nw_step *steps, const nw_stream *stream, progress *so_far) {
    const nw_buffer *output = steps[stream->count - 1].output.buffer;
    const char *fault = NULL;
    for (int index = 0; index < stream->count && !fault; index++) {
        const nw_step *step = &steps[index];
        nw_stream_aim(stream, index, &so_far->call);
        fault = call_fault(steps, index, &so_far->call, so_far->held);
        if (index == stream->count - 1)
            so_far->written = written_after(step, &so_far->call);
        /* A stream may read other parts of the concat that it writes. A variable has none. */
        for (int i = 0; i < NW_MAX_INPUTS && !fault; i++)
            if (step->inputs[i].buffer == output
                    ? nw_is_variable(output)
                    : reads_within(step, i, &so_far->call, so_far->written))
                fault = "overwrites rows that are still to be read";
    }
    return fault;
}

const char *nw_stream_fault(nw_job *job, const nw_program *program, nw_step_group group) {
    const nw_step *steps = &program->steps.items[group.first];
    int finished = 0;
    for (int part = 0; part < group.parts; part++) {
        progress so_far = {.written = {0, 0}};
        nw_stage stages[NW_MAX_STAGES];
        nw_stream stream = nw_stream_of(job, program, group, part, stages);
        while (nw_stream_turn(&stream)) {
            const char *fault = turn_fault(steps, &stream, &so_far);
            if (fault)
                return fault;
            if (so_far.call.begin != finished)
                return "has its rows made out of order";
            finished = so_far.call.end;
        }
    }
    return finished == steps[group.count - 1].work ? NULL : "is left unfinished";
}
