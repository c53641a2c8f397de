/* How names are written in generated C. A model's names may hold any bytes, and must stay text. */
#ifndef NW_EMIT_C_SPELLING_H
#define NW_EMIT_C_SPELLING_H

#include "base/list.h"

enum { NW_LINE_WIDTH = 100, NW_INDENT = 4, NW_LONGEST_NAME = 200 };

/* Plain ASCII that is safe between quotes and inside a comment. A name of more than NW_LONGEST_NAME
 * bytes is cut there, and three dots follow. */
const char *nw_c_escaped(nw_job *job, const char *name);

/* For each name, the end of an identifier. They are distinct even in capitals. */
nw_names nw_c_identifiers(nw_job *job, nw_names names);

/* A literal with the fewest digits that give the same float back. */
const char *nw_c_float(nw_job *job, float value);

const char *nw_capitals(nw_job *job, const char *identifier);
const char *nw_replaced(nw_job *job, const char *text, const char *from, const char *to);

/* `head`, then the items with commas between, on as many lines as they need. Each further line
 * starts with `margin`. */
const char *nw_comma_list(nw_job *job, const char *head, nw_names items, const char *margin);

#endif
