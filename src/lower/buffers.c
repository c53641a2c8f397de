#include "lower/buffers.h"

#include "base/table.h"

typedef struct {
    nw_job *job;
    nw_program *program;
    nw_table constants[NW_SPACE_COUNT]; /* From content to buffer. */
} collection;

static void collect(void *state, nw_view *view) {
    collection *all = state;
    nw_buffer *buffer = view->buffer;
    if (!buffer || buffer->id >= 0)
        return;
    if (buffer->kind == NW_BUFFER_CONSTANT) {
        void **equal =
            nw_table_slot(all->job, &all->constants[buffer->space], buffer->data, buffer->size);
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
    nw_visit_views(program, collect, &(collection){.job = job, .program = program});
}
