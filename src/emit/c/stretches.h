/* The statements that run a model. In one function, thousands of them would take GCC quadratic time
 * and a large frame, so each long stretch of them becomes a function of its own. */
#ifndef NW_EMIT_C_STRETCHES_H
#define NW_EMIT_C_STRETCHES_H

#include "emit/c/emitter.h"

typedef struct {
    size_t start; /* In the text. */
    int lines;
} nw_stretch;

typedef struct {
    const nw_program *program;
    nw_text text;
    int depth;        /* In branches and loops. */
    nw_stretch *open; /* By depth: the lines there and below that are in no function yet. */
    int function_count;
    bool counts_turns; /* Whether the statements have `*turns`, for the loops that may not end. */
} nw_statements;

nw_statements nw_statements_new(const nw_emitter *emitter);

void nw_add_line(nw_statements *all, const char *line);

/* The lines between these two are a branch or a loop. */
void nw_open_block(nw_statements *all);
void nw_close_block(nw_statements *all);

/* After a whole statement: moves the last stretch among the functions, if it is long. */
void nw_end_statement(nw_statements *all, nw_text *functions);

#endif
