#include "base/shelf.h"

#include "base/table.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* A model may have a file for each tensor, and a process only a thousand descriptors. */
enum { MOST_HELD = 64 };

struct nw_shelved {
    nw_shelved *next;
    nw_shelved *branches[2]; /* Each bit of a path's hash chooses one in turn. */
    nw_bytes memory;         /* Without data, the file is on disk. */
    const char *real_path;   /* NULL if it was not found. */
    int descriptor;          /* Negative unless it is held open. */
    bool was_read;
    uint64_t hash; /* Of what was read first. */
    char path[];
};

/* Where the file is in the tree, or would be. A table's memory would end with a job. */
static nw_shelved **link_to(nw_shelf *shelf, const char *path) {
    nw_shelved **link = &shelf->tree;
    uint64_t bits = nw_hash(0, path, strlen(path));
    for (; *link && strcmp((*link)->path, path) != 0; bits >>= 1)
        link = &(*link)->branches[bits & 1];
    return link;
}

static nw_shelved *find(nw_shelf *shelf, const char *path) {
    return shelf ? *link_to(shelf, path) : NULL;
}

static nw_shelved *add(nw_job *job, nw_shelf *shelf, const char *path, const char *real_path) {
    size_t size = strlen(path) + 1, real_size = real_path ? strlen(real_path) + 1 : 0;
    nw_shelved *file = nw_allocate_lasting(job, sizeof *file + size + real_size);
    *file = (nw_shelved){shelf->files, .descriptor = -1};
    memcpy(file->path, path, size);
    file->real_path = real_path ? memcpy(file->path + size, real_path, real_size) : NULL;
    return shelf->files = *link_to(shelf, path) = file;
}

void nw_shelve(nw_job *job, nw_shelf *shelf, const char *name, nw_bytes bytes) {
    nw_shelved *file = find(shelf, name);
    (file ? file : add(job, shelf, name, name))->memory = bytes;
}

void nw_shelve_all(nw_job *job, nw_shelf *shelf, const nw_shelf *given) {
    for (const nw_shelved *file = given->files; file; file = file->next)
        nw_shelve(job, shelf, file->path, file->memory);
}

void nw_shelf_clear(nw_shelf *shelf) {
    while (shelf->files) {
        nw_shelved *file = shelf->files;
        shelf->files = file->next;
        if (file->descriptor >= 0)
            nw_os_close(file->descriptor);
        free(file);
    }
    shelf->tree = NULL;
    shelf->held_count = 0;
}

bool nw_is_in_memory(const nw_job *job, const char *path) {
    const nw_shelved *file = find(job->shelf, path);
    return file && file->memory.data;
}

/* NULL for a file that the shelf has no business with. */
static nw_shelved *entry_for(nw_job *job, const char *path) {
    nw_shelved *file = find(job->shelf, path);
    if (file || !job->shelf || !job->shelf->holds_files)
        return file;
    return add(job, job->shelf, path, nw_os_real_path(job, path));
}

const char *nw_find_file(nw_job *job, const char *path) {
    const nw_shelved *file = entry_for(job, path);
    return file ? file->real_path : nw_os_real_path(job, path);
}

bool nw_has_companion(nw_job *job, const char *model, const char *path) {
    return nw_is_in_memory(job, model) ? nw_is_in_memory(job, path)
                                       : nw_find_file(job, path) != NULL;
}

static nw_bytes map(nw_job *job, const char *path, const char *name) {
    nw_logged_file file = {path, name, nw_os_map_file(job, path)};
    if (job->shelf && job->shelf->log)
        NW_PUSH(job, *job->shelf->log, file);
    return file.bytes;
}

static nw_bytes content_of(nw_job *job, const char *path, const char *name) {
    nw_shelved *file = entry_for(job, path);
    if (!file)
        return map(job, path, name);
    if (file->memory.data)
        return file->memory;
    bool holds = !file->was_read && job->shelf->held_count < MOST_HELD;
    job->shelf->held_count += holds;
    nw_bytes bytes = holds || file->descriptor >= 0
                         ? nw_os_map_held_file(job, path, &file->descriptor)
                         : nw_os_map_file(job, file->real_path ? file->real_path : path);
    uint64_t hash = nw_hash(0, bytes.data, bytes.size);
    if (!file->was_read)
        file->hash = hash;
    file->was_read = true;
    if (hash != file->hash)
        nw_fail(job, "'%s' was written over since it was loaded; load the model again",
                nw_printable(job, path));
    return bytes;
}

nw_bytes nw_read_file_as(nw_job *job, const char *path, const char *name) {
    nw_bytes content = content_of(job, path, name);
    job->budget.file_bytes += content.size;
    return content;
}

nw_bytes nw_read_file(nw_job *job, const char *path) { return nw_read_file_as(job, path, path); }
