/* nnweld_compile() and nnweld_inspect(). */
#include "driver/tasks.h"
#include "library/call.h"
#include "library/setup.h"

typedef struct {
    void (*perform)(nw_request *asked);
    int taker;
    const nnweld_setup *setup;
    const char *path;
    const char *const *options;
    nnweld_writer *writer;
    void *user;
} task;

/* The text goes first, since the files can still be withdrawn if it fails. */
static void perform(nw_job *job, void *argument) {
    const task *call = argument;
    nw_request asked = nw_request_with(job, nw_setup_copy(job, call->setup), call->path);
    nw_give_options(&asked, call->options, call->taker);
    call->perform(&asked);
    job->file = job->node = NULL;
    if (call->writer && call->writer(call->user, asked.out.chars, asked.out.size) != 0)
        nw_fail(job, "the writer did not take the report");
    nw_files_commit(asked.files);
}

nnweld_status nnweld_compile(const nnweld_setup *setup, const char *path,
                             const char *const *options, nnweld_writer *writer, void *user) {
    NW_REQUIRE(path);
    return nw_attempt_once(perform,
                           &(task){nw_compile, NW_FOR_COMPILE, setup, path, options, writer, user});
}

nnweld_status nnweld_inspect(const nnweld_setup *setup, const char *path,
                             const char *const *options, nnweld_writer *writer, void *user) {
    NW_REQUIRE(path);
    return nw_attempt_once(perform,
                           &(task){nw_inspect, NW_FOR_INSPECT, setup, path, options, writer, user});
}
