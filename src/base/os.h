/* Everything that depends on the operating system. A port rewrites os.c alone. */
#ifndef NW_BASE_OS_H
#define NW_BASE_OS_H

#include "base/job.h"

#include <stdint.h>

typedef struct {
    const uint8_t *data;
    size_t size;
} nw_bytes;

/* The file's content, read-only, until the job is released. Fails with the path and the cause. */
nw_bytes nw_os_map_file(nw_job *job, const char *path);

/* The same, from a descriptor that it opens if that is negative, and leaves to nw_os_close(). */
nw_bytes nw_os_map_held_file(nw_job *job, const char *path, int *descriptor);
void nw_os_close(int descriptor);

/* The absolute path with no links or dots in it, or NULL if nothing is there. */
const char *nw_os_real_path(nw_job *job, const char *path);

/* The folder that holds a path ("." for a bare name), and the name in that folder. */
const char *nw_os_folder_of(nw_job *job, const char *path);
const char *nw_os_name_of(const char *path);

/* Whether the name is in use, if only by a link that leads nowhere. */
bool nw_os_exists(const char *path);

bool nw_os_is_folder(const char *path);

/* Whether it is a device, a pipe or a socket. */
bool nw_os_is_special(const char *path);

/* These set errno when they return false. */
bool nw_os_make_folder(const char *path);
bool nw_os_replace_file(const char *from, const char *to);

/* Removes a file or an empty folder, if it can. An interrupt's handler may call it. */
void nw_os_remove(const char *path);

/* Has SIGINT, SIGTERM, SIGHUP and SIGQUIT call this, on this thread, before they end the process.
 * Those that are ignored stay so. It changes the whole process, so only a command calls it. */
void nw_os_on_interrupt(void (*clean_up)(void));

/* After that: has them call this in its place, and end nothing. NULL undoes it. */
void nw_os_divert_interrupts(void (*handler)(int number));

/* Between these two, an interrupt of this thread waits. The first tells which were held before. */
typedef unsigned nw_os_interrupts;
nw_os_interrupts nw_os_hold_interrupts(void);
void nw_os_admit_interrupts(nw_os_interrupts held_before);

/* Makes a closed pipe or a full quota an error, not the end of the process with its files half
 * made. It changes the whole process, so only a command calls it. */
void nw_os_survive_failed_writes(void);

/* Zeroed memory for what every run sweeps through, until the job is released. Where it is large it
 * lies on large pages, which spare the TLB and spread evenly over the cache. */
void *nw_os_allocate_hot(nw_job *job, size_t size);

/* Gives back the pages of memory that is about to be freed. */
void nw_os_discard(void *memory, size_t size);

/* Where results may be kept for later processes: NNWELD_CACHE, or else nnweld in the user's cache
 * folder. NULL if NNWELD_CACHE is empty, or there is no such folder. It may not exist yet. */
const char *nw_os_cache_folder(nw_job *job);

/* A shared library, which stays loaded, and a function of it. NULL if it is not there. Without a
 * name, it is the process itself. */
typedef void nw_os_function(void);
void *nw_os_open_library(const char *name);
nw_os_function *nw_os_find_function(void *library, const char *name);

/* Has this thread read and print numbers as C does, whatever the application has chosen. NULL if it
 * cannot. */
void *nw_os_enter_c_locale(void);
void nw_os_leave_c_locale(void *entered);

/* Whether standard error is a terminal that no other job has in the foreground. */
bool nw_os_has_terminal(void);

void nw_os_sleep(int milliseconds);

/* Seconds on a clock that never steps back. */
double nw_os_seconds(void);

#endif
