/* The files that a model is read from. A job that has a shelf reads through it, and so finds the
 * files that a caller gave in memory, and what earlier jobs found, however the disk has changed. */
#ifndef NW_BASE_SHELF_H
#define NW_BASE_SHELF_H

#include "base/list.h"
#include "base/os.h"

typedef struct nw_shelved nw_shelved;

typedef struct {
    const char *path;
    const char *name; /* The one that it would need in memory. */
    nw_bytes bytes;
} nw_logged_file;

typedef NW_LIST(nw_logged_file) nw_file_log;

/* All zero is an empty one. It serves one job at a time. */
struct nw_shelf {
    nw_shelved *files, *tree; /* The same files, as a list and by their paths. */
    bool holds_files;         /* Open, so that they can be read again. */
    nw_file_log *log; /* Gets each file that is read from the disk and not held. May be NULL. */
    int held_count;
};

/* Neither copies the bytes. A later file replaces an earlier one of its name. */
void nw_shelve(nw_job *job, nw_shelf *shelf, const char *name, nw_bytes bytes);
void nw_shelve_all(nw_job *job, nw_shelf *shelf, const nw_shelf *given);

void nw_shelf_clear(nw_shelf *shelf);

bool nw_is_in_memory(const nw_job *job, const char *path);

/* The absolute path with no links or dots in it, or NULL if nothing is there. */
const char *nw_find_file(nw_job *job, const char *path);

/* Whether a file that a model does not name is there. For a model in memory, it must be too. */
bool nw_has_companion(nw_job *job, const char *model, const char *path);

/* The content, read-only, until the job is released. Fails with the path and the cause. */
nw_bytes nw_read_file(nw_job *job, const char *path);

/* The same for a file that would have another name in memory. */
nw_bytes nw_read_file_as(nw_job *job, const char *path, const char *name);

#endif
