/* Reads JSON into a tree. Bad text fails the job. */
#ifndef NW_FORMAT_JSON_H
#define NW_FORMAT_JSON_H

#include "base/list.h"
#include "base/os.h"

typedef struct nw_json nw_json;

struct nw_json {
    const char *key;        /* Of a member of an object, else NULL. */
    const char *string;     /* NULL for other values. Numbers and literals are passed over. */
    NW_LIST(nw_json) items; /* Of an array or an object. */
};

nw_json nw_json_parse(nw_job *job, nw_bytes text);

/* NULL if it is absent. */
const nw_json *nw_json_member(const nw_json *object, const char *key);

#endif
