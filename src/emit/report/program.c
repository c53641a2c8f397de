/* A planned program, as text and as JSON. */
#include "emit/report/columns.h"
#include "emit/report/json.h"
#include "emit/report/report.h"
#include "emit/report/words.h"

#include <inttypes.h>

static const char *view_text(nw_job *job, const nw_view *view) {
    nw_type type = nw_view_type(view);
    return nw_type_text(job, &type);
}

static const char *port_note(nw_job *job, const nw_program_port *port) {
    nw_text note = nw_text_new(job);
    if (port->shape.buffer)
        nw_text_print(&note, " at most");
    if (port->quantization.scale != 0)
        nw_text_print(&note, ", scale %.9g, zero point %d", port->quantization.scale,
                      port->quantization.zero_point);
    return note.chars;
}

static void print_ports(nw_text *text, const char *title, const nw_program_port *ports, int count) {
    nw_job *job = text->job;
    nw_columns table = {.job = job, .alignments = "rll"};
    for (int i = 0; i < count; i++)
        NW_ROW(&table, nw_format(job, "%d", i), nw_printable(job, ports[i].name),
               nw_format(job, "%s%s", view_text(job, &ports[i].view), port_note(job, &ports[i])));
    nw_text_print(text, "%s\n", title);
    nw_columns_print(text, &table);
}

/* A window is marked with the rows that it holds. */
static const char *output_text(nw_job *job, const nw_view *view) {
    const nw_buffer *buffer = view->buffer;
    if (buffer->kind != NW_BUFFER_WINDOW)
        return view_text(job, view);
    return nw_format(job, "%s, %zu rows at a time", view_text(job, view),
                     nw_part_bytes(buffer) / (size_t)nw_row_bytes(view));
}

static void print_steps(nw_text *text, const nw_program *program) {
    nw_job *job = text->job;
    nw_columns table = {.job = job, .alignments = "rlllrrl"};
    NW_ROW(&table, "step", "kernel", "backend", "output", "offset", "multiply-adds", "nodes");
    for (int i = 0; i < program->steps.count; i++) {
        const nw_step *step = &program->steps.items[i];
        NW_ROW(&table, nw_format(job, "%d", i), nw_step_name(step), step->backend->name,
               nw_step_steers(step) ? "" : output_text(job, &step->output),
               nw_step_steers(step) ? "" : nw_count_text(job, nw_view_offset(&step->output)),
               step->macs ? nw_count_text(job, (uint64_t)step->macs) : "",
               nw_names_text(job, step->nodes));
    }
    nw_text_print(text, "\nSteps, for the target %s\n", program->target->name);
    nw_columns_print(text, &table);
}

static void print_totals(nw_text *text, const nw_program *program) {
    nw_job *job = text->job;
    size_t bound = program->lower_bound_bytes;
    const char *arena_note = nw_format(job, "bytes; lower bound %s", nw_count_text(job, bound));
    if (bound > 0)
        arena_note = nw_format(job, "%s (%+.1f%%)", arena_note,
                               100 * ((double)program->arena_bytes / (double)bound - 1));
    nw_columns table = {.job = job, .alignments = "lrl"};
    NW_ROW(&table, "RAM", nw_count_text(job, nw_program_memory_bytes(program)), "bytes");
    NW_ROW(&table, "arena", nw_count_text(job, program->arena_bytes), arena_note);
    if (program->device_arena_bytes > 0)
        NW_ROW(&table, "device arena", nw_count_text(job, program->device_arena_bytes),
               program->target->library ? "bytes, before ACL pads its tensors" : "bytes");
    NW_ROW(&table, "weights", nw_count_text(job, nw_program_weights_bytes(program)), "bytes");
    NW_ROW(&table, "multiply-adds", nw_count_text(job, (uint64_t)nw_program_macs(program)), "");
    nw_text_print(text, "\nTotals\n");
    nw_columns_print(text, &table);
}

void nw_report_text(nw_text *text, const nw_program *program, const nw_timing *profile) {
    print_ports(text, "Inputs", program->inputs.items, program->inputs.count);
    print_ports(text, "\nOutputs", program->outputs.items, program->outputs.count);
    print_steps(text, program);
    print_totals(text, program);
    if (profile) {
        nw_text_print(text, "\n");
        nw_report_timing_text(text, program, profile);
    }
}

void nw_report_cost(nw_text *text, const nw_program *program) {
    nw_job *job = text->job;
    nw_text_print(text, "%s bytes of RAM, %s bytes of weights, %s multiply-adds\n",
                  nw_count_text(job, nw_program_memory_bytes(program)),
                  nw_count_text(job, nw_program_weights_bytes(program)),
                  nw_count_text(job, (uint64_t)nw_program_macs(program)));
}

static void json_type(nw_text *text, const nw_view *view) {
    nw_text_print(text, "\"dtype\": \"%s\", \"shape\": ", nw_dtypes[view->dtype].name);
    nw_json_shape(text, &view->layout.shape);
}

static void json_ports(nw_text *text, const char *key, const nw_program_port *ports, int count) {
    nw_text_print(text, "  \"%s\": [", key);
    for (int i = 0; i < count; i++) {
        nw_json_item(text, i);
        nw_text_print(text, "\"name\": ");
        nw_json_name(text, ports[i].name);
        nw_text_print(text, ", ");
        json_type(text, &ports[i].view);
        if (ports[i].quantization.scale != 0)
            nw_text_print(text, ", \"scale\": %.17g, \"zero_point\": %d",
                          ports[i].quantization.scale, ports[i].quantization.zero_point);
        nw_text_print(text, "%s}", ports[i].shape.buffer ? ", \"data_dependent\": true" : "");
    }
    nw_text_print(text, "\n  ],\n");
}

static size_t weights_bytes(const nw_step *step) {
    size_t bytes = 0;
    for (int i = 0; i < NW_MAX_INPUTS; i++) {
        const nw_buffer *buffer = step->inputs[i].buffer;
        bool counts = buffer && buffer->kind == NW_BUFFER_CONSTANT;
        for (int earlier = 0; earlier < i; earlier++)
            counts = counts && step->inputs[earlier].buffer != buffer;
        bytes += counts ? buffer->size : 0;
    }
    return bytes;
}

void nw_report_json(nw_text *text, const nw_program *program, const nw_timing *profile) {
    nw_text_print(text, "{\n  \"target\": \"%s\",\n", program->target->name);
    json_ports(text, "inputs", program->inputs.items, program->inputs.count);
    json_ports(text, "outputs", program->outputs.items, program->outputs.count);
    nw_text_print(text, "  \"steps\": [");
    for (int i = 0; i < program->steps.count; i++) {
        const nw_step *step = &program->steps.items[i];
        nw_json_item(text, i);
        nw_json_step(text, step);
        nw_text_print(text, ", \"weights_bytes\": %zu", weights_bytes(step));
        if (!nw_step_steers(step)) {
            nw_text_print(text, ", ");
            json_type(text, &step->output);
            nw_text_print(text, ", \"offset\": %zu", nw_view_offset(&step->output));
        }
        if (profile)
            nw_json_step_time(text, program, profile, i);
        nw_text_print(text, "}");
    }
    nw_text_print(text, "\n  ],\n");
    nw_text_print(text, "  \"memory_bytes\": %zu,\n", nw_program_memory_bytes(program));
    nw_text_print(text, "  \"arena_bytes\": %zu,\n", program->arena_bytes);
    nw_text_print(text, "  \"lower_bound_bytes\": %zu,\n", program->lower_bound_bytes);
    nw_text_print(text, "  \"device_arena_bytes\": %zu,\n", program->device_arena_bytes);
    nw_text_print(text, "  \"weights_bytes\": %zu,\n", nw_program_weights_bytes(program));
    nw_text_print(text, "  \"macs\": %" PRId64, nw_program_macs(program));
    if (profile)
        nw_json_times(text, program, profile);
    nw_text_print(text, "\n}\n");
}
