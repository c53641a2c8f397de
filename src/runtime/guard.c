/* Every call is made twice: in the arena, and in a twin of it with another poison in all bytes that
 * hold no value. A write to such a byte spoils the poison. A result that depends on one, or that is
 * never written, differs from its twin. */
#include "runtime/guard.h"

#include <stdlib.h>
#include <string.h>

enum {
    ZONE_BYTES = 256,  /* Before and after each buffer. */
    POISON = 0xff,     /* NaN in every float type. */
    TWIN_POISON = 0x7b /* Large, so that it wins a maximum, which may drop a NaN. */
};

typedef struct {
    nw_guard *guard;
    const nw_step *step;
    nw_action action;
    int items_done; /* Of a step that takes several calls. */
} guarded_step;

/* The bytes of an operand that a call may touch. */
typedef struct {
    char *start;
    size_t size;
} extent;

enum { OUTPUT = NW_MAX_INPUTS, SCRATCH, OPERAND_COUNT };

static char *twin_of(const nw_guard *guard, const void *address) {
    return address ? (char *)address + guard->program->arena_bytes : NULL;
}

#ifdef NW_SANITIZED
#include <sanitizer/asan_interface.h>
#include <stdio.h>

static _Thread_local const guarded_step *fenced;

/* It only adds to the report of a sanitizer that is ending the process. */
static void name_the_step(const char *report) {
    (void)report;
    if (fenced)
        fprintf(stderr, "It happened in step %d, %s.\n",
                (int)(fenced->step - fenced->guard->program->steps.items),
                nw_step_name(fenced->step));
}

/* The sanitizer also sees a read past an operand that changes no result. */
static void set_fences(const guarded_step *self, const extent *operands, bool are_up) {
    __asan_set_error_report_callback(name_the_step);
    fenced = are_up ? self : NULL;
    void (*mark)(const volatile void *, size_t) =
        are_up ? __asan_poison_memory_region : __asan_unpoison_memory_region;
    for (const extent *each = operands; each < operands + OPERAND_COUNT; each++) {
        const char *start = twin_of(self->guard, each->start);
        if (start) {
            mark(start - ZONE_BYTES, ZONE_BYTES);
            mark(start + each->size, ZONE_BYTES);
        }
    }
}
#else
#define set_fences(self, operands, are_up) ((void)0)
#endif

static void poison(const nw_guard *guard, char *start, size_t size) {
    memset(start, POISON, size);
    memset(twin_of(guard, start), TWIN_POISON, size);
}

static bool is_intact(const char *zone) {
    return (unsigned char)zone[0] == POISON && memcmp(zone, zone + 1, ZONE_BYTES - 1) == 0;
}

/* Returns the end of the last zone. */
static size_t spread_buffers(nw_program *program) {
    size_t end = ZONE_BYTES;
    NW_FOR_EACH (each, program->buffers) {
        nw_buffer *buffer = *each;
        if (buffer->space != NW_HOST)
            continue;
        if (buffer->share > 0) {
            buffer->size += buffer->size / buffer->share * ZONE_BYTES;
            buffer->share += ZONE_BYTES;
        }
        buffer->offset = end;
        end += nw_aligned(program, buffer->size) + ZONE_BYTES;
    }
    return end;
}

nw_guard *nw_guard_if_asked(nw_job *job, const nw_program *program) {
    const char *wish = getenv("NNWELD_GUARD");
    if (!wish || !*wish)
        return NULL;
    nw_program *copy = nw_program_copy(job, program);
    copy->threads = 1;
    copy->arena_bytes = spread_buffers(copy);
    nw_guard *guard = NW_NEW(job, nw_guard);
    *guard = (nw_guard){copy, nw_allocate(job, 2, copy->arena_bytes),
                        .before = nw_allocate(job, 1, copy->arena_bytes),
                        .window_bytes = NW_NEW_ARRAY(job, size_t, copy->buffers.count)};
    poison(guard, guard->arena, copy->arena_bytes);
    NW_FOR_EACH (each, copy->buffers)
        if ((*each)->space == NW_HOST && (*each)->data)
            (*each)->data = memcpy(guard->arena + (*each)->offset, (*each)->data, (*each)->size);
    return guard;
}

void nw_guard_begin_run(nw_guard *guard) {
    guard->fault = NULL;
    NW_FOR_EACH (each, guard->program->buffers) {
        const nw_buffer *buffer = *each;
        if (buffer->space != NW_HOST)
            continue;
        char *start = guard->arena + buffer->offset;
        if (buffer->first_step < 0) /* An input, a constant or state. */
            memcpy(twin_of(guard, start), start, buffer->size);
        else
            poison(guard, start, buffer->size);
    }
}

static extent extent_of(const nw_guard *guard, const nw_view *view, const void *address) {
    if (!address)
        return (extent){0};
    const nw_buffer *buffer = view->buffer;
    if (buffer->kind == NW_BUFFER_WINDOW)
        return (extent){(char *)address, guard->window_bytes[buffer->id]};
    return (extent){guard->arena + buffer->offset, buffer->size};
}

/* Returns the rows that this call writes. Those before them have slid, and those after are dead. */
static nw_layout prepare_window(const nw_guard *guard, const nw_view *window, const nw_call *call) {
    const nw_buffer *buffer = window->buffer;
    int row = nw_shape_span(&window->layout.shape, 2, window->layout.shape.rank);
    nw_layout rows = {
        NW_SHAPE((call->end - call->begin) * row), {1}, call->begin * row - call->out_skipped};
    size_t element = (size_t)nw_dtypes[window->dtype].size, kept = (size_t)rows.offset * element;
    memcpy(twin_of(guard, call->out[0]), call->out[0], kept);
    poison(guard, (char *)call->out[0] + kept,
           (buffer->share ? buffer->share : buffer->size) - kept);
    guard->window_bytes[buffer->id] = kept + (size_t)rows.shape.dims[0] * element;
    return rows;
}

/* The bytes that align a custom operator's outputs belong to its value, yet nothing writes them. */
static void clear_gaps(const nw_guard *guard, const nw_custom_call *custom, char *outputs) {
    for (int i = 1; i < custom->output_count; i++) {
        char *gap = outputs + custom->ends[i - 1];
        size_t size = (size_t)(custom->offsets[i] - custom->ends[i - 1]);
        memset(gap, 0, size);
        memset(twin_of(guard, gap), 0, size);
    }
}

/* Whether the twins agree on every element of the layout. It copies those into `expected`, which is
 * then what the whole buffer must hold. */
static bool twins_agree(const nw_guard *guard, const nw_layout *layout, ptrdiff_t element,
                        const char *start, char *expected) {
    nw_strides strides;
    nw_loops loops = nw_layouts_to_loops(&layout->shape, layout, 1, &strides);
    nw_loops_make_plane(&loops, &strides, 1);
    int run = strides.of[loops.rank - 1] == 1 ? loops.sizes[--loops.rank] : 1;
    for (int turn = 0, turns = nw_loops_turns(&loops, loops.rank); turn < turns; turn++) {
        ptrdiff_t at =
            (layout->offset + nw_offset_at(&loops, loops.rank, &strides, turn)) * element;
        if (memcmp(start + at, twin_of(guard, start + at), (size_t)(run * element)) != 0)
            return false;
        memcpy(expected + at, start + at, (size_t)(run * element));
    }
    return true;
}

static void poison_what_dies(const nw_guard *guard, nw_step_group group) {
    const nw_step *steps = &guard->program->steps.items[group.first];
    for (const nw_step *step = steps; step < steps + group.count; step++) {
        for (int i = 0; i < NW_MAX_INPUTS; i++) {
            const nw_buffer *buffer = step->inputs[i].buffer;
            if (buffer && buffer->space == NW_HOST && buffer->last_step < group.first + group.count)
                poison(guard, guard->arena + buffer->offset, buffer->size);
        }
    }
}

static int trip(const guarded_step *self, const char *fault) {
    if (!self->guard->fault) {
        self->guard->fault = fault;
        self->guard->step = (int)(self->step - self->guard->program->steps.items);
    }
    return NW_GUARD_TRIPPED;
}

static int call_twice(const guarded_step *self, const nw_call *call, const extent *operands) {
    int status = self->action.run(self->action.state, call);
    for (const extent *each = operands; each < operands + OPERAND_COUNT; each++)
        if (each->start &&
            !(is_intact(each->start - ZONE_BYTES) && is_intact(each->start + each->size)))
            return trip(self, "it wrote outside a buffer; please report it");
    nw_call twin = *call;
    for (int i = 0; i < NW_MAX_INPUTS; i++)
        twin.in[i] = twin_of(self->guard, call->in[i]);
    twin.out[0] = twin_of(self->guard, call->out[0]);
    twin.scratch = twin_of(self->guard, call->scratch);
    set_fences(self, operands, true);
    status |= self->action.run(self->action.state, &twin);
    set_fences(self, operands, false);
    return status;
}

/* A window is checked after each call, and any other output after the step's last. */
static int call_guarded(const void *state, const nw_call *call) {
    guarded_step *self = (guarded_step *)state;
    const nw_guard *guard = self->guard;
    const nw_step *step = self->step;
    bool is_window = step->output.buffer->kind == NW_BUFFER_WINDOW;
    nw_layout written =
        is_window ? prepare_window(guard, &step->output, call) : step->output.layout;

    extent operands[OPERAND_COUNT] = {[OUTPUT] = extent_of(guard, &step->output, call->out[0])};
    for (int i = 0; i < NW_MAX_INPUTS; i++)
        operands[i] = extent_of(guard, &step->inputs[i], call->in[i]);
    if (call->scratch) {
        operands[SCRATCH] = (extent){call->scratch, (size_t)step->scratch.layout.shape.dims[0]};
        poison(guard, call->scratch, operands[SCRATCH].size);
    }
    if (step->custom)
        clear_gaps(guard, step->custom, call->out[0]);
    extent output = operands[OUTPUT];
    char *before = guard->before + (output.start - guard->arena);
    if (self->items_done == 0)
        memcpy(before, output.start, output.size);

    int status = call_twice(self, call, operands);
    self->items_done += call->end - call->begin;
    if (!is_window && self->items_done < step->work)
        return status;
    self->items_done = 0;
    if (status != NW_DONE)
        return status;
    if (!twins_agree(guard, &written, nw_dtypes[step->output.dtype].size, output.start, before))
        return trip(self, "it read memory that holds no value, or left some of its output "
                          "unwritten; please report it");
    if (memcmp(before, output.start, output.size) != 0)
        return trip(self, "it wrote outside its part of a buffer; please report it");
    if (!is_window)
        poison_what_dies(guard, step->group);
    return NW_DONE;
}

nw_action nw_guard_action(nw_job *job, nw_guard *guard, const nw_step *step, nw_action action) {
    if (!action.run || step->output.buffer->space != NW_HOST)
        return action;
    guarded_step self = {guard, step, action, 0};
    return (nw_action){call_guarded, nw_duplicate(job, &self, sizeof self)};
}
