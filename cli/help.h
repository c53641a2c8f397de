/* --help, and the phrases that the man page and the completions share with it. */
#ifndef NW_CLI_HELP_H
#define NW_CLI_HELP_H

#include "commands.h"

/* On a command, or on them all if it is NULL. */
void print_help(nw_text *out, const command_info *command);

extern const char summary[], about_inputs[];

/* As in "run MODEL INPUT...". */
const char *synopsis(nw_job *job, const command_info *command);

/* As in "--name NAME". */
const char *option_label(nw_job *job, nw_option id);

/* Whether its value is written with no space before it, as in -O0. */
bool is_attached(nw_job *job, nw_option id);

/* As in "embed (default), file". NULL where there is no choice. */
const char *choices_in_words(nw_job *job, nw_option id);

#endif
