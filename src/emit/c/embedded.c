#include "emit/c/embedded.h"

#include "base/deflate.h"

#include <string.h>

const char *nw_embedded_text(nw_job *job, const char *path) {
    for (const nw_embedded_file *file = nw_embedded_files; file->path; file++)
        if (strcmp(file->path, path) == 0)
            return nw_inflate(job, file->deflated, file->size);
    nw_fail(job, "internal error: the build did not embed %s", path);
}
