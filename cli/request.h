/* What the user asked for, and the results so far. */
#ifndef NW_CLI_REQUEST_H
#define NW_CLI_REQUEST_H

#include "base/files.h"
#include "base/text.h"
#include "options.h"

struct request {
    nw_job *job;
    const command_info *command; /* NULL only with --help or --version. */
    const char *model;           /* Or the format, for `operators`. */
    nw_names inputs;
    nw_names values[OPTION_COUNT]; /* One each time that the option is given. */

    /* Neither reaches the user unless the whole command succeeds. */
    nw_text out;
    nw_files *files;

    bool misused;
};

/* Fails with the exit status of bad usage. */
#define FAIL_USAGE(asked, ...) ((asked)->misused = true, nw_fail((asked)->job, __VA_ARGS__))

/* Checks all that the table of options can tell. */
void parse_request(request *asked, int argc, char **argv);

bool is_given(const request *asked, option_id id);

/* The last value given. Else the default, which is NULL for an option that takes any text. */
const char *value_of(const request *asked, option_id id);

bool value_is(const request *asked, option_id id, const char *choice);

/* Fails, as bad usage, with what the option takes. */
_Noreturn void reject_value(request *asked, option_id id, const char *value, const char *wanted);

void write_text_file(request *asked, const char *path, const nw_text *text);

#endif
