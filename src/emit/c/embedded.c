#include "emit/c/embedded.h"

#include "base/deflate.h"

#include <pthread.h>
#include <string.h>

static pthread_once_t inflation = PTHREAD_ONCE_INIT;
static bool is_inflated;

static void inflate_into_room(nw_job *job, void *argument) {
    (void)argument;
    nw_inflate(job, nw_all_embedded.deflated, nw_all_embedded.room, nw_all_embedded.size);
}

static void inflate_all(void) { is_inflated = nw_job_try(&(nw_job){0}, inflate_into_room, NULL); }

const char *nw_embedded_text(nw_job *job, const char *path) {
    pthread_once(&inflation, inflate_all);
    const char *text = nw_all_embedded.room;
    for (const nw_embedded_file *file = nw_embedded_files; is_inflated && file->path; file++) {
        if (strcmp(file->path, path) == 0)
            return memcpy(nw_allocate(job, 1, file->size + 1), text, file->size);
        text += file->size;
    }
    nw_fail(job, "internal error: the build did not embed %s", path);
}
