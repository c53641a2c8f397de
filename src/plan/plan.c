#include "plan/plan.h"

#include "plan/place.h"
#include "plan/schedule.h"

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

static bool is_given(const nw_buffer *buffer) {
    return buffer->kind == NW_BUFFER_INPUT || buffer->kind == NW_BUFFER_STATE ||
           buffer->kind == NW_BUFFER_CONSTANT;
}

static void find_lifetimes(nw_program *program) {
    int end = program->steps.count;
    NW_FOR_EACH (each, program->buffers) {
        nw_buffer *buffer = *each;
        buffer->first_step = is_given(buffer) ? -1 : end;
        buffer->last_step = is_given(buffer) || buffer->kind == NW_BUFFER_OUTPUT ? end : -1;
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

/* The buffer whose bytes a step's output takes over, or NULL. */
static const nw_buffer *overwritten_by(const nw_step *step, int index) {
    for (int i = 0; i < NW_MAX_INPUTS; i++)
        if (may_overwrite(step, index, step->inputs[i].buffer))
            return step->inputs[i].buffer;
    return NULL;
}

/* A block is a buffer, and those that take over its bytes in turn. */
typedef struct {
    nw_block *blocks;
    int count;
    nw_block **of_buffer;
} block_set;

static void add_buffer(block_set *set, const nw_program *program, const nw_buffer *buffer,
                       const nw_buffer *predecessor) {
    if (!buffer || set->of_buffer[buffer->id])
        return;
    nw_block *block = predecessor ? set->of_buffer[predecessor->id] : &set->blocks[set->count++];
    if (!predecessor)
        *block = (nw_block){nw_aligned(program, buffer->size), buffer->first_step, 0, 0};
    block->last_step = buffer->last_step;
    set->of_buffer[buffer->id] = block;
}

static block_set form_blocks(nw_job *job, const nw_program *program) {
    block_set set = {NW_NEW_ARRAY(job, nw_block, program->buffers.count), 0,
                     NW_NEW_ARRAY(job, nw_block *, program->buffers.count)};
    NW_FOR_EACH (buffer, program->buffers)
        if (is_given(*buffer) && (*buffer)->kind != NW_BUFFER_CONSTANT)
            add_buffer(&set, program, *buffer, NULL);
    for (int index = 0; index < program->steps.count; index++) {
        const nw_step *step = &program->steps.items[index];
        add_buffer(&set, program, step->output.buffer, overwritten_by(step, index));
        add_buffer(&set, program, step->scratch.buffer, NULL);
    }
    NW_FOR_EACH (buffer, program->buffers) /* Empty ones, which no step writes. */
        if (!is_given(*buffer))
            add_buffer(&set, program, *buffer, NULL);
    return set;
}

/* A tensor counts from the step that writes it, even where its buffer, a concat's, is older. */
static size_t live_bytes_at_peak(nw_job *job, const nw_program *program) {
    size_t *released = NW_NEW_ARRAY(job, size_t, program->steps.count + 1);
    size_t *filled = NW_NEW_ARRAY(job, size_t, program->buffers.count);
    size_t live = 0;
    NW_FOR_EACH (buffer, program->buffers)
        if (is_given(*buffer) && (*buffer)->kind != NW_BUFFER_CONSTANT)
            live += filled[(*buffer)->id] = (*buffer)->size;
    size_t peak = live;
    for (int index = 0; index < program->steps.count; index++) {
        const nw_step *step = &program->steps.items[index];
        const nw_buffer *output = step->output.buffer;
        size_t added = 0;
        if (output && filled[output->id] < output->size) {
            nw_type written = nw_view_type(&step->output);
            added = output->kind == NW_BUFFER_WINDOW ? output->size : nw_type_bytes(&written);
            filled[output->id] += added;
            released[output->last_step] += added;
        }
        size_t during = live + (overwritten_by(step, index) ? 0 : added) +
                        (step->scratch.buffer ? step->scratch.buffer->size : 0);
        peak = during > peak ? during : peak;
        live = live + added - released[index];
    }
    return peak;
}

void nw_plan(nw_job *job, nw_program *program) {
    nw_schedule(job, program);
    find_lifetimes(program);
    block_set set = form_blocks(job, program);
    program->arena_bytes = nw_place_blocks(job, set.blocks, set.count);
    program->lower_bound_bytes = live_bytes_at_peak(job, program);
    program->weights_bytes = 0;
    NW_FOR_EACH (each, program->buffers) {
        nw_buffer *buffer = *each;
        if (buffer->kind == NW_BUFFER_CONSTANT) {
            buffer->offset = nw_aligned(program, program->weights_bytes);
            program->weights_bytes = buffer->offset + buffer->size;
        } else {
            buffer->offset = set.of_buffer[buffer->id]->offset;
        }
    }
}
