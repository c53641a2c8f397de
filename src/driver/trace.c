#include "driver/trace.h"

#include "emit/report/json.h"

#include <stdatomic.h>

/* Viewers slow to a halt beyond this. */
enum { MOST_SPANS = 200 * 1000 };

enum { DEVICE_TRACK, TRANSFER_TRACK, FIRST_THREAD_TRACK };

typedef struct {
    nw_span span;
    const void *thread;
} record;

struct nw_trace {
    record *records;
    atomic_size_t count; /* With those that found no room. */
};

static void keep(void *state, const nw_span *span) {
    static _Thread_local char thread;
    nw_trace *trace = state;
    size_t index = atomic_fetch_add(&trace->count, 1);
    if (index < MOST_SPANS)
        trace->records[index] = (record){*span, &thread};
}

nw_trace *nw_trace_start(nw_job *job, nw_context *context) {
    nw_trace *trace = NW_NEW(job, nw_trace);
    trace->records = NW_NEW_ARRAY(job, record, MOST_SPANS);
    nw_context_watch(context, keep, trace);
    return trace;
}

typedef struct {
    nw_text *text;
    int events;
    bool is_named[FIRST_THREAD_TRACK + NW_MAX_THREADS];
    NW_LIST(const void *) threads;
} printer;

static int track_of(printer *out, const record *call, const nw_step *step) {
    if (step->backend->device)
        return step->kernel == NW_KERNEL_TRANSFER ? TRANSFER_TRACK : DEVICE_TRACK;
    int thread = 0;
    while (thread < out->threads.count && out->threads.items[thread] != call->thread)
        thread++;
    if (thread == out->threads.count)
        NW_PUSH(out->text->job, out->threads, call->thread);
    return FIRST_THREAD_TRACK + thread % NW_MAX_THREADS;
}

static void name_track(printer *out, int track, const nw_step *step) {
    const char *name = track == DEVICE_TRACK ? step->backend->name
                       : track == TRANSFER_TRACK
                           ? "transfers"
                           : nw_format(out->text->job, "thread %d", track - FIRST_THREAD_TRACK);
    nw_json_item(out->text, out->events++);
    nw_text_print(out->text,
                  "\"ph\": \"M\", \"name\": \"thread_name\", \"pid\": 1, \"tid\": %d, "
                  "\"args\": {\"name\": \"%s\"}}",
                  track, name);
    out->is_named[track] = true;
}

void nw_trace_print(nw_text *text, const nw_trace *trace, const nw_program *program) {
    size_t count = atomic_load(&trace->count);
    if (count > MOST_SPANS) {
        nw_notice(text->job, "the trace holds only the first %d of %zu calls", MOST_SPANS, count);
        count = MOST_SPANS;
    }
    double start = count > 0 ? trace->records[0].span.begin : 0;
    for (size_t i = 0; i < count; i++)
        start = trace->records[i].span.begin < start ? trace->records[i].span.begin : start;
    printer out = {.text = text};
    nw_text_print(text, "{\n  \"version\": 1,\n  \"traceEvents\": [");
    for (const record *call = trace->records; call < trace->records + count; call++) {
        const nw_span *span = &call->span;
        const nw_step *step = &program->steps.items[span->step];
        int track = track_of(&out, call, step);
        if (!out.is_named[track])
            name_track(&out, track, step);
        nw_json_item(text, out.events++);
        nw_text_print(text,
                      "\"ph\": \"X\", \"name\": \"%s\", \"pid\": 1, \"tid\": %d, \"ts\": %.0fe-3, "
                      "\"dur\": %.0fe-3, \"args\": {\"step\": %d, \"part\": %d, ",
                      nw_step_name(step), track, 1e9 * (span->begin - start),
                      1e9 * (span->end - span->begin), span->step, span->part);
        nw_json_step(text, step);
        nw_text_print(text, "}}");
    }
    nw_text_print(text, "\n  ]\n}\n");
}
