/* Each file is written in a hidden folder of our own, which lies in the folder that it is for. On
 * commit, what it replaces moves in there too, so that it can still be put back. */
#include "base/files.h"

#include "base/list.h"
#include "base/os.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const char *path;
    const char *content; /* NULL to remove the file. */
    const char *former;
    bool has_former, is_in_place;
} change;

typedef struct litter {
    const char *path;
    struct litter *older;
} litter;

struct nw_files {
    nw_job *job;
    NW_LIST(change) changes;
    FILE *stream;                       /* Of the last change. */
    const char *folder, *hidden_folder; /* Of the last change. */

    /* An interrupt reads these, so it is held off while they change. */
    litter *litter; /* The files and folders that we have made. */
    nw_files *older;
};

/* Only a command keeps a list of the sets. */
static bool keeps_list;
static nw_files *newest;

static _Noreturn void fail_to_write(nw_job *job, const char *path, int cause) {
    job->file = job->node = NULL;
    nw_fail(job, "cannot write '%s': %s; choose another place", nw_printable(job, path),
            strerror(cause));
}

static void remove_litter(const nw_files *files) {
    for (const litter *each = files->litter; each; each = each->older)
        nw_os_remove(each->path);
}

static void remove_all_litter(void) {
    for (const nw_files *files = newest; files; files = files->older)
        remove_litter(files);
}

void nw_files_clean_up_on_interrupt(void) {
    keeps_list = true;
    nw_os_on_interrupt(remove_all_litter);
}

static void discard(void *argument) {
    nw_files *files = argument;
    if (files->stream)
        fclose(files->stream);
    nw_os_interrupts before = nw_os_hold_interrupts();
    remove_litter(files);
    for (nw_files **link = &newest; *link; link = &(*link)->older) {
        if (*link == files) {
            *link = files->older;
            break;
        }
    }
    nw_os_admit_interrupts(before);
}

nw_files *nw_files_new(nw_job *job) {
    nw_files *files = NW_NEW(job, nw_files);
    files->job = job;
    nw_defer(job, discard, files);
    if (keeps_list) {
        nw_os_interrupts before = nw_os_hold_interrupts();
        files->older = newest;
        newest = files;
        nw_os_admit_interrupts(before);
    }
    return files;
}

/* Makes a folder, or else opens a file. Returns why it could not, or zero. */
static int create(nw_files *files, const char *path, bool is_folder) {
    litter *made = NW_NEW(files->job, litter);
    *made = (litter){path, files->litter};
    nw_os_interrupts before = nw_os_hold_interrupts();
    bool done = is_folder ? nw_os_make_folder(path) : (files->stream = fopen(path, "wb")) != NULL;
    int cause = done ? 0 : errno;
    files->litter = done ? made : files->litter;
    nw_os_admit_interrupts(before);
    return cause;
}

static void make_folder(nw_files *files, const char *folder) {
    const char *parent = nw_os_folder_of(files->job, folder);
    if (!nw_os_is_folder(parent) && strlen(parent) < strlen(folder))
        make_folder(files, parent);
    int cause = create(files, folder, true);
    if (cause != 0 && !nw_os_is_folder(folder))
        fail_to_write(files->job, folder, cause == EEXIST ? ENOTDIR : cause);
}

static void prepare_folder_of(nw_files *files, const char *path) {
    const char *folder = nw_os_folder_of(files->job, path);
    if (files->folder && strcmp(folder, files->folder) == 0)
        return;
    make_folder(files, folder);
    for (int attempt = 0, cause = EEXIST; cause != 0; attempt++) {
        if (cause != EEXIST)
            fail_to_write(files->job, path, cause);
        files->hidden_folder = nw_format(files->job, "%s/.nnweld-%d", folder, attempt);
        cause = create(files, files->hidden_folder, true);
    }
    files->folder = folder;
}

static void end_file(nw_files *files) {
    FILE *stream = files->stream;
    files->stream = NULL;
    if (stream && fclose(stream) != 0)
        fail_to_write(files->job, files->changes.items[files->changes.count - 1].path, errno);
}

static change *add_change(nw_files *files, const char *path) {
    nw_job *job = files->job;
    end_file(files);
    prepare_folder_of(files, path);
    const char *former = nw_format(job, "%s/%d.old", files->hidden_folder, files->changes.count);
    NW_PUSH(job, files->changes, (change){path, .former = former});
    return &files->changes.items[files->changes.count - 1];
}

void nw_files_begin(nw_files *files, const char *path) {
    nw_job *job = files->job;
    if (nw_os_is_folder(path))
        fail_to_write(job, path, EISDIR);
    if (nw_os_is_special(path)) /* Committing would put a plain file in its place. */
        fail_to_write(job, path, ENOTSUP);
    change *file = add_change(files, path);
    file->content = nw_format(job, "%s/%d.new", files->hidden_folder, files->changes.count - 1);
    int cause = create(files, file->content, false);
    if (cause != 0)
        fail_to_write(job, path, cause);
}

void nw_files_write(nw_files *files, const void *bytes, size_t size) {
    if (size > 0 && fwrite(bytes, 1, size, files->stream) != size)
        fail_to_write(files->job, files->changes.items[files->changes.count - 1].path, errno);
}

void nw_files_remove(nw_files *files, const char *path) { add_change(files, path); }

/* Nothing can fail after the last change, so a lone file replaces the old one in a single step. */
static bool apply(change *file, bool is_last) {
    if (!is_last || !file->content) {
        file->has_former = nw_os_replace_file(file->path, file->former);
        if (!file->has_former && errno != ENOENT)
            return false;
    }
    file->is_in_place = file->content && nw_os_replace_file(file->content, file->path);
    return file->is_in_place || !file->content;
}

/* If the old file cannot go back, it stays in the hidden folder, and so that stays too. */
static void undo(const change *file) {
    if (file->has_former)
        nw_os_replace_file(file->former, file->path);
    else if (file->is_in_place)
        nw_os_remove(file->path);
}

void nw_files_commit(nw_files *files) {
    end_file(files);
    change *changes = files->changes.items;
    int count = files->changes.count, done = 0;
    nw_os_interrupts before = nw_os_hold_interrupts();
    while (done < count && apply(&changes[done], done == count - 1))
        done++;
    if (done < count) {
        int cause = errno;
        for (int i = done; i >= 0; i--)
            undo(&changes[i]);
        nw_os_admit_interrupts(before);
        fail_to_write(files->job, changes[done].path, cause);
    }
    NW_FOR_EACH (file, files->changes)
        if (file->has_former)
            nw_os_remove(file->former);
    remove_litter(files); /* Only the hidden folders are empty. */
    *files = (nw_files){.job = files->job, .older = files->older};
    nw_os_admit_interrupts(before);
}
