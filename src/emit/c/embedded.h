/* The files that generated code is copied from, which the build embeds as text. */
#ifndef NW_EMIT_C_EMBEDDED_H
#define NW_EMIT_C_EMBEDDED_H

#include "base/job.h"

typedef struct {
    const char *path; /* As an #include spells it. */
    const char *text;
} nw_embedded_file;

/* It ends with an entry that has no path. */
extern const nw_embedded_file nw_embedded_files[];

const char *nw_embedded_text(nw_job *job, const char *path);

#endif
