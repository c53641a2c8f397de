/* The operators that an importer has, for people to look through. */
#ifndef NW_IMPORT_CATALOG_H
#define NW_IMPORT_CATALOG_H

#include "base/list.h"

typedef struct {
    const char *name;
    const char *note; /* What limits it, or "". */
} nw_catalog_entry;

typedef NW_LIST(nw_catalog_entry) nw_catalog;

nw_names nw_format_names(nw_job *job);

/* Of the format at that place among the names. Sorted, with each operator once. */
nw_catalog nw_catalog_of(nw_job *job, int place);

#endif
