#include "emit/c/runner.h"

#include "emit/c/embedded.h"
#include "emit/c/spelling.h"

static const char file_pattern[] = "$_main.c";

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

void nw_emit_runner(nw_emitter *emitter) {
    nw_job *job = emitter->job;
    const nw_program *program = emitter->program;
    nw_text tables = nw_text_new(job);
    nw_text_print(&tables, "#include \"%s.h\"\n", emitter->options->name);
    print_table(&tables, "nw_inputs", program->inputs.items, program->inputs.count);
    print_table(&tables, "nw_outputs", program->outputs.items, program->outputs.count);

    const char *text = nw_embedded_text(job, "emit/c/runner/main.c");
    text = nw_replaced(job, nw_replaced(job, text, "nw_model", "$"), "NW_MODEL", "@");
    nw_emit_begin_source(emitter, file_pattern);
    nw_emit_text(emitter, nw_replaced(job, nw_named(emitter, text),
                                      "#include \"emit/c/runner/stand_in.h\"\n", tables.chars));
}

void nw_emit_remove_stale_runner(nw_emitter *emitter) {
    nw_emit_remove_stale(emitter, file_pattern);
}
