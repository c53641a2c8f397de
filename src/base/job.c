#include "base/job.h"

#include "base/os.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64, BLOCK_BYTES = 1 << 18 };

/* AddressSanitizer sees an overrun only if each allocation is a block of its own, with the slack
 * around it poisoned. */
#ifdef NW_SANITIZED
#include <sanitizer/asan_interface.h>
#define IS_SHARED(bytes) false
#define POISON(start, bytes) ASAN_POISON_MEMORY_REGION(start, bytes)
#else
#define IS_SHARED(bytes) ((bytes) <= BLOCK_BYTES / 8)
#define POISON(start, bytes) (void)0
#endif

struct nw_cleanup {
    nw_cleanup *next;
    void (*call)(void *argument); /* NULL at the head of a block of memory. */
    void *argument;
    size_t bytes; /* Of a block. */
};

bool nw_job_try(nw_job *job, void (*work)(nw_job *job, void *argument), void *argument) {
    jmp_buf *outer = job->escape;
    jmp_buf escape;
    job->escape = &escape;
    if (setjmp(escape) != 0) {
        job->escape = outer;
        return false;
    }
    work(job, argument);
    job->escape = outer;
    return true;
}

void nw_job_aside(nw_job *job, void (*work)(nw_job *aside, void *argument), void *argument) {
    nw_job aside = {.budget = job->budget};
    bool done = nw_job_try(&aside, work, argument);
    nw_job_release(&aside);
    if (!done)
        nw_fail(job, "%s", aside.error);
}

void nw_job_release(nw_job *job) {
    for (nw_cleanup *cleanup = job->cleanups; cleanup; cleanup = cleanup->next)
        if (cleanup->call)
            cleanup->call(cleanup->argument);
    while (job->cleanups) {
        nw_cleanup *cleanup = job->cleanups;
        job->cleanups = cleanup->next;
        if (cleanup->bytes > BLOCK_BYTES) /* The heap might keep an import's weights resident. */
            nw_os_discard(cleanup + 1, cleanup->bytes);
        free(cleanup);
    }
    job->file = job->node = job->room = NULL;
    job->room_bytes = 0;
    job->budget = (nw_budget){0};
}

void nw_defer(nw_job *job, void (*call)(void *argument), void *argument) {
    nw_cleanup *cleanup = malloc(sizeof *cleanup);
    if (!cleanup) {
        call(argument);
        nw_fail(job, "out of memory");
    }
    *cleanup = (nw_cleanup){job->cleanups, call, argument, 0};
    job->cleanups = cleanup;
}

static void compose(const nw_job *job, char *message, const char *format, va_list arguments) {
    int length = snprintf(message, NW_ERROR_BYTES, "%.1024s%s%.1024s%s", job->file ? job->file : "",
                          job->file ? ": " : "", job->node ? job->node : "", job->node ? ": " : "");
    vsnprintf(message + length, (size_t)(NW_ERROR_BYTES - length), format, arguments);
    /* Cutting a long message can split a character. */
    for (char *at = message; *at; at += nw_utf8_length(at))
        if (nw_utf8_length(at) == 0 || (nw_control_code(at) && *at != '\n'))
            *at = '?';
}

void nw_fail(nw_job *job, const char *format, ...) {
    char message[NW_ERROR_BYTES]; /* An argument may be the last error. */
    va_list arguments;
    va_start(arguments, format);
    compose(job, message, format, arguments);
    va_end(arguments);
    memcpy(job->error, message, strlen(message) + 1);
    longjmp(*job->escape, 1);
}

void nw_fail_again(nw_job *job) {
    job->file = job->node = NULL;
    nw_fail(job, "%s", job->error);
}

void nw_notice(nw_job *job, const char *format, ...) {
    char message[NW_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    compose(job, message, format, arguments);
    va_end(arguments);
    if (job->on_notice)
        job->on_notice(job->listener, message);
}

void nw_announce(const nw_job *job, const char *stage) {
    if (job->on_progress)
        job->on_progress(stage);
}

/* The alignment is a power of two. */
static size_t padding_to(const char *address, size_t alignment) {
    return -(uintptr_t)address & (alignment - 1);
}

void *nw_allocate_lasting(nw_job *job, size_t size) {
    void *memory = calloc(1, size);
    if (!memory)
        nw_fail(job, "out of memory, asking for %zu bytes", size);
    return memory;
}

static char *new_block(nw_job *job, size_t bytes) {
    nw_cleanup *head = nw_allocate_lasting(job, sizeof *head + CACHE_LINE + bytes);
    head->next = job->cleanups;
    head->bytes = bytes;
    job->cleanups = head;
    char *start = (char *)(head + 1);
    size_t padding = padding_to(start, CACHE_LINE);
    POISON(start, padding);
    POISON(start + padding + bytes, CACHE_LINE - padding);
    return start + padding;
}

void *nw_allocate(nw_job *job, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        nw_fail(job, "out of memory, asking for %zu items of %zu bytes", count, size);
    nw_spend(job, NW_COST_BYTES, bytes);
    if (!IS_SHARED(bytes))
        return new_block(job, bytes);
    if (bytes + CACHE_LINE > job->room_bytes) {
        job->room = new_block(job, BLOCK_BYTES);
        job->room_bytes = BLOCK_BYTES;
    }
    size_t padding = padding_to(job->room, bytes >= CACHE_LINE ? CACHE_LINE : sizeof(max_align_t));
    char *start = job->room + padding;
    job->room = start + bytes;
    job->room_bytes -= padding + bytes;
    return start;
}

void *nw_duplicate(nw_job *job, const void *bytes, size_t size) {
    void *copy = nw_allocate(job, 1, size);
    return size > 0 ? memcpy(copy, bytes, size) : copy;
}
