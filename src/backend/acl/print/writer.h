/* Writes C++ by its structure, and sees to indentation, braces and long lines. */
#ifndef NW_BACKEND_ACL_PRINT_WRITER_H
#define NW_BACKEND_ACL_PRINT_WRITER_H

#include "emit/c/emitter.h"

typedef struct {
    nw_emitter *emitter; /* Its current file gets the text. */
    int depth;
} nw_writer;

/* The format is a pattern too, as for nw_named(). */
#define NW_FORMAT(writer, format, ...)                                                             \
    nw_format((writer)->emitter->job, nw_named((writer)->emitter, format), __VA_ARGS__)

/* These take a pattern, which must hold no name from the model. */
void nw_write_line(nw_writer *writer, const char *pattern);
void nw_write_open(nw_writer *writer, const char *pattern);
void nw_write_close(nw_writer *writer, const char *pattern);

/* A function of one statement, after a blank line. */
void nw_write_function(nw_writer *writer, const char *head, const char *statement);

/* `head`, the items with commas between, and `tail`, all as they are. */
void nw_write_list(nw_writer *writer, const char *head, nw_names items, const char *tail);

/* A string literal that holds all of a name from the model. */
const char *nw_cxx_string(nw_job *job, const char *name);

#endif
