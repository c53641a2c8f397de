#include "emit/c/runner.h"

#include "emit/c/embedded.h"
#include "emit/c/spelling.h"

static const char c_pattern[] = "$_main.c", cxx_pattern[] = "$_main.cpp";

static const char *descr_of(nw_job *job, const nw_program_port *port) {
    int size = nw_dtypes[port->view.dtype].size;
    return nw_format(job, "%c%c%d", size > 1 ? '<' : '|', nw_numpy_kind(port->view.dtype), size);
}

static void print_table(nw_text *text, const char *name, const nw_program_port *ports, int count) {
    nw_job *job = text->job;
    nw_text_print(text, "\nstatic const nw_port %s[] = {\n", name);
    for (const nw_program_port *port = ports; count > 0 && port < ports + count; port++) {
        nw_type type = nw_view_type(&port->view);
        nw_text_print(text, "    {\"%s\", \"%s\", \"%s\", %d, %d, {",
                      nw_c_escaped(job, nw_printable(job, port->name)), nw_dtypes[type.dtype].name,
                      descr_of(job, port), nw_dtypes[type.dtype].size, type.shape.rank);
        for (int axis = 0; axis < nw_max(type.shape.rank, 1); axis++)
            nw_text_print(text, "%s%d", axis > 0 ? ", " : "", type.shape.dims[axis]);
        nw_text_print(text, "}},\n");
    }
    /* C has no empty array. */
    nw_text_print(text, "%s};\n", count > 0 ? "" : "    {\"\", \"\", \"\", 0, 0, {0}},\n");
}

static const char *with_name(const nw_emitter *emitter, const char *text) {
    nw_job *job = emitter->job;
    return nw_named(emitter,
                    nw_replaced(job, nw_replaced(job, text, "nw_model", "$"), "NW_MODEL", "@"));
}

static const char *include_line(nw_job *job, const char *part) {
    return nw_format(job, "#include \"emit/c/runner/%s\"\n", part);
}

static const char *joined_program(nw_job *job) {
    static const char *const parts[] = {"system.h", "port.h", "complain.h", "npy.h", "outputs.h"};
    const char *text = nw_embedded_text(job, "emit/c/runner/main.c");
    for (int i = 0; i < NW_COUNT_OF(parts); i++)
        text = nw_replaced(job, text, include_line(job, parts[i]),
                           nw_embedded_text(job, nw_format(job, "emit/c/runner/%s", parts[i])));
    return text;
}

static void write_runner(nw_emitter *emitter, const char *pattern, const char *text,
                         const char *adapter) {
    nw_job *job = emitter->job;
    const nw_program *program = emitter->program;
    nw_text tables = nw_text_new(job);
    nw_text_print(&tables, "#include \"%s.h\"\n%s", emitter->options->name,
                  with_name(emitter, adapter));
    print_table(&tables, "nw_inputs", program->inputs.items, program->inputs.count);
    print_table(&tables, "nw_outputs", program->outputs.items, program->outputs.count);
    nw_emit_begin_source(emitter, pattern);
    nw_emit_text(emitter, nw_replaced(job, with_name(emitter, text),
                                      include_line(job, "stand_in.h"), tables.chars));
}

void nw_emit_runner(nw_emitter *emitter) {
    write_runner(emitter, c_pattern, joined_program(emitter->job), "");
}

void nw_emit_cxx_runner(nw_emitter *emitter, const char *adapter) {
    nw_job *job = emitter->job;
    const char *text = nw_replaced(job, joined_program(job), "struct nw_model", "nw_instance");
    write_runner(emitter, cxx_pattern, nw_replaced(job, text, "nw_model_", "nw_instance_"),
                 adapter);
}

void nw_emit_remove_stale_runner(nw_emitter *emitter) {
    nw_emit_remove_stale(emitter, c_pattern);
    nw_emit_remove_stale(emitter, cxx_pattern);
}
