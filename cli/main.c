/* The nnweld command. This file prints its messages, and chooses the exit status. */
#include "arguments.h"
#include "base/os.h"
#include "client.h"
#include "help.h"
#include "progress.h"

#include <stdio.h>

enum { STATUS_DONE, STATUS_FAILED, STATUS_MISUSED };

static void print_message(void *listener, const char *message) {
    (void)listener;
    const char *stage = progress_hide();
    fprintf(stderr, "nnweld: %s\n", message);
    progress_show(stage);
}

static void perform(nw_job *job, void *argument) {
    invocation *call = argument;
    nw_request *asked = &call->asked;
    *asked = nw_request_new(job);
    parse_arguments(call);
    if (nw_has_option(asked, NW_OPTION_HELP))
        print_help(&asked->out, call->command);
    else if (nw_has_option(asked, NW_OPTION_VERSION))
        nw_text_print(&asked->out, "nnweld %s\n", nnweld_version());
    else
        call->command->perform(asked);
    deliver(asked);
}

int main(int argc, char **argv) {
    nw_os_survive_failed_writes();
    nw_files_clean_up_on_interrupt();
    nw_job job = {.on_notice = print_message, .on_progress = progress_show};
    invocation call = {.argc = argc, .argv = argv};
    bool done = nw_job_try(&job, perform, &call);
    progress_hide();
    nw_job_release(&job);
    if (done)
        return STATUS_DONE;
    print_message(NULL, job.error);
    if (!job.misused)
        return STATUS_FAILED;
    const command_info *command = call.command;
    fprintf(stderr, "Try 'nnweld %s%s--help'.\n", command ? command->name : "", command ? " " : "");
    return STATUS_MISUSED;
}
