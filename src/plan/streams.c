#include "plan/streams.h"

#include "program/stream.h"

enum { IMAGE_RANK = 4 };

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
    return step->rows.taps > 0 && shape->rank == IMAGE_RANK &&
           step->work == nw_shape_span(shape, 0, 2);
}

/* Whether the reader takes the image as it was written, and in step with its own rows. */
static bool reads_by_rows(const nw_step *reader, int operand, const nw_view *image) {
    const int *dims = image->layout.shape.dims, *own = reader->output.layout.shape.dims;
    return nw_view_equal(&reader->inputs[operand], image) &&
           reader->inputs[operand].dtype == image->dtype && dims[0] == own[0] &&
           dims[1] == (operand == 0 ? reader->rows.in : own[1]);
}

static bool can_be_window(const nw_stream_survey *survey, int writer, int end) {
    const nw_step *steps = survey->program->steps.items;
    const nw_view *image = &steps[writer].output;
    const nw_buffer *buffer = image->buffer;
    nw_type type = nw_view_type(image);
    int last_reader = survey->last_reader[buffer->id];
    bool can = buffer->kind == NW_BUFFER_TEMPORARY && survey->writers[buffer->id] == 1 &&
               last_reader > writer && last_reader < end && nw_layout_is_dense(&image->layout) &&
               nw_type_bytes(&type) == buffer->size;
    for (int reader = writer + 1; can && reader < end; reader++)
        for (int i = 0; can && i < NW_MAX_INPUTS; i++)
            can =
                steps[reader].inputs[i].buffer != buffer || reads_by_rows(&steps[reader], i, image);
    return can;
}

bool nw_can_stream(const nw_stream_survey *survey, int first, int count) {
    int end = first + count;
    bool can = count <= NW_MAX_STAGES && end <= survey->program->steps.count;
    for (int index = first; can && index < end; index++)
        can = works_by_rows(&survey->program->steps.items[index]);
    for (int index = first; can && index < end - 1; index++)
        can = can_be_window(survey, index, end);
    return can;
}

size_t nw_measure_windows(const nw_stream_survey *survey, nw_step_group group, size_t *bytes) {
    int rows[NW_MAX_STAGES] = {0};
    nw_stream start = nw_stream_of(survey->job, survey->program, group, 0);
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

void nw_join_stream(const nw_stream_survey *survey, nw_step_group group) {
    size_t bytes[NW_MAX_STAGES];
    nw_measure_windows(survey, group, bytes);
    for (int i = 0; i < group.count; i++) {
        nw_step *step = &survey->program->steps.items[group.first + i];
        step->group = group;
        step->in_place = 0;
        if (i < group.count - 1) {
            step->output.buffer->kind = NW_BUFFER_WINDOW;
            step->output.buffer->size = bytes[i];
        }
    }
}
