#include "lower/variables.h"

/* Whether the variable's old value is spent by the time that the buffer is first written. */
static bool can_take_over(const nw_program *program, const nw_buffer *buffer,
                          const nw_buffer *variable, int first_step) {
    if (buffer->first_step < first_step)
        return false;
    bool written = false;
    for (int index = buffer->first_step; index < program->steps.count; index++) {
        const nw_step *step = &program->steps.items[index];
        bool writes = step->output.buffer == buffer;
        for (int i = 0; i < NW_MAX_INPUTS && (written || writes); i++) {
            const nw_view *input = &step->inputs[i];
            if (writes && input->buffer == buffer)
                return false; /* One part of a concat made from another: the checker cannot tell. */
            if (input->buffer == variable &&
                (written || !(step->in_place & 1U << i) || input->dtype != step->output.dtype ||
                 !nw_layout_equal(&input->layout, &step->output.layout)))
                return false;
        }
        written |= writes;
    }
    return written;
}

static void redirect(nw_view *views, int count, const nw_buffer *from, nw_buffer *to) {
    for (int i = 0; i < count; i++)
        if (views[i].buffer == from)
            views[i].buffer = to;
}

void nw_assign_variables(nw_lowering *lowering, const nw_view *variables, nw_view *values,
                         int count, int first_step) {
    nw_program *program = lowering->program;
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < count; j++) {
            if (values[i].buffer != variables[j].buffer || nw_view_equal(&values[i], &variables[i]))
                continue;
            nw_view saved = nw_new_view(lowering, NW_BUFFER_TEMPORARY, nw_view_type(&values[i]));
            nw_add_copy(lowering, &values[i], &saved);
            values[i] = saved;
        }
    }
    for (int i = 0; i < count; i++) {
        const nw_buffer *buffer = values[i].buffer;
        if (buffer->kind != NW_BUFFER_TEMPORARY || !nw_fills_its_buffer(&values[i]) ||
            !can_take_over(program, buffer, variables[i].buffer, first_step))
            continue;
        for (int index = buffer->first_step; index < program->steps.count; index++) {
            nw_step *step = &program->steps.items[index];
            redirect(step->inputs, NW_MAX_INPUTS, buffer, variables[i].buffer);
            redirect(&step->output, 1, buffer, variables[i].buffer);
        }
        redirect(values, count, buffer, variables[i].buffer);
    }
    for (int i = 0; i < count; i++)
        nw_add_copy(lowering, &values[i], &variables[i]);
}
