/* The command as a client of the public header. */
#ifndef NW_CLI_CLIENT_H
#define NW_CLI_CLIENT_H

#include "driver/request.h"
#include "nnweld.h"

/* Fails with the library's message, unless the status is good. */
void check(nw_job *job, nnweld_status status);

/* It passes notices and stages on to the job, and goes with it. */
nnweld_setup *setup_for(nw_job *job);

/* Those of the request's options that a taker takes, as the library wants them. */
const char *const *options_for(const nw_request *asked, int taker);

/* An nnweld_writer to standard output. `cause` is an int, which gets errno if it fails. */
int print_report(void *cause, const char *text, size_t size);

/* Fails unless that cause is zero. */
void check_printed(nw_job *job, int cause);

/* Prints the request's text, and commits its files. */
void deliver(nw_request *asked);

#endif
