#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): the C library asks for this name.

#include "base/os.h"

#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void unmap(void *argument) {
    const nw_bytes *mapping = argument;
    if (mapping->size > 0)
        munmap((void *)mapping->data, mapping->size);
}

/* Returns why it could not, or NULL. */
static const char *map_descriptor(int descriptor, nw_bytes *mapping) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return strerror(errno);
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file";
    if (status.st_size == 0)
        return NULL;
    void *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (data == MAP_FAILED)
        return strerror(errno);
    *mapping = (nw_bytes){data, (size_t)status.st_size};
    return NULL;
}

static nw_bytes map_file(nw_job *job, const char *path, int *held) {
    nw_bytes *mapping = NW_NEW(job, nw_bytes);
    mapping->data = (const uint8_t *)"";
    nw_defer(job, unmap, mapping);
    int descriptor = held && *held >= 0 ? *held : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const char *cause = descriptor < 0 ? strerror(errno) : map_descriptor(descriptor, mapping);
    if (held)
        *held = descriptor;
    else if (descriptor >= 0)
        close(descriptor);
    if (cause)
        nw_fail(job, "cannot read '%s': %s; check the path", nw_printable(job, path), cause);
    return *mapping;
}

nw_bytes nw_os_map_file(nw_job *job, const char *path) { return map_file(job, path, NULL); }

nw_bytes nw_os_map_held_file(nw_job *job, const char *path, int *descriptor) {
    return map_file(job, path, descriptor);
}

void nw_os_close(int descriptor) { close(descriptor); }

const char *nw_os_real_path(nw_job *job, const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? nw_format(job, "%s", resolved) : NULL;
}

const char *nw_os_name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *nw_os_folder_of(nw_job *job, const char *path) {
    int length = (int)(nw_os_name_of(path) - path);
    return length == 0 ? "." : nw_format(job, "%.*s", length > 1 ? length - 1 : 1, path);
}

bool nw_os_exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

bool nw_os_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool nw_os_is_special(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode);
}

bool nw_os_make_folder(const char *path) { return mkdir(path, 0777) == 0; }

bool nw_os_replace_file(const char *from, const char *to) { return rename(from, to) == 0; }

void nw_os_remove(const char *path) {
    if (unlink(path) != 0)
        rmdir(path);
}

static const int interrupts[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static void (*last_call)(void);
static pthread_t last_caller;
static void (*_Atomic diversion)(int number);

static sigset_t interrupts_but(nw_os_interrupts left_out) {
    sigset_t set;
    sigemptyset(&set);
    for (int i = 0; i < NW_COUNT_OF(interrupts); i++)
        if (!(left_out >> i & 1))
            sigaddset(&set, interrupts[i]);
    return set;
}

static void handle_interrupt(int number) {
    void (*other)(int) = diversion;
    if (other) {
        other(number);
        return;
    }
    if (pthread_equal(pthread_self(), last_caller)) {
        last_call();
        signal(number, SIG_DFL);
    }
    pthread_kill(last_caller, number);
}

void nw_os_on_interrupt(void (*clean_up)(void)) {
    last_call = clean_up;
    last_caller = pthread_self();
    struct sigaction before, handling = {.sa_handler = handle_interrupt,
                                         .sa_mask = interrupts_but(0),
                                         .sa_flags = SA_RESTART};
    for (int i = 0; i < NW_COUNT_OF(interrupts); i++)
        if (sigaction(interrupts[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(interrupts[i], &handling, NULL);
}

void nw_os_divert_interrupts(void (*handler)(int number)) { diversion = handler; }

nw_os_interrupts nw_os_hold_interrupts(void) {
    sigset_t all = interrupts_but(0), before;
    pthread_sigmask(SIG_BLOCK, &all, &before);
    nw_os_interrupts held = 0;
    for (int i = 0; i < NW_COUNT_OF(interrupts); i++)
        held |= (unsigned)sigismember(&before, interrupts[i]) << i;
    return held;
}

void nw_os_admit_interrupts(nw_os_interrupts held_before) {
    sigset_t admitted = interrupts_but(held_before);
    pthread_sigmask(SIG_UNBLOCK, &admitted, NULL);
}

void nw_os_survive_failed_writes(void) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void *nw_os_allocate_hot(nw_job *job, size_t size) {
    const size_t page = 2 << 20;
    if (size < page / 2)
        return nw_allocate(job, 1, size);
    char *room = nw_allocate(job, 1, size + 2 * page);
    char *start = room + -(uintptr_t)room % page;
    madvise(start, (size + page - 1) / page * page, MADV_HUGEPAGE); /* Only a hint. */
    return start;
}

void nw_os_discard(void *memory, size_t size) {
    size_t page = (size_t)sysconf(_SC_PAGESIZE), before = -(uintptr_t)memory % page;
    if (size > before)
        madvise((char *)memory + before, (size - before) / page * page, MADV_DONTNEED);
}

const char *nw_os_cache_folder(nw_job *job) {
    const char *chosen = getenv("NNWELD_CACHE");
    const char *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (chosen)
        return *chosen ? chosen : NULL;
    if (caches && *caches == '/')
        return nw_format(job, "%s/nnweld", caches);
    return home && *home ? nw_format(job, "%s/.cache/nnweld", home) : NULL;
}

void *nw_os_open_library(const char *name) { return dlopen(name, RTLD_NOW | RTLD_LOCAL); }

nw_os_function *nw_os_find_function(void *library, const char *name) {
    return (nw_os_function *)dlsym(library, name);
}

void *nw_os_enter_c_locale(void) {
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    return plain ? uselocale(plain) : NULL;
}

void nw_os_leave_c_locale(void *entered) { freelocale(uselocale(entered)); }

bool nw_os_has_terminal(void) {
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    return isatty(STDERR_FILENO) && (foreground <= 0 || foreground == getpgrp());
}

void nw_os_sleep(int milliseconds) {
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000L}, NULL);
}

double nw_os_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
