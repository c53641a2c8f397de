#include "plan/plan.h"

#include "plan/lifetimes.h"
#include "plan/place.h"

/* A block is a buffer, and those that take over its bytes in turn. */
typedef struct {
    nw_block *blocks;
    int count;
    nw_block **of_buffer;
    nw_space space;
} block_set;

static void add_buffer(block_set *set, const nw_program *program, const nw_buffer *buffer,
                       const nw_buffer *predecessor) {
    if (!buffer || buffer->space != set->space || set->of_buffer[buffer->id] ||
        buffer->kind == NW_BUFFER_STATE)
        return;
    nw_block *block = predecessor ? set->of_buffer[predecessor->id] : &set->blocks[set->count++];
    if (!predecessor)
        *block = (nw_block){nw_aligned(program, buffer->size), buffer->first_step, .offset = 0};
    block->last_step = buffer->last_step;
    set->of_buffer[buffer->id] = block;
}

static block_set form_blocks(nw_job *job, const nw_program *program, nw_space space) {
    block_set set = {NW_NEW_ARRAY(job, nw_block, program->buffers.count), 0,
                     NW_NEW_ARRAY(job, nw_block *, program->buffers.count), space};
    NW_FOR_EACH (buffer, program->buffers)
        if ((*buffer)->kind == NW_BUFFER_INPUT)
            add_buffer(&set, program, *buffer, NULL);
    for (int index = 0; index < program->steps.count; index++) {
        const nw_step *step = &program->steps.items[index];
        /* All that a group writes is born with it, and blocks come in the order of their births. */
        for (int i = 0; index == step->group.first && i < step->group.count; i++) {
            add_buffer(&set, program, step[i].output.buffer,
                       nw_overwritten_by(&step[i], index + i));
            add_buffer(&set, program, step->group.parts > 1 ? step[i].scratch.buffer : NULL, NULL);
        }
        if (step->group.consumed && space == NW_HOST &&
            index == step->group.first + step->group.count - 1) {
            nw_block *block = set.of_buffer[step->output.buffer->id];
            block->consumed = set.of_buffer[step->group.consumed->id];
            block->lead = step->group.lead;
        }
        add_buffer(&set, program, step->scratch.buffer, NULL);
    }
    NW_FOR_EACH (buffer, program->buffers) /* Empty ones, which no step writes. */
        if (!nw_is_given(*buffer))
            add_buffer(&set, program, *buffer, NULL);
    return set;
}

static const nw_buffer *on_host(const nw_buffer *buffer) {
    return buffer && buffer->space == NW_HOST ? buffer : NULL;
}

/* A tensor counts from the step that writes it, even where its buffer, a concat's, is older. */
static void find_peak(nw_job *job, nw_program *program) {
    size_t *released = NW_NEW_ARRAY(job, size_t, program->steps.count + 1);
    size_t *filled = NW_NEW_ARRAY(job, size_t, program->buffers.count);
    size_t live = 0;
    NW_FOR_EACH (each, program->buffers) {
        const nw_buffer *buffer = *each;
        if (nw_is_given(buffer) && buffer->kind != NW_BUFFER_CONSTANT && buffer->last_step >= 0) {
            live += filled[buffer->id] = buffer->size;
            released[buffer->last_step] += buffer->size;
        }
    }
    program->lower_bound_bytes = live;
    program->peak_step = -1;
    for (int index = 0; index < program->steps.count; index++) {
        const nw_step *step = &program->steps.items[index];
        const nw_buffer *output = on_host(step->output.buffer);
        size_t added = 0;
        if (output && filled[output->id] < output->size) {
            added = output->kind == NW_BUFFER_WINDOW ? output->size : nw_view_bytes(&step->output);
            filled[output->id] += added;
            released[output->last_step] += added;
        }
        const nw_buffer *under = output && output->kind != NW_BUFFER_WINDOW && step->group.consumed
                                     ? step->group.consumed
                                     : nw_overwritten_by(step, index);
        size_t shared = !under ? 0 : under->size < added ? under->size : added;
        size_t during = live + added - shared +
                        (on_host(step->scratch.buffer) ? step->scratch.buffer->size : 0);
        if (during > program->lower_bound_bytes) {
            program->lower_bound_bytes = during;
            program->peak_step = index;
        }
        live = live + added - released[index];
    }
}

/* Each thread has scratch and windows of its own, on cache lines of their own. */
static void multiply_by_parts(const nw_program *program, nw_buffer *buffer, int parts) {
    if (!buffer || parts == 1)
        return;
    buffer->share = nw_aligned(program, buffer->size);
    buffer->size = buffer->share * (size_t)parts;
}

/* Returns the end of the last. */
static size_t place_temporaries(nw_job *job, const nw_program *program, nw_space space,
                                size_t start) {
    block_set set = form_blocks(job, program, space);
    size_t bytes = nw_place_blocks(job, set.blocks, set.count);
    NW_FOR_EACH (buffer, program->buffers)
        if (set.of_buffer[(*buffer)->id])
            (*buffer)->offset = start + set.of_buffer[(*buffer)->id]->offset;
    return start + bytes;
}

static size_t place_constants(const nw_program *program, nw_space space) {
    size_t end = 0;
    NW_FOR_EACH (each, program->buffers) {
        nw_buffer *buffer = *each;
        if (buffer->kind == NW_BUFFER_CONSTANT && buffer->space == space) {
            buffer->offset = nw_aligned(program, end);
            end = buffer->offset + buffer->size;
        }
    }
    return end;
}

void nw_plan(nw_job *job, nw_program *program) {
    NW_FOR_EACH (step, program->steps) {
        multiply_by_parts(program, step->scratch.buffer, step->group.parts);
        if (step->output.buffer && step->output.buffer->kind == NW_BUFFER_WINDOW)
            multiply_by_parts(program, step->output.buffer, step->group.parts);
    }
    nw_find_lifetimes(program);
    program->state_bytes = 0;
    NW_FOR_EACH (state, program->states) {
        state->view.buffer->offset = program->state_bytes;
        program->state_bytes += nw_aligned(program, state->view.buffer->size);
    }
    program->arena_bytes = place_temporaries(job, program, NW_HOST, program->state_bytes);
    program->device_arena_bytes = place_temporaries(job, program, NW_DEVICE, 0);
    program->weights_bytes = place_constants(program, NW_HOST);
    program->device_weights_bytes = place_constants(program, NW_DEVICE);
    find_peak(job, program);
}
