#include "plan/lifetimes.h"

/* The steps of a stream take turns, so what one touches lasts through them all. Scratch need not,
 * unless other threads are at other steps. */
static void touch_operands(const nw_step *step, int index, int if_older_than) {
    const nw_step_group *group = &step->group;
    nw_buffer *buffers[NW_MAX_INPUTS + 2] = {step->output.buffer, step->scratch.buffer};
    for (int i = 0; i < NW_MAX_INPUTS; i++)
        buffers[2 + i] = step->inputs[i].buffer;
    for (int i = 0; i < NW_COUNT_OF(buffers); i++) {
        nw_buffer *buffer = buffers[i];
        if (buffer && buffer->first_step < if_older_than) {
            bool lasts = buffer != step->scratch.buffer || group->parts > 1;
            buffer->first_step = nw_min(buffer->first_step, lasts ? group->first : index);
            buffer->last_step = nw_max(buffer->last_step,
                                       nw_max(index, lasts ? group->first + group->count - 1 : 0));
        }
    }
}

bool nw_is_given(const nw_buffer *buffer) {
    return buffer->kind == NW_BUFFER_INPUT || buffer->kind == NW_BUFFER_STATE ||
           buffer->kind == NW_BUFFER_CONSTANT;
}

void nw_find_lifetimes(nw_program *program) {
    int end = program->steps.count;
    NW_FOR_EACH (each, program->buffers) {
        nw_buffer *buffer = *each;
        buffer->first_step = nw_is_given(buffer) ? -1 : end;
        bool lasts = buffer->kind == NW_BUFFER_INPUT
                         ? !program->reuses_inputs
                         : nw_is_given(buffer) || buffer->kind == NW_BUFFER_OUTPUT;
        buffer->last_step = lasts ? end : -1;
    }
    const nw_step *steps = program->steps.items;
    for (int index = 0; index < end; index++) {
        touch_operands(&steps[index], index, end + 1);
        /* The next turn of a loop needs again what this one took from before the loop. */
        int loop = steps[index].kernel == NW_KERNEL_END ? steps[index].jump : end;
        for (int inner = loop; inner < index; inner++)
            touch_operands(&steps[inner], index, loop);
    }
}

static bool may_overwrite(const nw_step *step, int index, const nw_buffer *buffer) {
    const nw_view *output = &step->output;
    if (!buffer || !output->buffer || buffer->last_step != index ||
        buffer->size != output->buffer->size || output->buffer->first_step != index)
        return false;
    for (int i = 0; i < NW_MAX_INPUTS; i++) {
        const nw_view *input = &step->inputs[i];
        if (input->buffer == buffer &&
            !(step->in_place & 1U << i && nw_layout_equal(&input->layout, &output->layout) &&
              nw_dtypes[input->dtype].size == nw_dtypes[output->dtype].size))
            return false;
    }
    return true;
}

const nw_buffer *nw_overwritten_by(const nw_step *step, int index) {
    for (int i = 0; i < NW_MAX_INPUTS; i++)
        if (may_overwrite(step, index, step->inputs[i].buffer))
            return step->inputs[i].buffer;
    return NULL;
}
