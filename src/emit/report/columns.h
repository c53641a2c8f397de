/* Rows of text, set in columns. */
#ifndef NW_EMIT_REPORT_COLUMNS_H
#define NW_EMIT_REPORT_COLUMNS_H

#include "base/list.h"
#include "base/text.h"

typedef struct {
    nw_job *job;
    const char *alignments; /* For each column, 'l' (left) or 'r' (right). */
    nw_names cells;
} nw_columns;

/* Adds a row: one printable string for each column. */
#define NW_ROW(columns, ...) nw_columns_add(columns, (const char *const[]){__VA_ARGS__})

void nw_columns_add(nw_columns *columns, const char *const *row);

/* Indented, and with no space at the end of a line. */
void nw_columns_print(nw_text *text, const nw_columns *columns);

#endif
