/* The files that generated code and pages are copied from, which the build embeds as text. */
#ifndef NW_EMIT_C_EMBEDDED_H
#define NW_EMIT_C_EMBEDDED_H

#include "base/os.h"

typedef struct {
    const char *path; /* As an #include spells it. */
    size_t size;
} nw_embedded_file;

/* It ends with an entry that has no path. */
extern const nw_embedded_file nw_embedded_files[];

/* All of them, one after another, and room for that once it is first needed. */
typedef struct {
    nw_bytes deflated;
    char *room;
    size_t size;
} nw_embedded_texts;

extern const nw_embedded_texts nw_all_embedded;

const char *nw_embedded_text(nw_job *job, const char *path);

#endif
