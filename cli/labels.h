/* The names of a classifier's classes. */
#ifndef NW_CLI_LABELS_H
#define NW_CLI_LABELS_H

#include "base/list.h"
#include "graph/type.h"

/* One a line of UTF-8. They come back printable. */
nw_names read_labels(nw_job *job, const char *path);

/* How many scores an output has for each item of its batch, or 0 if it is no list of scores. */
int class_count(const nw_shape *shape);

/* Fails with the counts that do not agree, for a model of which this output comes nearest. */
_Noreturn void refuse_labels(nw_job *job, const char *path, int count, const char *output,
                             const nw_type *type);

#endif
