#define _XOPEN_SOURCE 700 // NOLINT(bugprone-reserved-identifier): the C library asks for this name.

#include "system.h"

#include "../progress.h"
#include "base/os.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

extern char **environ;

static volatile sig_atomic_t interrupt, child;

static void free_words(void *words) { wordfree(words); }

void add_words(nw_job *job, nw_names *words, const char *text, const char *setting) {
    wordexp_t *split = NW_NEW(job, wordexp_t);
    if (wordexp(text ? text : "", split, WRDE_NOCMD) != 0)
        NW_MISUSE(job,
                  "%s is not a list of plain words: '%s'; no shell reads it, so quote a special "
                  "character, or put the commands in a script",
                  setting, nw_printable(job, text));
    nw_defer(job, free_words, split);
    for (size_t i = 0; i < split->we_wordc; i++)
        NW_PUSH(job, *words, split->we_wordv[i]);
}

static int start(pid_t *process, char *const *words, int output) {
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&streams, output, STDERR_FILENO);
    sigset_t ignored; /* By this process, for its own writes. */
    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    sigaddset(&ignored, SIGXFSZ);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    int cause = posix_spawnp(process, words[0], &streams, &attributes, words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
    return cause;
}

static outcome wait_for(nw_job *job, nw_names words, int output) {
    char **ended = NW_NEW_ARRAY(job, char *, words.count + 1);
    memcpy(ended, words.items, (size_t)words.count * sizeof(char *));
    pid_t process;
    int cause = start(&process, ended, output);
    if (cause != 0)
        return (outcome){cause, strerror(cause)};
    child = process;
    if (interrupt) /* It came before the handler knew the process. */
        kill(process, interrupt);
    int status;
    cause = waitpid(process, &status, 0) < 0 ? errno : 0;
    child = 0;
    if (cause != 0)
        return (outcome){0, nw_format(job, "could not be waited for (%s)", strerror(cause))};
    if (WIFSIGNALED(status))
        return (outcome){0, nw_format(job, "crashed (%s)", strsignal(WTERMSIG(status)))};
    if (WEXITSTATUS(status) != 0)
        return (outcome){0, nw_format(job, "exited with status %d", WEXITSTATUS(status))};
    return (outcome){0};
}

static void close_file(void *file) { fclose(file); }

/* On a terminal a program's messages wait for its end, so that the progress line can make way. */
outcome execute(nw_job *job, nw_names words) {
    FILE *messages = nw_os_has_terminal() ? tmpfile() : NULL;
    if (!messages)
        return wait_for(job, words, STDERR_FILENO);
    nw_defer(job, close_file, messages);
    outcome ended = wait_for(job, words, fileno(messages));
    const char *stage = progress_hide();
    rewind(messages);
    char text[BUFSIZ];
    for (size_t size; (size = fread(text, 1, sizeof text, messages)) > 0;)
        fwrite(text, 1, size, stderr);
    progress_show(stage);
    return ended;
}

static void pass_on(int number) {
    int saved = errno;
    interrupt = number;
    if (child)
        kill(child, number);
    errno = saved;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

typedef struct {
    void (*work)(void *state, const char *folder);
    void *state;
    const char *folder;
} tenancy;

static void occupy(nw_job *job, void *argument) {
    tenancy *self = argument;
    const char *wished = getenv("TMPDIR");
    wished = wished && *wished ? wished : "/tmp";
    const char *parent = nw_os_real_path(job, wished);
    self->folder = parent ? mkdtemp(nw_format(job, "%s/nnweld-XXXXXX", parent)) : NULL;
    if (!self->folder) {
        const char *cause = strerror(errno);
        nw_fail(job, "cannot make a folder in '%s': %s; set TMPDIR to another",
                nw_printable(job, wished), cause);
    }
    self->work(self->state, self->folder);
}

void in_temporary_folder(nw_job *job, void (*work)(void *state, const char *folder), void *state) {
    enum { MOST_OPEN_FOLDERS = 8 };
    nw_os_divert_interrupts(pass_on);
    tenancy self = {work, state, NULL};
    bool done = nw_job_try(job, occupy, &self);
    if (self.folder)
        nftw(self.folder, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    nw_os_divert_interrupts(NULL);
    if (interrupt)
        raise(interrupt);
    if (!done)
        nw_fail_again(job);
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void close_folder(void *folder) { closedir(folder); }

nw_names files_ending(nw_job *job, const char *folder, const char *ending) {
    DIR *listing = opendir(folder);
    if (!listing)
        nw_fail(job, "cannot list the temporary folder: %s; set TMPDIR to another",
                strerror(errno));
    nw_defer(job, close_folder, listing);
    nw_names names = {0};
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *dot = strrchr(entry->d_name, '.');
        if (dot && strcmp(dot, ending) == 0)
            NW_PUSH(job, names, nw_format(job, "%s", entry->d_name));
    }
    if (names.count > 0)
        qsort(names.items, (size_t)names.count, sizeof(char *), by_text);
    return names;
}
