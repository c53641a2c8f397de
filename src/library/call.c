#include "library/call.h"

#include "base/os.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* Each thread's message. With _Thread_local, a library that was loaded at run time would abort
 * where there is no memory for it. */
static pthread_key_t message_key;
static pthread_once_t key_once = PTHREAD_ONCE_INIT;
static bool has_key;

static void make_key(void) { has_key = pthread_key_create(&message_key, free) == 0; }

static char *own_message(void) {
    pthread_once(&key_once, make_key);
    return has_key ? pthread_getspecific(message_key) : NULL;
}

const char *nnweld_version(void) { return NW_VERSION; }

const char *nnweld_message(void) {
    const char *message = own_message();
    return message ? message : "there is no message; nothing has failed, or memory ran out";
}

nnweld_status nw_report_failure(nnweld_status status, const char *format, ...) {
    char *message = own_message();
    if (!message) {
        message = has_key ? malloc(NW_ERROR_BYTES) : NULL;
        if (!message || pthread_setspecific(message_key, message) != 0) {
            free(message);
            return status;
        }
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, NW_ERROR_BYTES, format, arguments);
    va_end(arguments);
    return status;
}

nnweld_status nw_attempt(nw_job *job, nw_work *work, void *argument) {
    void *locale = nw_os_enter_c_locale();
    if (!locale)
        return NW_NO_MEMORY();
    bool done = nw_job_try(job, work, argument);
    nw_os_leave_c_locale(locale);
    if (done)
        return NNWELD_OK;
    return nw_report_failure(job->misused ? NNWELD_MISUSED : NNWELD_FAILED, "%s", job->error);
}

nnweld_status nw_attempt_once(nw_work *work, void *argument) {
    nw_job job = {0};
    nnweld_status status = nw_attempt(&job, work, argument);
    nw_job_release(&job);
    return status;
}
