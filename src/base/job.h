/* A job is one piece of work, such as a compilation: its memory, its notices and its error.
 *
 * Code under nw_job_try() never checks for failure. nw_fail() leaves it at once, and nothing leaks,
 * because whatever the job acquired lasts until nw_job_release(). */
#ifndef NW_BASE_JOB_H
#define NW_BASE_JOB_H

#include <setjmp.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define NW_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define NW_COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

enum { NW_ERROR_BYTES = 8192 };

typedef struct nw_cleanup nw_cleanup;
typedef struct nw_shelf nw_shelf;

typedef enum {
    NW_COST_BYTES,
    NW_COST_NODES,
    NW_COST_OPERATIONS,
    NW_COST_FOLDING,
    NW_COST_COUNT
} nw_cost;

/* What building a program has spent. Each cost is counted in a place that all of it passes through,
 * so base/limits.h holds whatever an importer or a pass multiplies. */
typedef struct {
    bool applies;
    uint64_t file_bytes; /* Of all that the job has read, which raises the limits. */
    uint64_t spent[NW_COST_COUNT];
} nw_budget;

/* All zero is a fresh job. */
typedef struct {
    /* Where the work is. Errors and notices start with whichever of the two is set. */
    const char *file;
    const char *node;

    void (*on_notice)(void *listener, const char *message); /* May be NULL. */
    void *listener;
    void (*on_progress)(const char *stage); /* May be NULL. */
    nw_shelf *shelf;                        /* See shelf.h. May be NULL. */
    nw_budget budget;

    char error[NW_ERROR_BYTES];
    bool misused; /* Whether the error is bad usage, and not work that failed. */

    jmp_buf *escape;
    nw_cleanup *cleanups;
    char *room;
    size_t room_bytes;
} nw_job;

/* Calls work. False means that it failed, and job->error says why. Calls may nest. */
bool nw_job_try(nw_job *job, void (*work)(nw_job *job, void *argument), void *argument);

/* Calls work in a job of its own, whose memory is freed at once. A failure is this job's too. */
void nw_job_aside(nw_job *job, void (*work)(nw_job *aside, void *argument), void *argument);

/* Runs the deferred calls, newest first, and frees the job's memory. The error stays readable. */
void nw_job_release(nw_job *job);

/* If it fails for lack of memory, it makes the call first. */
void nw_defer(nw_job *job, void (*call)(void *argument), void *argument);

/* Write the cause and then, after a semicolon, the remedy. No capital and no full stop. */
_Noreturn void nw_fail(nw_job *job, const char *format, ...) NW_PRINTF(2);
void nw_notice(nw_job *job, const char *format, ...) NW_PRINTF(2);

/* Says what the work does from now on, in a few words that are a literal. */
void nw_announce(const nw_job *job, const char *stage);

#define NW_MISUSE(job, ...) ((job)->misused = true, nw_fail(job, __VA_ARGS__))

/* Fails with the job's last error, which names its own place. */
_Noreturn void nw_fail_again(nw_job *job);

/* While the budget applies, this fails once the cost's total is over its limit. */
void nw_spend(nw_job *job, nw_cost cost, uint64_t amount);

/* Zeroed memory, never NULL. It suits any type, and starts a cache line if it fills one. */
void *nw_allocate(nw_job *job, size_t count, size_t size);
void *nw_duplicate(nw_job *job, const void *bytes, size_t size);

/* Zeroed memory that outlasts the job, for free(). */
void *nw_allocate_lasting(nw_job *job, size_t size);

#define NW_NEW(job, type) ((type *)nw_allocate(job, 1, sizeof(type)))
#define NW_NEW_ARRAY(job, type, count) ((type *)nw_allocate(job, count, sizeof(type)))

#endif
