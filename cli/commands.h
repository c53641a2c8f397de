/* Each command is one file. It adds to the request's text and files, or fails. */
#ifndef NW_CLI_COMMANDS_H
#define NW_CLI_COMMANDS_H

#include "request.h"

void compile_command(request *asked);
void run_command(request *asked);
void bench_command(request *asked);
void inspect_command(request *asked);
void operators_command(request *asked);

/* On the request's command, or on them all if it names none. */
void print_help(request *asked);

#endif
