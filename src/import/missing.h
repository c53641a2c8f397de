/* The operators that a model needs and nnweld lacks, so that one message can list them all. */
#ifndef NW_IMPORT_MISSING_H
#define NW_IMPORT_MISSING_H

#include "base/list.h"
#include "base/table.h"

/* All zero is none. */
typedef struct {
    nw_names operators;
    nw_table users; /* For each operator, the names of its nodes. */
} nw_missing;

void nw_note_missing(nw_job *job, nw_missing *missing, const char *name, const char *node);

/* Fails if there are any. */
void nw_refuse_missing(nw_job *job, const nw_missing *missing);

#endif
