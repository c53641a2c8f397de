#include "backend/acl/print/writer.h"

#include "emit/c/spelling.h"

#include <string.h>

static const char *indented(const nw_writer *writer, const char *text) {
    return nw_format(writer->emitter->job, "%*s%s", *text ? writer->depth * NW_INDENT : 0, "",
                     text);
}

void nw_write_line(nw_writer *writer, const char *pattern) {
    NW_EMIT(writer->emitter, "%s\n", indented(writer, nw_named(writer->emitter, pattern)));
}

void nw_write_open(nw_writer *writer, const char *pattern) {
    nw_write_line(writer, nw_format(writer->emitter->job, "%s {", pattern));
    writer->depth++;
}

void nw_write_close(nw_writer *writer, const char *pattern) {
    writer->depth--;
    nw_write_line(writer, nw_format(writer->emitter->job, "}%s", pattern));
}

void nw_write_function(nw_writer *writer, const char *head, const char *statement) {
    nw_write_line(writer, "");
    nw_write_open(writer, head);
    nw_write_line(writer, statement);
    nw_write_close(writer, "");
}

void nw_write_list(nw_writer *writer, const char *head, nw_names items, const char *tail) {
    nw_job *job = writer->emitter->job;
    const char *margin = nw_format(job, "%*s", (writer->depth + 1) * NW_INDENT, "");
    NW_EMIT(writer->emitter, "%s%s\n", nw_comma_list(job, indented(writer, head), items, margin),
            tail);
}

const char *nw_cxx_string(nw_job *job, const char *name) {
    nw_text text = nw_text_new(job);
    for (size_t at = 0, length = strlen(name); at < length || at == 0; at += NW_LONGEST_NAME)
        nw_text_print(&text, "%s\"%s\"", at > 0 ? " " : "",
                      nw_c_escaped(job, nw_format(job, "%.*s", NW_LONGEST_NAME, name + at)));
    return text.chars;
}
