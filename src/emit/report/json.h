/* The pieces of JSON that several reports share. */
#ifndef NW_EMIT_REPORT_JSON_H
#define NW_EMIT_REPORT_JSON_H

#include "base/text.h"
#include "program/program.h"

/* JSON cannot hold a byte that is not UTF-8, so such a byte becomes the four characters \xNN. */
void nw_json_text(nw_text *text, const char *string);

/* The same, and a backslash that would read as the start of those becomes \x5c. So no two names
 * give one string. */
void nw_json_name(nw_text *text, const char *name);
void nw_json_names(nw_text *text, nw_names names);

void nw_json_shape(nw_text *text, const nw_shape *shape);

/* Starts the object at this index of a list, on a line of its own. */
void nw_json_item(nw_text *text, int index);

/* The members that say what a step is: kernel, backend, nodes, macs, parts and stream. */
void nw_json_step(nw_text *text, const nw_step *step);

#endif
