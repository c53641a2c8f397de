/* Text that grows in a job's memory. */
#ifndef NW_BASE_TEXT_H
#define NW_BASE_TEXT_H

#include "base/job.h"

typedef struct {
    nw_job *job;
    char *chars; /* Always ends in a zero, which `size` leaves out. */
    size_t size, capacity;
} nw_text;

nw_text nw_text_new(nw_job *job);
void nw_text_append(nw_text *text, const void *bytes, size_t size);
void nw_text_print(nw_text *text, const char *format, ...) NW_PRINTF(2);

char *nw_format(nw_job *job, const char *format, ...) NW_PRINTF(2);

/* A name from a model, fit for a terminal: controls, and bytes that are not UTF-8, become \xNN. */
char *nw_printable(nw_job *job, const char *name);

/* The first character's code, if a terminal would obey it and not show it: a control, a break of
 * the line, a change of direction, or one that XML forbids. Else zero. */
int nw_control_code(const char *string);

/* The length of the UTF-8 character that a string starts with, or 0 if it starts with none. */
int nw_utf8_length(const char *string);

#endif
