#include "base/files.h"

#include "base/list.h"
#include "base/os.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *path, *temporary;
} staged_file;

struct nw_files {
    nw_job *job;
    NW_LIST(staged_file) staged;
    nw_names new_folders, obsolete;
    FILE *stream; /* Of the last staged file. */
};

static _Noreturn void fail_to_write(nw_job *job, const char *path, int cause) {
    job->file = job->node = NULL;
    nw_fail(job, "cannot write '%s': %s; choose another place", nw_printable(job, path),
            strerror(cause));
}

static void discard(void *argument) {
    nw_files *files = argument;
    if (files->stream)
        fclose(files->stream);
    NW_FOR_EACH (file, files->staged)
        remove(file->temporary);
    for (int i = files->new_folders.count - 1; i >= 0; i--)
        nw_os_remove_empty_folder(files->new_folders.items[i]);
}

nw_files *nw_files_new(nw_job *job) {
    nw_files *files = NW_NEW(job, nw_files);
    files->job = job;
    nw_defer(job, discard, files);
    return files;
}

static void make_folder(nw_files *files, const char *folder) {
    const char *parent = nw_os_folder_of(files->job, folder);
    if (!nw_os_is_folder(parent) && strlen(parent) < strlen(folder))
        make_folder(files, parent);
    if (nw_os_is_folder(folder))
        return;
    if (!nw_os_make_folder(folder))
        fail_to_write(files->job, folder, errno == EEXIST ? ENOTDIR : errno);
    NW_PUSH(files->job, files->new_folders, folder);
}

static const char *current_path(const nw_files *files) {
    return files->staged.items[files->staged.count - 1].path;
}

static void end_file(nw_files *files) {
    FILE *stream = files->stream;
    files->stream = NULL;
    if (stream && fclose(stream) != 0)
        fail_to_write(files->job, current_path(files), errno);
}

void nw_files_begin(nw_files *files, const char *path) {
    nw_job *job = files->job;
    end_file(files);
    make_folder(files, nw_os_folder_of(job, path));
    if (nw_os_is_folder(path))
        fail_to_write(job, path, EISDIR);
    if (nw_os_is_special(path)) /* Committing would put a plain file in its place. */
        fail_to_write(job, path, ENOTSUP);
    for (int attempt = 0;; attempt++) {
        const char *temporary = nw_format(job, "%s.partial%d", path, attempt);
        files->stream = fopen(temporary, "wbx");
        if (files->stream) {
            NW_PUSH(job, files->staged, (staged_file){path, temporary});
            return;
        }
        if (errno != EEXIST)
            fail_to_write(job, path, errno);
    }
}

void nw_files_write(nw_files *files, const void *bytes, size_t size) {
    if (size > 0 && fwrite(bytes, 1, size, files->stream) != size)
        fail_to_write(files->job, current_path(files), errno);
}

void nw_files_remove(nw_files *files, const char *path) {
    NW_PUSH(files->job, files->obsolete, path);
}

void nw_files_commit(nw_files *files) {
    end_file(files);
    NW_FOR_EACH (path, files->obsolete)
        remove(*path);
    NW_FOR_EACH (file, files->staged)
        if (!nw_os_replace_file(file->temporary, file->path))
            fail_to_write(files->job, file->path, errno);
    *files = (nw_files){.job = files->job};
}
