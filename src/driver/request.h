/* What the user asked for, and the results so far. */
#ifndef NW_DRIVER_REQUEST_H
#define NW_DRIVER_REQUEST_H

#include "base/files.h"
#include "base/text.h"
#include "driver/options.h"
#include "import/import.h"

typedef struct {
    nw_job *job;
    const char *model;
    const nw_custom_operator *operators;
    nw_adapter *adapter;              /* May be NULL. */
    nw_names values[NW_OPTION_COUNT]; /* One each time that the option is given. */

    /* Neither reaches the user unless all the work succeeds. */
    nw_text out;
    nw_files *files;
} nw_request;

nw_request nw_request_new(nw_job *job);

/* Checks all that the table of options can tell of the value, which is NULL for a flag. */
void nw_give_option(nw_request *asked, nw_option id, const char *value);

/* From the words of the public header, which it copies. */
void nw_give_options(nw_request *asked, const char *const *words, int taker);

bool nw_has_option(const nw_request *asked, nw_option id);

/* The last value given. Else the default, which is NULL for an option that takes any text. */
const char *nw_value_of(const nw_request *asked, nw_option id);

bool nw_value_is(const nw_request *asked, nw_option id, const char *choice);

/* Fails, as bad usage, with what the option takes. */
_Noreturn void nw_reject_value(nw_request *asked, nw_option id, const char *value,
                               const char *wanted);

void nw_write_text_file(nw_request *asked, const char *path, const nw_text *text);

#endif
