/* Numbers and names as the reports spell them. */
#ifndef NW_EMIT_REPORT_WORDS_H
#define NW_EMIT_REPORT_WORDS_H

#include "base/list.h"

#include <stdint.h>

/* "1,234,567" */
const char *nw_count_text(nw_job *job, uint64_t count);

/* The first few names, printable and each of bounded length: "a, b, c and 4 more". */
const char *nw_names_text(nw_job *job, nw_names names);

/* Printable, and cut at the front if it is long, since exporters' names differ at the end. */
const char *nw_short_name(nw_job *job, const char *name);

/* How many characters UTF-8 text holds. */
int nw_character_count(const char *text);

#endif
