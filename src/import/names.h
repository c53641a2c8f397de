/* A model's names in messages. */
#ifndef NW_IMPORT_NAMES_H
#define NW_IMPORT_NAMES_H

#include "base/list.h"
#include "base/text.h"

/* The first place of a name, or -1. */
int nw_names_find(nw_names names, const char *name);

/* Printable, and between single quotes. */
const char *nw_quote(nw_job *job, const char *name);

/* "'a', 'b'", or "none". A long list ends in "and 12 more". */
const char *nw_quote_all(nw_job *job, nw_names names);

#endif
