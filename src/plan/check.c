/* Replays the program with the planner's offsets and lifetimes, tracking what holds a value. */
#include "plan/check.h"

#include "plan/check_stream.h"
#include "plan/coverage.h"
#include "plan/occupancy.h"

typedef struct {
    bool live;
    nw_coverage written;
    const nw_buffer *dies_with; /* The next in its list of `dying`. */
} buffer_state;

typedef struct {
    nw_job *job;
    const nw_program *program;
    int step;
    nw_range *loops; /* Those around the step, outermost first. */
    int loop_count;
    buffer_state *states;
    nw_occupancy *occupancy;
    const nw_buffer **dying; /* After step -1, and after each step: a list of live buffers. */
} replay;

static void require(const replay *r, bool holds, const nw_buffer *buffer, const char *fault) {
    if (!holds)
        nw_fail(r->job,
                "internal error: at step %d of the memory plan, buffer %d %s; please report it",
                r->step, buffer->id, fault);
}

static size_t element_size(const nw_view *view) { return (size_t)nw_dtypes[view->dtype].size; }

static size_t element_count(const nw_view *view) {
    return (size_t)nw_shape_count(&view->layout.shape);
}

static void check_bounds(const replay *r, const nw_view *view) {
    int64_t lowest = view->layout.offset;
    int64_t highest = lowest;
    for (int axis = 0; axis < view->layout.shape.rank; axis++) {
        int64_t reach = (int64_t)(view->layout.shape.dims[axis] - 1) * view->layout.strides[axis];
        *(reach < 0 ? &lowest : &highest) += reach;
    }
    require(r, lowest >= 0 && (size_t)(highest + 1) * element_size(view) <= view->buffer->size,
            view->buffer, "is too small for an operand");
}

static void check_lasts_through_loops(const replay *r, const nw_buffer *buffer) {
    for (const nw_range *loop = r->loops; loop < r->loops + r->loop_count; loop++)
        require(r, buffer->first_step > loop->begin || buffer->last_step >= loop->end - 1, buffer,
                "is released while a loop still needs it");
}

static void check_read(const replay *r, const nw_view *view) {
    if (!view->buffer || element_count(view) == 0)
        return;
    if (view->buffer->kind != NW_BUFFER_WINDOW)
        check_bounds(r, view);
    if (view->buffer->kind == NW_BUFFER_CONSTANT)
        return;
    const buffer_state *state = &r->states[view->buffer->id];
    require(r, state->live, view->buffer, "is read while it is not live");
    check_lasts_through_loops(r, view->buffer);
    require(r, nw_is_covered(&state->written, view), view->buffer, "is read before it is written");
}

static void check_write(const replay *r, const nw_view *view) {
    buffer_state *state = &r->states[view->buffer->id];
    require(r, state->live, view->buffer, "is written while it is not live");
    check_lasts_through_loops(r, view->buffer);
    if (view->buffer->kind == NW_BUFFER_WINDOW) {
        state->written.whole = true;
        return;
    }
    check_bounds(r, view);
    if (!state->written.whole || !nw_is_variable(view->buffer))
        require(r, nw_cover(r->job, &state->written, view), view->buffer, "is written twice");
}

/* Whether each element of the output lands on the one that it is made from. */
static bool is_in_place(const nw_step *step, int operand) {
    const nw_view *input = &step->inputs[operand];
    return step->in_place >> operand & 1 && element_size(input) == element_size(&step->output) &&
           nw_layout_equal(&input->layout, &step->output.layout);
}

static bool is_overwritten_in_place(const replay *r, const nw_buffer *old, const nw_buffer *next) {
    if (r->step < 0 || old->last_step != r->step || old->offset != next->offset)
        return false;
    const nw_step *step = &r->program->steps.items[r->step];
    bool is_read = false;
    for (int i = 0; i < NW_MAX_INPUTS; i++) {
        if (step->inputs[i].buffer == old && !is_in_place(step, i))
            return false;
        is_read |= step->inputs[i].buffer == old;
    }
    return is_read && next == step->output.buffer && step->group.band == 0;
}

/* nw_stream_fault() then proves that no row is overwritten too soon. */
static bool is_consumed_by_stream(const replay *r, const nw_buffer *old, const nw_buffer *next) {
    if (r->step < 0)
        return false;
    nw_step_group group = r->program->steps.items[r->step].group;
    int last = group.first + group.count - 1;
    return group.band > 0 && group.parts == 1 && old->first_step < group.first &&
           old->last_step == last && next == r->program->steps.items[last].output.buffer;
}

static void acquire(replay *r, const nw_buffer *buffer) {
    if (!buffer || r->states[buffer->id].live || buffer->first_step != r->step)
        return;
    size_t arena_bytes =
        buffer->space == NW_HOST ? r->program->arena_bytes : r->program->device_arena_bytes;
    require(r, buffer->offset + buffer->size <= arena_bytes, buffer, "leaves the arena");
    require(r, buffer->offset % (size_t)r->program->target->alignment == 0, buffer,
            "is not aligned");
    for (const nw_buffer *other = NULL; (other = nw_next_overlap(r->occupancy, buffer, other));)
        require(
            r, is_overwritten_in_place(r, other, buffer) || is_consumed_by_stream(r, other, buffer),
            buffer, "overlaps one that is live");
    r->states[buffer->id].live = true;
    nw_occupancy_set(r->occupancy, buffer, true);
    int last = nw_max(buffer->last_step, r->step);
    if (last < r->program->steps.count) {
        r->states[buffer->id].dies_with = r->dying[1 + last];
        r->dying[1 + last] = buffer;
    }
}

static void release_dead_buffers(replay *r) {
    for (const nw_buffer *dead = r->dying[1 + r->step]; dead;
         dead = r->states[dead->id].dies_with) {
        r->states[dead->id].live = false;
        nw_occupancy_set(r->occupancy, dead, false);
    }
}

/* Each part must have its own of this buffer. */
static void check_shares(const replay *r, const nw_view *view, int parts) {
    const nw_buffer *buffer = view->buffer;
    size_t needed = buffer->kind == NW_BUFFER_WINDOW ? 0 : element_count(view);
    require(r,
            parts == 1 ||
                (buffer->share >= needed && buffer->share * (size_t)parts <= buffer->size &&
                 (buffer->share > 0 || buffer->size == 0)),
            buffer, "is shared by threads");
}

static void check_lasts_through(const replay *r, const nw_buffer *buffer, nw_step_group group) {
    if (!buffer || buffer->kind == NW_BUFFER_CONSTANT)
        return;
    int last = group.first + group.count - 1;
    require(r, buffer->first_step <= group.first && buffer->last_step >= last, buffer,
            "does not last through its stream");
    require(r,
            buffer->kind != NW_BUFFER_WINDOW ||
                (buffer->first_step == group.first && buffer->last_step == last),
            buffer, "is a window of another stream");
}

static void begin_group(replay *r, nw_step_group group) {
    const nw_step *steps = &r->program->steps.items[group.first];
    for (const nw_step *step = steps; step < steps + group.count; step++) {
        for (int i = 0; i < NW_MAX_INPUTS; i++)
            check_lasts_through(r, step->inputs[i].buffer, group);
        check_lasts_through(r, step->output.buffer, group);
        acquire(r, step->output.buffer);
        if (step->output.buffer && step->output.buffer->kind == NW_BUFFER_WINDOW)
            check_shares(r, &step->output, group.parts);
        if (step->scratch.buffer && group.parts > 1) {
            check_lasts_through(r, step->scratch.buffer, group);
            check_shares(r, &step->scratch, group.parts);
            acquire(r, step->scratch.buffer);
        }
    }
    const char *fault = group.band > 0 ? nw_stream_fault(r->job, r->program, group) : NULL;
    require(r, !fault, steps[group.count - 1].output.buffer, fault);
}

static void check_space(const replay *r, const nw_view *view, nw_space space) {
    require(r, !view->buffer || view->buffer->space == space, view->buffer,
            "lies in another back end's memory");
}

static void check_spaces(const replay *r, const nw_step *step) {
    if (step->kernel == NW_KERNEL_TRANSFER) {
        check_space(r, &step->inputs[0],
                    step->output.buffer->space == NW_HOST ? NW_DEVICE : NW_HOST);
        require(r,
                nw_layout_is_dense(&step->inputs[0].layout) &&
                    nw_layout_is_dense(&step->output.layout),
                step->output.buffer, "is transferred with strides");
        return;
    }
    for (int i = 0; i < NW_MAX_INPUTS; i++)
        check_space(r, &step->inputs[i], step->backend->space);
    check_space(r, &step->output, step->backend->space);
    check_space(r, &step->scratch, step->backend->space);
}

static void replay_step(replay *r, const nw_step *step) {
    const nw_buffer *output = step->output.buffer;
    check_spaces(r, step);
    if (step->group.first == r->step && (step->group.band > 0 || step->group.parts > 1))
        begin_group(r, step->group);
    if (step->kernel == NW_KERNEL_WHILE)
        r->loops[r->loop_count++] = (nw_range){r->step, step->jump};
    for (int i = 0; i < NW_MAX_INPUTS; i++) {
        check_read(r, &step->inputs[i]);
        /* Else the two are different parts of a concat, or the write below is a second one. */
        if (output && step->inputs[i].buffer == output && r->states[output->id].written.whole)
            require(r, is_in_place(step, i) || !nw_is_variable(output), output,
                    "is overwritten while it is read");
    }
    const nw_view *writes[] = {&step->output, &step->scratch};
    for (int i = 0; i < NW_COUNT_OF(writes) && writes[i]->buffer; i++) {
        acquire(r, writes[i]->buffer);
        check_write(r, writes[i]);
    }
    if (r->loop_count > 0 && r->loops[r->loop_count - 1].end == r->step + 1)
        r->loop_count--;
    release_dead_buffers(r);
}

static void check_constants(const replay *r, nw_space space, size_t weights_bytes) {
    size_t end = 0;
    NW_FOR_EACH (each, r->program->buffers) {
        const nw_buffer *buffer = *each;
        if (buffer->kind != NW_BUFFER_CONSTANT || buffer->space != space)
            continue;
        require(r, buffer->offset >= end, buffer, "overlaps another constant");
        end = buffer->offset + buffer->size;
        require(r, end <= weights_bytes, buffer, "leaves the weights");
    }
}

void nw_check_plan(nw_job *job, const nw_program *program) {
    replay r = {.job = job,
                .program = program,
                .step = -1,
                .loops = NW_NEW_ARRAY(job, nw_range, program->steps.count),
                .states = NW_NEW_ARRAY(job, buffer_state, program->buffers.count),
                .occupancy = nw_occupancy_new(job, program),
                .dying = NW_NEW_ARRAY(job, const nw_buffer *, program->steps.count + 1)};
    check_constants(&r, NW_HOST, program->weights_bytes);
    check_constants(&r, NW_DEVICE, program->device_weights_bytes);
    NW_FOR_EACH (buffer, program->buffers) {
        if ((*buffer)->kind == NW_BUFFER_INPUT || (*buffer)->kind == NW_BUFFER_STATE) {
            acquire(&r, *buffer);
            r.states[(*buffer)->id].written.whole = true;
        }
    }
    release_dead_buffers(&r);
    for (r.step = 0; r.step < program->steps.count; r.step++)
        replay_step(&r, &program->steps.items[r.step]);
    NW_FOR_EACH (input, program->inputs)
        if (!program->reuses_inputs)
            check_read(&r, &input->view);
    NW_FOR_EACH (state, program->states)
        check_read(&r, &state->view);
    NW_FOR_EACH (output, program->outputs) {
        check_space(&r, &output->view, NW_HOST);
        check_read(&r, &output->view);
        check_read(&r, &output->shape);
    }
    NW_FOR_EACH (buffer, program->buffers)
        if ((*buffer)->kind == NW_BUFFER_TEMPORARY || (*buffer)->kind == NW_BUFFER_VARIABLE)
            require(&r, !r.states[(*buffer)->id].live, *buffer, "is never released");
}
