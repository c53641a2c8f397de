/* The page of `inspect --html`: the files of page/ in one, with two objects for them to draw. One
 * is the JSON report. The other, the plan, is private to the page, and tells of buffers. */
#include "emit/c/embedded.h"
#include "emit/report/json.h"
#include "emit/report/report.h"

#include <string.h>

static const char *const KINDS[] = {
    [NW_BUFFER_TEMPORARY] = "tensor", [NW_BUFFER_VARIABLE] = "variable",
    [NW_BUFFER_WINDOW] = "window",    [NW_BUFFER_STATE] = "state",
    [NW_BUFFER_INPUT] = "input",      [NW_BUFFER_OUTPUT] = "output",
    [NW_BUFFER_CONSTANT] = "constant"};

static int id_of(const nw_view *view) { return view->buffer ? view->buffer->id : -1; }

static void print_ports(nw_text *text, const char *key, const nw_program_port *ports, int count) {
    nw_text_print(text, "  \"%s\": [", key);
    for (int i = 0; i < count; i++)
        nw_text_print(text, "%s%d", i ? ", " : "", id_of(&ports[i].view));
    nw_text_print(text, "],\n");
}

static void print_step(nw_text *text, const nw_step *step) {
    nw_text_print(text, "\"reads\": [");
    for (int i = 0, count = 0; i < NW_MAX_INPUTS; i++)
        if (step->inputs[i].buffer)
            nw_text_print(text, "%s%d", count++ ? ", " : "", id_of(&step->inputs[i]));
    nw_text_print(text, "], \"writes\": %d, \"scratch\": %d}", id_of(&step->output),
                  id_of(&step->scratch));
}

static void print_buffer(nw_text *text, const nw_buffer *buffer) {
    nw_text_print(text,
                  "\"kind\": \"%s\", \"space\": %d, \"offset\": %zu, \"bytes\": %zu, "
                  "\"first\": %d, \"last\": %d, \"shape\": ",
                  KINDS[buffer->kind], (int)buffer->space, buffer->offset, buffer->size,
                  buffer->first_step, buffer->last_step);
    nw_json_shape(text, &buffer->shape);
    nw_text_print(text, "}");
}

static void print_plan(nw_text *text, const char *title, const nw_program *program) {
    nw_text_print(text, "{\n  \"title\": ");
    nw_json_text(text, title);
    nw_text_print(text, ",\n  \"threads\": %d,\n  \"peak\": %d,\n", program->threads,
                  program->peak_step);
    print_ports(text, "inputs", program->inputs.items, program->inputs.count);
    print_ports(text, "outputs", program->outputs.items, program->outputs.count);
    nw_text_print(text, "  \"steps\": [");
    for (int i = 0; i < program->steps.count; i++) {
        nw_json_item(text, i);
        print_step(text, &program->steps.items[i]);
    }
    nw_text_print(text, "\n  ],\n  \"buffers\": [");
    for (int i = 0; i < program->buffers.count; i++) {
        nw_json_item(text, i);
        print_buffer(text, program->buffers.items[i]);
    }
    nw_text_print(text, "\n  ]\n}\n");
}

/* Only a '<' can end a script element, and JSON has that only in strings, where it can be escaped.
 */
static void embed_json(nw_text *text, const char *json) {
    for (const char *sign; (sign = strchr(json, '<')); json = sign + 1) {
        nw_text_append(text, json, (size_t)(sign - json));
        nw_text_print(text, "\\u003c");
    }
    nw_text_append(text, json, strlen(json));
}

static const char *page_file(nw_job *job, const char *name) {
    return nw_embedded_text(job, nw_format(job, "emit/report/page/%s", name));
}

void nw_report_html(nw_text *text, const char *title, const nw_program *program,
                    const nw_timing *profile) {
    nw_job *job = text->job;
    nw_text report = nw_text_new(job), plan = nw_text_new(job);
    nw_report_json(&report, program, profile);
    print_plan(&plan, title, program);
    const char *rest = page_file(job, "page.html");
    for (const char *slot; (slot = strstr(rest, "{{")); rest = strstr(slot, "}}") + 2) {
        nw_text_append(text, rest, (size_t)(slot - rest));
        const char *name = nw_format(job, "%.*s", (int)strcspn(slot + 2, "}"), slot + 2);
        if (strchr(name, '.'))
            nw_text_print(text, "%s", page_file(job, name));
        else
            embed_json(text, strcmp(name, "plan") == 0 ? plan.chars : report.chars);
    }
    nw_text_print(text, "%s", rest);
}
