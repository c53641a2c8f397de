#include "plan/streams.h"

#include "base/limits.h"
#include "program/stream.h"

#include <math.h>

nw_stream_survey nw_survey_streams(nw_job *job, nw_program *program) {
    nw_stream_survey survey = {job, program, NW_NEW_ARRAY(job, int, program->buffers.count),
                               NW_NEW_ARRAY(job, int, program->buffers.count)};
    for (int index = 0; index < program->steps.count; index++) {
        const nw_step *step = &program->steps.items[index];
        for (int i = 0; i < NW_MAX_INPUTS; i++)
            if (step->inputs[i].buffer)
                survey.last_reader[step->inputs[i].buffer->id] = index;
        if (step->output.buffer)
            survey.writers[step->output.buffer->id]++;
    }
    return survey;
}

static bool works_by_rows(const nw_step *step) {
    const nw_shape *shape = &step->output.layout.shape;
    return step->rows.taps > 0 && shape->rank == NW_IMAGE_RANK &&
           step->work == nw_shape_span(shape, 0, NW_X_AXIS);
}

/* Whether the reader takes the image as it was written, and in step with its own rows. */
static bool reads_by_rows(const nw_step *reader, int operand, const nw_view *image) {
    const int *dims = image->layout.shape.dims, *own = reader->output.layout.shape.dims;
    return nw_view_equal(&reader->inputs[operand], image) &&
           reader->inputs[operand].dtype == image->dtype &&
           dims[NW_BATCH_AXIS] == own[NW_BATCH_AXIS] &&
           dims[NW_Y_AXIS] == (operand == 0 ? reader->rows.in : own[NW_Y_AXIS]);
}

static bool is_whole_image(const nw_view *view) {
    return view->layout.shape.rank == NW_IMAGE_RANK && nw_fills_its_buffer(view);
}

static bool is_read_by_rows(const nw_step *steps, int count, const nw_view *image) {
    bool is = is_whole_image(image);
    for (const nw_step *reader = steps; is && reader < steps + count; reader++)
        for (int i = 0; is && i < NW_MAX_INPUTS; i++)
            is = reader->inputs[i].buffer != image->buffer || reads_by_rows(reader, i, image);
    return is;
}

static bool can_be_window(const nw_stream_survey *survey, int writer, int end) {
    const nw_step *steps = survey->program->steps.items;
    const nw_view *image = &steps[writer].output;
    const nw_buffer *buffer = image->buffer;
    int last_reader = survey->last_reader[buffer->id];
    return buffer->kind == NW_BUFFER_TEMPORARY && survey->writers[buffer->id] == 1 &&
           last_reader > writer && last_reader < end &&
           is_read_by_rows(&steps[writer + 1], end - writer - 1, image);
}

/* A stream counts rows past the edges of its images, and each stride multiplies the count. */
static bool keeps_rows_countable(const nw_step *steps, int count) {
    enum { MARGIN = 1 << 10, MOST_ROWS = 1 << 20 };
    double beyond = MARGIN;
    for (int i = count - 1; i >= 0; i--) {
        const nw_slide *rows = &steps[i].rows;
        beyond =
            beyond * rows->stride + (double)rows->taps * rows->dilation + fabs((double)rows->pad);
    }
    return beyond <= MOST_ROWS;
}

/* Each image takes a turn for each row, and before those some to fill the windows. */
static bool is_quick_to_rehearse(const nw_step *steps, int count) {
    double rows = 0, filling = 0;
    for (const nw_step *step = steps; step < steps + count; step++) {
        rows = fmax(rows, step->work);
        filling += (step->rows.taps - 1.0) * step->rows.dilation + fmax(-step->rows.pad, 0);
    }
    rows += filling * steps->output.layout.shape.dims[NW_BATCH_AXIS];
    return rows * count * count <= NW_MAX_REHEARSAL;
}

/* A variable's next value may be written over its old one only once all that has been read. */
static bool rewrites_an_operand(const nw_step *steps, int count) {
    const nw_buffer *output = steps[count - 1].output.buffer;
    if (!nw_is_variable(output))
        return false;
    for (const nw_step *step = steps; step < steps + count; step++)
        for (int i = 0; i < NW_MAX_INPUTS; i++)
            if (step->inputs[i].buffer == output)
                return true;
    return false;
}

bool nw_can_stream(const nw_stream_survey *survey, int first, int count) {
    const nw_step *steps = &survey->program->steps.items[first];
    int end = first + count;
    bool can = count <= NW_MAX_STAGES && end <= survey->program->steps.count;
    for (int i = 0; can && i < count; i++)
        can = works_by_rows(&steps[i]);
    for (int writer = first; can && writer < end - 1; writer++)
        can = can_be_window(survey, writer, end);
    return can && keeps_rows_countable(steps, count) && is_quick_to_rehearse(steps, count) &&
           !rewrites_an_operand(steps, count);
}

size_t nw_measure_windows(const nw_stream_survey *survey, nw_step_group group, size_t *bytes) {
    int rows[NW_MAX_STAGES] = {0};
    nw_stage stages[NW_MAX_STAGES];
    nw_stream start = nw_stream_of(survey->job, survey->program, group, 0, stages);
    int work = survey->program->steps.items[group.first + group.count - 1].work;
    for (int part = 0; part < group.parts; part++) {
        nw_stream stream = start;
        stream.items = nw_share_of(work, part, group.parts);
        while (nw_stream_turn(&stream))
            for (int i = 0; i < group.count - 1; i++)
                rows[i] = nw_max(rows[i], stream.of[i].end - stream.of[i].held);
    }
    size_t total = 0;
    for (int i = 0; i < group.count - 1; i++) {
        const nw_stage *stage = &start.stages[i];
        total += bytes[i] =
            (size_t)rows[i] * (size_t)stage->row_length * (size_t)stage->element_size;
    }
    return total;
}

/* The most by which the output's end passes the lowest byte of the image that is still to be read.
 * A stage before the last reads before this turn's rows are written. */
static int64_t lead_over(const nw_stream_survey *survey, nw_step_group group,
                         const nw_view *image) {
    const nw_step *steps = &survey->program->steps.items[group.first];
    const int last = group.count - 1, height = image->layout.shape.dims[NW_Y_AXIS];
    nw_stage stages[NW_MAX_STAGES];
    nw_stream stream = nw_stream_of(survey->job, survey->program, group, 0, stages);
    int64_t written = 0, lead = -(int64_t)image->buffer->size;
    while (nw_stream_turn(&stream)) {
        for (int i = 0; i <= last; i++) {
            nw_range made = {stream.of[i].begin, stream.of[i].end};
            if (i == last)
                written =
                    (stream.image * stages[i].height + made.end) * nw_row_bytes(&steps[i].output);
            for (int operand = 0; operand < NW_MAX_INPUTS && made.begin < made.end; operand++) {
                int first = nw_max(nw_rows_read(&stages[i], operand, made).begin, 0);
                int64_t passed = written - (stream.image * height + first) * nw_row_bytes(image);
                if (steps[i].inputs[operand].buffer == image->buffer && written > 0 &&
                    passed > lead)
                    lead = passed;
            }
        }
    }
    return lead;
}

bool nw_find_overlap(const nw_stream_survey *survey, nw_step_group *group) {
    const nw_step *steps = &survey->program->steps.items[group->first];
    const nw_view *output = &steps[group->count - 1].output, *best = NULL;
    if (!is_whole_image(output) || output->buffer->first_step < group->first ||
        output->buffer->kind == NW_BUFFER_VARIABLE)
        return false;
    for (const nw_step *step = steps; step < steps + group->count; step++) {
        for (const nw_view *image = step->inputs; image < step->inputs + NW_MAX_INPUTS; image++) {
            const nw_buffer *buffer = image->buffer;
            if (buffer && buffer->first_step < group->first &&
                buffer->last_step < group->first + group->count &&
                (!best || buffer->size > best->buffer->size) &&
                is_read_by_rows(steps, group->count, image))
                best = image;
        }
    }
    if (!best)
        return false;
    int64_t unit = survey->program->target->alignment, lead = lead_over(survey, *group, best);
    group->consumed = best->buffer;
    group->lead = (ptrdiff_t)((lead > 0 ? lead + unit - 1 : lead) / unit * unit);
    return group->lead < (ptrdiff_t)output->buffer->size;
}

void nw_join_group(const nw_stream_survey *survey, nw_step_group group) {
    size_t bytes[NW_MAX_STAGES];
    if (group.count > 1)
        nw_measure_windows(survey, group, bytes);
    for (int i = 0; i < group.count; i++) {
        nw_step *step = &survey->program->steps.items[group.first + i];
        step->group = group;
        step->in_place = group.band > 0 ? 0 : step->in_place;
        if (i < group.count - 1) {
            step->output.buffer->kind = NW_BUFFER_WINDOW;
            step->output.buffer->size = bytes[i];
        }
    }
}
