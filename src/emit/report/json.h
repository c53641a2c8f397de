/* The pieces of JSON that several reports share. */
#ifndef NW_EMIT_REPORT_JSON_H
#define NW_EMIT_REPORT_JSON_H

#include "base/text.h"
#include "program/program.h"

/* JSON cannot hold a byte that is not UTF-8, so such a byte becomes the four characters \xNN. */
void nw_json_string(nw_text *text, const char *string);

void nw_json_shape(nw_text *text, const nw_shape *shape);

/* Starts the object at this index of a list, on a line of its own. */
void nw_json_item(nw_text *text, int index);

/* The members that say what a step is: kernel, backend, nodes, macs, parts and stream. */
void nw_json_step(nw_text *text, const nw_step *step);

#endif
