#include "emit/c/calls.h"

#include "base/limits.h"
#include "emit/c/params.h"
#include "emit/c/spelling.h"
#include "emit/c/stretches.h"
#include "program/stream.h"

#include <string.h>

/* The arguments that a function may take. */
enum { ARENA, STATE, WEIGHTS, PART, STREAM, ARGUMENT_COUNT };

static const struct {
    const char *type, *name;
} arguments[ARGUMENT_COUNT] = {[ARENA] = {"unsigned char *", "arena"},
                               [STATE] = {"unsigned char *", "state"},
                               [WEIGHTS] = {"const unsigned char *", "weights"},
                               [PART] = {"int32_t ", "part"},
                               [STREAM] = {"const nw_stream *", "stream"}};

typedef struct {
    nw_emitter *emitter;
    const nw_weights *weights;
    nw_source *source;
    nw_text functions;
    nw_statements calls;
    unsigned needs; /* Bit a: the function in hand uses argument a. */
} printer;

static const char *address_of(printer *out, const nw_view *view) {
    nw_job *job = out->emitter->job;
    const nw_buffer *buffer = view->buffer;
    if (!buffer)
        return "NULL";
    if (buffer->kind == NW_BUFFER_CONSTANT) {
        const char *address = nw_weights_address(out->emitter, out->weights, view, "weights");
        out->needs |= (unsigned)(strncmp(address, "weights ", strlen("weights ")) == 0) << WEIGHTS;
        return address;
    }
    out->needs |= (unsigned)(buffer->share > 0) << PART;
    int block = buffer->kind == NW_BUFFER_STATE ? STATE : ARENA;
    out->needs |= 1U << block;
    return nw_format(job, "%s + %zu%s", arguments[block].name, nw_ram_offset(out->emitter, view),
                     buffer->share ? nw_format(job, " + %zuU * (size_t)part", buffer->share) : "");
}

/* What the function in hand takes, to declare it or to call it. */
static const char *argument_list(const printer *out, bool typed) {
    nw_text text = nw_text_new(out->emitter->job);
    for (int i = 0; i < ARGUMENT_COUNT; i++)
        if (out->needs >> i & 1)
            nw_text_print(&text, "%s%s%s", text.size > 0 ? ", " : "",
                          typed ? arguments[i].type : "", arguments[i].name);
    return text.chars;
}

/* Prints a function that takes just what it needs. The result calls it. */
static const char *print_function(printer *out, const char *comment, const char *name,
                                  const char *body) {
    nw_text_print(&out->functions, "\n%sNW_CODE static int %s(%s) {\n%s}\n", comment, name,
                  argument_list(out, true), body);
    return nw_format(out->emitter->job, "%s(%s)", name, argument_list(out, false));
}

/* Whether a variant calls this file's code for the kernel. */
static bool lends(const printer *out, nw_kernel_id kernel) {
    const nw_target *target = out->emitter->program->target;
    nw_isa isa = out->source->isa;
    for (int i = 0; i < target->isa_count; i++)
        if (target->isas[i] != isa && nw_isa_serving(target->isas[i], kernel) == isa)
            return true;
    return false;
}

/* A step's function. Where a variant and its base share the step, only the base has the body. */
static const char *print_step_function(printer *out, int index, const char *comment,
                                       const char *body) {
    nw_job *job = out->emitter->job;
    nw_kernel_id kernel = out->emitter->program->steps.items[index].kernel;
    nw_isa owner = nw_isa_serving(out->source->isa, kernel);
    const char *name = nw_format(job, "nw_step_%d", index);
    if (owner == out->source->isa && !lends(out, kernel))
        return print_function(out, comment, name, body);
    const char *shared =
        nw_format(job, nw_named(out->emitter, "$_step_%d_%s"), index, nw_isas[owner].name);
    const char *prototype = nw_format(job, "int %s(%s)", shared, argument_list(out, true));
    nw_text_print(&out->functions, "\n%s%s;\n", comment, prototype);
    if (owner == out->source->isa)
        nw_text_print(&out->functions, "NW_CODE %s {\n%s}\n", prototype, body);
    return print_function(
        out, "", name, nw_format(job, "    return %s(%s);\n", shared, argument_list(out, false)));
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
    if (step->group.band == 0 && step->group.parts > 1)
        nw_text_print(&text, "        .begin = items.begin,\n        .end = items.end,\n");
    else if (step->group.band == 0)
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

/* A loop stops at a failure, after which its condition may never turn. */
static void print_steering(printer *out, const nw_step *step) {
    nw_job *job = out->emitter->job;
    const char *condition = address_of(out, &step->inputs[0]);
    if (step->kernel == NW_KERNEL_ELSE || step->kernel == NW_KERNEL_END)
        nw_close_block(&out->calls);
    if (step->kernel == NW_KERNEL_IF)
        nw_add_line(&out->calls, nw_format(job, "if (*(%s)) {", condition));
    else if (step->kernel == NW_KERNEL_WHILE)
        nw_add_line(&out->calls, nw_format(job, "while (status == 0 && *(%s)) {", condition));
    else
        nw_add_line(&out->calls, step->kernel == NW_KERNEL_ELSE ? "} else {" : "}");
    if (step->kernel != NW_KERNEL_END)
        nw_open_block(&out->calls);
    if (step->may_not_end)
        nw_add_line(&out->calls,
                    nw_format(job, "status |= ++*turns > %d ? %d : 0; /* Too many turns. */",
                              NW_MAX_TURNS, NW_TOO_MANY_TURNS));
}

static const char *share_text(printer *out, const nw_step *step) {
    nw_job *job = out->emitter->job;
    out->needs |= (unsigned)(step->group.parts > 1) << PART;
    if (step->group.parts == 1)
        return nw_format(job, "{0, %d}", step->work);
    return nw_format(job, "nw_share_of(%d, part, %d)", step->work, step->group.parts);
}

static void print_turn(nw_text *body, const nw_step *step, int index) {
    const nw_shape *shape = &step->output.layout.shape;
    int row_length = nw_shape_span(shape, 2, shape->rank);
    nw_text_print(
        body,
        "    nw_stream_aim(stream, %d, &call);\n"
        "    NW_BEFORE(%d);\n"
        "    int status = nw_%s(&params, &call);\n"
        "    NW_AFTER(%d, call.out[0], call.begin * %d, call.end * %d, call.out_skipped);\n"
        "    return status;\n",
        index - step->group.first, index, nw_kernels[step->kernel].name, index, row_length,
        row_length);
}

static const char *print_custom_step(printer *out, int index) {
    nw_job *job = out->emitter->job;
    const nw_step *step = &out->emitter->program->steps.items[index];
    const nw_custom_call *call = step->custom;
    const char *symbol = call->definition->symbol;
    if (!*symbol)
        nw_fail(job, "the operator '%s' has no symbol for generated code to call; add it with one",
                nw_printable(job, call->definition->name));
    out->needs = 0;
    nw_names inputs = {0}, outputs = {0};
    for (int i = 1; i <= NW_MAX_CUSTOM_INPUTS; i++)
        NW_PUSH(job, inputs, address_of(out, &step->inputs[i]));
    for (int i = 0; i < call->output_count; i++)
        NW_PUSH(job, outputs,
                nw_format(job, "%s + %d", address_of(out, &step->output), call->offsets[i]));
    nw_text_print(
        &out->functions,
        "\nint %s(const void *const *inputs, void *const *outputs, const void *params);\n", symbol);
    nw_text body = nw_text_new(job);
    nw_text_print(&body, "%s};\n",
                  nw_comma_list(job, "    const void *const nw_inputs[] = {", inputs, "        "));
    nw_text_print(&body, "%s};\n",
                  nw_comma_list(job, "    void *const nw_outputs[] = {", outputs, "        "));
    nw_text_print(&body, "    return %s(nw_inputs, nw_outputs, %s) ? %d : 0;\n", symbol,
                  address_of(out, &step->inputs[0]), NW_CUSTOM_FAILED);
    return print_step_function(out, index, nodes_comment(job, step), body.chars);
}

static const char *print_step(printer *out, int index) {
    nw_job *job = out->emitter->job;
    const nw_step *step = &out->emitter->program->steps.items[index];
    const nw_kernel_info *kernel = &nw_kernels[step->kernel];
    if (step->custom)
        return print_custom_step(out, index);
    bool streams = step->group.band > 0;
    out->needs = (unsigned)streams << STREAM;
    nw_text body = nw_text_new(job);
    nw_text_print(&body, "    %s;\n", nw_params_definition(out->source, kernel, step->params));
    if (!streams && step->group.parts > 1)
        nw_text_print(&body, "    const nw_range items = %s;\n", share_text(out, step));
    nw_text_print(&body, "    %snw_call call = {\n%s    };\n", streams ? "" : "const ",
                  call_fields(out, step));
    if (streams)
        print_turn(&body, step, index);
    else
        nw_text_print(&body, "    return nw_%s(&params, &call);\n", kernel->name);
    return print_step_function(out, index, nodes_comment(job, step), body.chars);
}

static void print_stage(nw_text *text, const nw_stage *stage) {
    nw_text_print(text, "        {%d, %d, %d, %d, %d, %d, %d, %d, {", (int)stage->height,
                  (int)stage->row_length, (int)stage->element_size, (int)stage->stride,
                  (int)stage->pad, (int)stage->reach, (int)stage->window, (int)stage->window_share);
    for (int i = 0; i < NW_MAX_INPUTS; i++)
        nw_text_print(text, "%s%d", i > 0 ? ", " : "", stage->sources[i]);
    nw_text_print(text, "}},\n");
}

static const char *print_stream(printer *out, nw_step_group group) {
    nw_job *job = out->emitter->job;
    const nw_program *program = out->emitter->program;
    nw_stage stages[NW_MAX_STAGES];
    nw_stream_of(job, program, group, 0, stages);
    for (int i = 0; i < group.count - 1; i++)
        stages[i].window -= (int32_t)program->state_bytes;
    int last = group.first + group.count - 1;
    nw_text body = nw_text_new(job);
    nw_text_print(&body, "    static const nw_stage stages[] = {\n");
    for (int i = 0; i < group.count; i++)
        print_stage(&body, &stages[i]);
    nw_text_print(
        &body,
        "    };\n"
        "    nw_stream stream[] = {{.stages = stages, .count = %d, .band = %d, .arena = arena,\n"
        "                           %s.items = %s}};\n"
        "    int status = 0;\n"
        "    while (nw_stream_turn(stream)) {\n",
        group.count, group.band, group.parts > 1 ? ".part = part, " : "",
        share_text(out, &program->steps.items[last]));
    unsigned needs = 1U << ARENA | (unsigned)(group.parts > 1) << PART;
    for (int index = group.first; index <= last; index++) {
        nw_text_print(&body, "        status |= %s;\n", print_step(out, index));
        needs |= out->needs & ~(1U << STREAM);
    }
    out->needs = needs;
    nw_text_print(&body, "    }\n    return status;\n");
    return print_function(out, "", nw_format(job, "nw_steps_%d_to_%d", group.first, last),
                          body.chars);
}

static void print_group(printer *out, nw_step_group group) {
    nw_job *job = out->emitter->job;
    const char *call = group.band > 0 ? print_stream(out, group) : print_step(out, group.first);
    if (group.parts > 1) {
        for (int i = ARENA; i <= WEIGHTS; i++)
            call = nw_replaced(job, call, arguments[i].name,
                               nw_format(job, "at->%s", arguments[i].name));
        nw_text_print(&out->functions,
                      "\n"
                      "NW_CODE static int nw_task_%d(void *places, int32_t part) {\n"
                      "    const nw_places *at = places;\n"
                      "    return %s;\n"
                      "}\n",
                      group.first, call);
        call = nw_format(job,
                         "nw_team_share(team, nw_task_%d, &(nw_places){arena, state, weights}, %d)",
                         group.first, group.parts);
    }
    const nw_view *output = &out->emitter->program->steps.items[group.first].output;
    if (group.band == 0)
        nw_add_line(&out->calls, nw_format(job, "NW_BEFORE(%d);", group.first));
    nw_add_line(&out->calls, nw_format(job, "status |= %s;", call));
    if (group.band == 0)
        nw_add_line(&out->calls,
                    nw_format(job, "NW_AFTER(%d, %s, 0, %d, 0);", group.first,
                              address_of(out, output), nw_shape_count(&output->layout.shape)));
}

const char *nw_print_lone_step(nw_emitter *emitter, const nw_weights *weights, nw_source *source,
                               int index, nw_text *functions) {
    printer out = {emitter, weights, source, .functions = *functions};
    const char *call = print_step(&out, index);
    *functions = out.functions;
    return call;
}

nw_calls nw_print_calls(nw_emitter *emitter, const nw_weights *weights, nw_source *source) {
    printer out = {emitter, weights, source, .functions = nw_text_new(emitter->job),
                   .calls = nw_statements_new(emitter)};
    const nw_step *steps = emitter->program->steps.items;
    for (int i = 0; i < emitter->program->steps.count; i += steps[i].group.count) {
        if (nw_step_steers(&steps[i]))
            print_steering(&out, &steps[i]);
        else
            print_group(&out, steps[i].group);
        nw_end_statement(&out.calls, &out.functions);
    }
    return (nw_calls){out.functions.chars, out.calls.text.chars};
}
