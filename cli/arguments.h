/* From the command line to a request. */
#ifndef NW_CLI_ARGUMENTS_H
#define NW_CLI_ARGUMENTS_H

#include "commands.h"

typedef struct {
    int argc;
    char **argv;
    const command_info *command; /* NULL only with --help or --version. */
    nw_request asked;            /* Its `model` is the first operand, whatever that names. */
} invocation;

/* Checks all that the tables of commands and options can tell. */
void parse_arguments(invocation *call);

#endif
