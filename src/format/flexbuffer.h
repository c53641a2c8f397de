/* Reads a FlexBuffer whose root is a map. Bad bytes fail the job. */
#ifndef NW_FORMAT_FLEXBUFFER_H
#define NW_FORMAT_FLEXBUFFER_H

#include "base/list.h"
#include "base/os.h"

typedef struct {
    const char *key;
    bool is_number; /* Or a bool. Other values are not read. */
    double number;
} nw_flex_entry;

typedef NW_LIST(nw_flex_entry) nw_flex_map;

nw_flex_map nw_flex_read_map(nw_job *job, nw_bytes buffer);

#endif
