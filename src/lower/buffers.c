#include "lower/buffers.h"

#include "base/table.h"

typedef struct {
    nw_job *job;
    nw_program *program;
    nw_table constants; /* From content to buffer. */
} collection;

static void collect(collection *all, nw_view *view) {
    nw_buffer *buffer = view->buffer;
    if (!buffer || buffer->id >= 0)
        return;
    if (buffer->kind == NW_BUFFER_CONSTANT) {
        void **equal = nw_table_slot(all->job, &all->constants, buffer->data, buffer->size);
        if (*equal) {
            view->buffer = *equal;
            return;
        }
        *equal = buffer;
    }
    buffer->id = all->program->buffers.count;
    NW_PUSH(all->job, all->program->buffers, buffer);
}

void nw_collect_buffers(nw_job *job, nw_program *program) {
    collection all = {.job = job, .program = program};
    NW_FOR_EACH (input, program->inputs)
        collect(&all, &input->view);
    NW_FOR_EACH (state, program->states) {
        collect(&all, &state->view);
        collect(&all, &state->initial);
    }
    NW_FOR_EACH (step, program->steps) {
        for (int i = 0; i < NW_MAX_INPUTS; i++)
            collect(&all, &step->inputs[i]);
        collect(&all, &step->output);
        collect(&all, &step->scratch);
    }
    NW_FOR_EACH (output, program->outputs)
        collect(&all, &output->view);
}
