#include "runtime/context.h"

#include "base/limits.h"
#include "base/os.h"
#include "kernel/drive/crew.h"
#include "program/stream.h"
#include "runtime/guard.h"

#include <string.h>

typedef struct {
    nw_action action; /* None in a step that steers. */
    nw_call call;
    nw_stream *streams; /* For the first step of one, the start of each part. */
} bound_step;

struct nw_context {
    const nw_program *program;
    char *arena;
    char **starts;  /* Of each buffer on the host, by its id. */
    bool has_moved; /* Whether one has, since the calls were aimed. */
    const nw_device *device;
    void *session;
    bound_step *steps;
    nw_guard *guard; /* NULL but in tests. */
    nw_step_watcher *watcher;
    void *watcher_state;
    int step; /* The first of the group that is running. */
    nw_team team;
    nw_crew crew;
};

static char *own_start(const nw_context *context, const nw_buffer *buffer) {
    return buffer->kind == NW_BUFFER_CONSTANT ? (char *)buffer->data
                                              : context->arena + buffer->offset;
}

static void *address_of(const nw_context *context, const nw_view *view) {
    if (!view->buffer || view->buffer->space != NW_HOST)
        return NULL;
    return context->starts[view->buffer->id] + nw_view_start(view);
}

static void aim_calls(nw_context *context) {
    bound_step *bound = context->steps;
    NW_FOR_EACH (step, context->program->steps) {
        bound->call = (nw_call){.out = {address_of(context, &step->output)},
                                .scratch = address_of(context, &step->scratch),
                                .end = step->work};
        for (int i = 0; i < NW_MAX_INPUTS; i++)
            bound->call.in[i] = address_of(context, &step->inputs[i]);
        bound++;
    }
    context->has_moved = false;
}

static nw_stream *bind_streams(nw_job *job, const nw_context *context, nw_step_group group) {
    nw_stream *streams = NW_NEW_ARRAY(job, nw_stream, group.parts);
    nw_stage *stages = NW_NEW_ARRAY(job, nw_stage, group.count);
    for (int part = 0; part < group.parts; part++) {
        streams[part] = nw_stream_of(job, context->program, group, part, stages);
        streams[part].arena = (unsigned char *)context->arena;
    }
    return streams;
}

static void stop_crew(void *crew) { nw_crew_stop(crew); }

nw_context *nw_context_new(nw_job *job, const nw_executable *executable) {
    nw_guard *guard = nw_guard_if_asked(job, executable->program);
    const nw_program *program = guard ? guard->program : executable->program;
    nw_context *context = NW_NEW(job, nw_context);
    *context = (nw_context){program,
                            guard ? guard->arena : nw_os_allocate_hot(job, program->arena_bytes),
                            NW_NEW_ARRAY(job, char *, program->buffers.count),
                            .device = executable->device,
                            .guard = guard,
                            .steps = NW_NEW_ARRAY(job, bound_step, program->steps.count)};
    if (context->device)
        context->session = context->device->open(job, executable->loaded);
    bound_step *bound = context->steps;
    NW_FOR_EACH (step, program->steps) {
        bound->action = step->backend->bind(job, context->session, step, executable->isa);
        if (guard)
            bound->action = nw_guard_action(job, guard, step, bound->action);
        if (step->group.band > 0 && bound == &context->steps[step->group.first])
            bound->streams = bind_streams(job, context, step->group);
        bound++;
    }
    NW_FOR_EACH (buffer, program->buffers)
        if ((*buffer)->space == NW_HOST)
            context->starts[(*buffer)->id] = own_start(context, *buffer);
    aim_calls(context);
    nw_crew_start(&context->crew, &context->team, program->threads - 1);
    nw_defer(job, stop_crew, &context->crew);
    nw_context_reset(context);
    return context;
}

void *nw_context_input(nw_context *context, int index) {
    return address_of(context, &context->program->inputs.items[index].view);
}

nw_tensor nw_context_output(const nw_context *context, int index) {
    const nw_program_port *port = &context->program->outputs.items[index];
    nw_tensor tensor = {nw_view_type(&port->view), address_of(context, &port->view)};
    if (port->shape.buffer)
        memcpy(tensor.type.shape.dims, address_of(context, &port->shape), port->shape.buffer->size);
    return tensor;
}

/* Whether a port is the whole of a buffer that holds nothing else while the caller may look. */
static bool can_move(const nw_program *program, const nw_view *port) {
    if (!nw_fills_its_buffer(port))
        return false;
    if (port->buffer->kind == NW_BUFFER_INPUT)
        return !program->reuses_inputs;
    int ports = 0;
    NW_FOR_EACH (output, program->outputs)
        ports += (output->view.buffer == port->buffer) + (output->shape.buffer == port->buffer);
    return port->buffer->kind == NW_BUFFER_OUTPUT && ports == 1;
}

void *nw_context_place(nw_context *context, const nw_view *port, void *memory) {
    if (context->guard)
        return address_of(context, port);
    bool moves = memory && (uintptr_t)memory % (size_t)nw_dtypes[port->dtype].size == 0 &&
                 can_move(context->program, port);
    char *start = moves ? memory : own_start(context, port->buffer);
    context->has_moved |= context->starts[port->buffer->id] != start;
    context->starts[port->buffer->id] = start;
    return address_of(context, port);
}

void nw_context_reset(nw_context *context) {
    NW_FOR_EACH (state, context->program->states) {
        void *bytes = address_of(context, &state->view);
        if (state->initial.buffer)
            memcpy(bytes, address_of(context, &state->initial), state->view.buffer->size);
        else
            memset(bytes, 0, state->view.buffer->size);
    }
}

void nw_context_watch(nw_context *context, nw_step_watcher *watcher, void *state) {
    context->watcher = watcher;
    context->watcher_state = state;
}

static size_t shift_of(const nw_view *view, int part) {
    return view->buffer ? view->buffer->share * (size_t)part : 0;
}

static nw_call call_of_part(const nw_context *context, int index, int part) {
    const nw_step *step = &context->program->steps.items[index];
    nw_call call = context->steps[index].call;
    for (int i = 0; part > 0 && i < NW_MAX_INPUTS; i++)
        if (call.in[i])
            call.in[i] = (const char *)call.in[i] + shift_of(&step->inputs[i], part);
    call.out[0] = (char *)call.out[0] + shift_of(&step->output, part);
    if (call.scratch)
        call.scratch = (char *)call.scratch + shift_of(&step->scratch, part);
    nw_range items = nw_share_of(step->work, part, step->group.parts);
    call.begin = items.begin;
    call.end = items.end;
    return call;
}

/* A device must finish a step before its time is known. */
static int call_watched(const nw_context *context, int index, int part, const nw_call *call) {
    const nw_action *action = &context->steps[index].action;
    nw_span span = {index, part, .begin = nw_os_seconds()};
    int status = action->run(action->state, call);
    if (context->program->steps.items[index].backend->device)
        status |= context->device->wait(context->session);
    span.end = nw_os_seconds();
    context->watcher(context->watcher_state, &span);
    return status;
}

static int call_kernel(const nw_context *context, int index, int part, const nw_call *call) {
    const nw_action *action = &context->steps[index].action;
    return context->watcher ? call_watched(context, index, part, call)
                            : action->run(action->state, call);
}

static int run_part(void *state, int32_t part) {
    const nw_context *context = state;
    const nw_stream *streams = context->steps[context->step].streams;
    if (!streams) {
        nw_call call = call_of_part(context, context->step, part);
        return call_kernel(context, context->step, part, &call);
    }
    int status = NW_DONE;
    for (nw_stream stream = streams[part]; nw_stream_turn(&stream);) {
        for (int stage = 0; stage < stream.count; stage++) {
            nw_call call = call_of_part(context, context->step + stage, part);
            nw_stream_aim(&stream, stage, &call);
            status |= call_kernel(context, context->step + stage, part, &call);
        }
    }
    return status;
}

static int lead(void *state, int32_t part) {
    nw_context *context = state;
    (void)part;
    int turns = 0;
    for (context->step = 0; context->step < context->program->steps.count;) {
        const nw_step *step = &context->program->steps.items[context->step];
        const bound_step *bound = &context->steps[context->step];
        if (!bound->action.run) {
            const uint8_t *condition = bound->call.in[0];
            bool holds = condition && *condition;
            if (holds && step->may_not_end && ++turns > NW_MAX_TURNS)
                return NW_TOO_MANY_TURNS;
            context->step = holds ? context->step + 1 : step->jump;
            continue;
        }
        int status = step->group.parts > 1
                         ? nw_team_share(&context->team, run_part, context, step->group.parts)
                     : bound->streams ? run_part(context, 0)
                                      : call_kernel(context, context->step, 0, &bound->call);
        if (status != NW_DONE)
            return status;
        context->step += step->group.count;
    }
    return NW_DONE;
}

int nw_context_run(nw_context *context, int *failed_step) {
    if (context->has_moved)
        aim_calls(context);
    if (context->guard)
        nw_guard_begin_run(context->guard);
    int status =
        context->crew.count > 0 ? nw_crew_run(&context->crew, lead, context) : lead(context, 0);
    if (context->device)
        status |= context->device->wait(context->session);
    *failed_step = context->guard && context->guard->fault
                       ? context->guard->step
                       : nw_min(context->step, context->program->steps.count - 1);
    return status;
}

const char *nw_context_failure(const nw_context *context, int status) {
    if (status & NW_GUARD_TRIPPED)
        return context->guard->fault;
    if (status & NW_DEVICE_FAILED)
        return context->device->failure(context->session);
    _Static_assert(NW_MAX_TURNS == 16777216, "the message states it");
    if (status & NW_TOO_MANY_TURNS)
        return "loops took more than the limit of 16777216 turns; check what ends them";
    if (status & NW_CUSTOM_FAILED)
        return "its custom kernel failed; check the inputs";
    return "an index is out of range; give inputs whose values suit the model";
}
