#include "client.h"

#include "commands.h"
#include "library/setup.h"
#include "progress.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

void check(nw_job *job, nnweld_status status) {
    if (status == NNWELD_OK)
        return;
    job->file = job->node = NULL;
    job->misused = status == NNWELD_MISUSED;
    nw_fail(job, "%s", nnweld_message());
}

static void free_setup(void *setup) { nnweld_setup_free(setup); }

nnweld_setup *setup_for(nw_job *job) {
    nnweld_setup *setup;
    check(job, nnweld_setup_new(&setup));
    nw_defer(job, free_setup, setup);
    nnweld_setup_listen(setup, job->on_notice, job->listener);
    setup->on_progress = job->on_progress;
    return setup;
}

const char *const *options_for(const nw_request *asked, int taker) {
    nw_job *job = asked->job;
    nw_names words = {0};
    for (nw_option id = 0; id < NW_OPTION_COUNT; id++) {
        const char *name = nw_option_name(job, id);
        NW_FOR_EACH (value, asked->values[id])
            if (nw_options[id].takers & taker)
                NW_PUSH(job, words, *value ? nw_format(job, "%s=%s", name, *value) : name);
    }
    NW_PUSH(job, words, NULL);
    return words.items;
}

int print_report(void *cause, const char *text, size_t size) {
    progress_hide();
    bool done = fwrite(text, 1, size, stdout) == size && fflush(stdout) == 0;
    return *(int *)cause = done ? 0 : errno;
}

void check_printed(nw_job *job, int cause) {
    job->file = job->node = NULL;
    if (cause != 0)
        nw_fail(job, "cannot write to standard output: %s", strerror(cause));
}

/* The text goes first, since the files can still be withdrawn if it fails. */
void deliver(nw_request *asked) {
    int cause;
    print_report(&cause, asked->out.chars, asked->out.size);
    check_printed(asked->job, cause);
    nw_files_commit(asked->files);
}

typedef nnweld_status task(const nnweld_setup *setup, const char *path, const char *const *options,
                           nnweld_writer *writer, void *user);

static void delegate(const nw_request *asked, task *perform, int taker) {
    int cause = 0;
    nnweld_status status = perform(setup_for(asked->job), asked->model, options_for(asked, taker),
                                   print_report, &cause);
    check_printed(asked->job, cause);
    check(asked->job, status);
}

void compile_command(nw_request *asked) { delegate(asked, nnweld_compile, NW_FOR_COMPILE); }

void inspect_command(nw_request *asked) { delegate(asked, nnweld_inspect, NW_FOR_INSPECT); }
