#include "emit/c/steps.h"

#include "emit/c/excerpt.h"
#include "emit/c/params.h"
#include "emit/c/spelling.h"

#include <string.h>

typedef struct {
    nw_emitter *emitter;
    const nw_weights *weights;
    nw_source *source;
    nw_text functions, calls;
    int depth;          /* Of the calls, in branches and loops. */
    bool reads_weights; /* Whether the step in hand needs that argument. */
} printer;

static const char *file_pattern(nw_job *job, nw_isa isa) {
    return nw_format(job, "$_%s.c", nw_isas[isa].name);
}

const char *nw_steps_prototype(const nw_emitter *emitter, nw_isa isa) {
    return nw_format(
        emitter->job,
        nw_named(emitter, "int $_steps_%s(unsigned char *arena, const unsigned char *weights)"),
        nw_isas[isa].name);
}

static const char *address_of(printer *out, const nw_view *view) {
    nw_job *job = out->emitter->job;
    if (!view->buffer)
        return "NULL";
    if (view->buffer->kind != NW_BUFFER_CONSTANT)
        return nw_format(job, "arena + %zu", view->buffer->offset + nw_view_start(view));
    const char *address = nw_weights_address(out->emitter, out->weights, view, "weights");
    out->reads_weights |= strncmp(address, "weights ", strlen("weights ")) == 0;
    return address;
}

static const char *call_fields(printer *out, const nw_step *step) {
    nw_job *job = out->emitter->job;
    nw_text text = nw_text_new(job);
    int input_count = NW_MAX_INPUTS;
    while (input_count > 0 && !step->inputs[input_count - 1].buffer)
        input_count--;
    nw_names inputs = {0};
    for (int i = 0; i < input_count; i++)
        NW_PUSH(job, inputs, address_of(out, &step->inputs[i]));
    if (input_count > 0)
        nw_text_print(&text, "%s},\n",
                      nw_comma_list(job, "        .in = {", inputs, "               "));
    nw_text_print(&text, "        .out = {%s},\n", address_of(out, &step->output));
    if (step->scratch.buffer)
        nw_text_print(&text, "        .scratch = %s,\n", address_of(out, &step->scratch));
    nw_text_print(&text, "        .end = %d,\n", step->work);
    return text.chars;
}

static const char *nodes_comment(nw_job *job, const nw_step *step) {
    nw_names nodes = {0};
    NW_FOR_EACH (node, step->nodes)
        NW_PUSH(job, nodes, nw_c_escaped(job, *node));
    return nodes.count > 0 ? nw_format(job, "%s */\n", nw_comma_list(job, "/* ", nodes, " * "))
                           : "";
}

static void print_call_line(printer *out, const char *line) {
    nw_text_print(&out->calls, "%*s%s\n", 4 * (out->depth + 1), "", line);
}

/* A loop stops at a failure, after which its condition may never turn. */
static void print_steering(printer *out, const nw_step *step) {
    nw_job *job = out->emitter->job;
    const char *condition = address_of(out, &step->inputs[0]);
    out->depth -= step->kernel == NW_KERNEL_ELSE || step->kernel == NW_KERNEL_END;
    if (step->kernel == NW_KERNEL_IF)
        print_call_line(out, nw_format(job, "if (*(%s)) {", condition));
    else if (step->kernel == NW_KERNEL_WHILE)
        print_call_line(out, nw_format(job, "while (status == 0 && *(%s)) {", condition));
    else
        print_call_line(out, step->kernel == NW_KERNEL_ELSE ? "} else {" : "}");
    out->depth += step->kernel != NW_KERNEL_END;
}

static void print_step(printer *out, int index) {
    nw_job *job = out->emitter->job;
    const nw_step *step = &out->emitter->program->steps.items[index];
    const nw_kernel_info *kernel = &nw_kernels[step->kernel];
    out->reads_weights = false;
    const char *fields = call_fields(out, step);
    nw_text_print(&out->functions,
                  "\n"
                  "%s"
                  "static int nw_step_%d(unsigned char *arena%s) {\n"
                  "    %s;\n"
                  "    const nw_call call = {\n"
                  "%s"
                  "    };\n"
                  "    return nw_%s(&params, &call);\n"
                  "}\n",
                  nodes_comment(job, step), index,
                  out->reads_weights ? ", const unsigned char *weights" : "",
                  nw_params_definition(out->source, kernel, step->params), fields, kernel->name);
    print_call_line(out, nw_format(job, "status |= nw_step_%d(arena%s);", index,
                                   out->reads_weights ? ", weights" : ""));
}

static const char *feature_list(nw_job *job, nw_isa isa) {
    nw_text text = nw_text_new(job);
    const nw_isa_info *info = &nw_isas[isa];
    for (int i = 0; i < NW_COUNT_OF(info->features) && info->features[i]; i++)
        nw_text_print(&text, "%s%s", i > 0 ? "," : "", info->features[i]);
    return text.chars;
}

static void write_preamble(const printer *out, const char *features) {
    nw_emitter *emitter = out->emitter;
    nw_emit_text(emitter, "\n");
    NW_FOR_EACH (header, out->source->system_headers)
        NW_EMIT(emitter, "#include <%s>\n", *header);
    nw_emit_text(emitter, "\n");
    for (int part = 1; part < out->weights->parts.count; part++)
        NW_EMIT(emitter, "const unsigned char *$_weights_%d(void);\n", part);
    NW_EMIT(emitter, "%s;\n", nw_steps_prototype(emitter, out->source->isa));
    if (*features)
        NW_EMIT(emitter,
                "\n"
                "/* $_init() has checked that the processor has these. */\n"
                "#ifdef __clang__\n"
                "#pragma clang attribute push(__attribute__((target(\"%s\"))), "
                "apply_to = function)\n"
                "#else\n"
                "#pragma GCC push_options\n"
                "#pragma GCC target(\"%s\")\n"
                "#endif\n",
                features, features);
}

void nw_emit_steps(nw_emitter *emitter, const nw_weights *weights, nw_isa isa) {
    nw_job *job = emitter->job;
    printer out = {emitter, weights, nw_source_read(job, isa), .functions = nw_text_new(job),
                   .calls = nw_text_new(job)};
    for (int i = 0; i < emitter->program->steps.count; i++) {
        if (nw_step_steers(&emitter->program->steps.items[i]))
            print_steering(&out, &emitter->program->steps.items[i]);
        else
            print_step(&out, i);
    }

    const char *features = feature_list(job, isa);
    nw_emit_begin_source(emitter, file_pattern(job, isa));
    write_preamble(&out, features);
    nw_emit_text(emitter, nw_excerpt(out.source, out.functions.chars));
    nw_emit_text(emitter, out.functions.chars);
    NW_EMIT(emitter,
            "\n"
            "%s {\n"
            "%s%s"
            "    int status = 0;\n"
            "%s"
            "    return status;\n"
            "}\n",
            nw_steps_prototype(emitter, isa),
            strstr(out.calls.chars, "arena") ? "" : "    (void)arena;\n",
            strstr(out.calls.chars, "weights") ? "" : "    (void)weights;\n", out.calls.chars);
    if (*features)
        nw_emit_text(emitter, "\n"
                              "#ifdef __clang__\n"
                              "#pragma clang attribute pop\n"
                              "#else\n"
                              "#pragma GCC pop_options\n"
                              "#endif\n");
}

void nw_emit_remove_stale_steps(nw_emitter *emitter) {
    for (nw_isa isa = 0; isa < NW_ISA_COUNT; isa++)
        nw_emit_remove_stale(emitter, file_pattern(emitter->job, isa));
}
