/* A file is a checksum and then the content. */
#include "base/cache.h"

#include "base/files.h"
#include "base/table.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    nw_cache_entry entry;
    nw_bytes content;
} file;

nw_cache_entry nw_cache_entry_for(nw_job *job, const char *name, const char *key) {
    const char *folder = nw_os_cache_folder(job);
    uint64_t hash = nw_hash(0, key, strlen(key));
    return (nw_cache_entry){folder ? nw_format(job, "%s/%s-%016" PRIx64, folder, name, hash) : NULL,
                            nw_hash(hash, key, strlen(key))};
}

static uint64_t checksum(const file *f) {
    return nw_hash(f->entry.seed, f->content.data, f->content.size);
}

static void read_file(nw_job *job, void *argument) {
    file *f = argument;
    nw_bytes all = nw_os_map_file(job, f->entry.path);
    uint64_t sum = 0;
    if (all.size <= sizeof sum)
        return;
    memcpy(&sum, all.data, sizeof sum);
    f->content = (nw_bytes){all.data + sizeof sum, all.size - sizeof sum};
    if (sum != checksum(f))
        f->content.size = 0;
}

nw_bytes nw_cache_read(nw_job *job, nw_cache_entry entry) {
    file f = {.entry = entry};
    if (entry.path)
        nw_job_try(job, read_file, &f);
    return f.content;
}

static void write_file(nw_job *job, void *argument) {
    const file *f = argument;
    uint64_t sum = checksum(f);
    nw_files *files = nw_files_new(job);
    nw_files_begin(files, f->entry.path);
    nw_files_write(files, &sum, sizeof sum);
    nw_files_write(files, f->content.data, f->content.size);
    nw_files_commit(files);
}

void nw_cache_write(nw_cache_entry entry, nw_bytes content) {
    nw_job job = {0};
    if (entry.path)
        nw_job_try(&job, write_file, &(file){entry, content});
    nw_job_release(&job);
}
