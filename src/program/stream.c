#include "program/stream.h"

static nw_stage stage_of(nw_job *job, const nw_step *steps, int index) {
    const nw_step *step = &steps[index];
    const nw_buffer *output = step->output.buffer;
    nw_stage stage = {.height = step->output.layout.shape.dims[NW_Y_AXIS],
                      .row_length = nw_row_length(&step->output),
                      .element_size = nw_dtypes[step->output.dtype].size,
                      .stride = step->rows.stride,
                      .pad = step->rows.pad,
                      .reach = (step->rows.taps - 1) * step->rows.dilation + 1};
    if (output->kind == NW_BUFFER_WINDOW) {
        stage.window = nw_narrow(job, (int64_t)output->offset);
        stage.window_share = nw_narrow(job, (int64_t)output->share);
    }
    for (int operand = 0; operand < NW_MAX_INPUTS; operand++)
        for (int source = 0; step->inputs[operand].buffer && source < index; source++)
            if (step->inputs[operand].buffer == steps[source].output.buffer)
                stage.sources[operand] = (int8_t)(source + 1);
    return stage;
}

nw_stream nw_stream_of(nw_job *job, const nw_program *program, nw_step_group group, int part,
                       nw_stage *stages) {
    const nw_step *steps = &program->steps.items[group.first];
    for (int i = 0; i < group.count; i++)
        stages[i] = stage_of(job, steps, i);
    return (nw_stream){.stages = stages,
                       .count = group.count,
                       .band = group.band,
                       .part = part,
                       .items = nw_share_of(steps[group.count - 1].work, part, group.parts)};
}
