/* Other programs, and a folder for them to work in. No shell is ever started. */
#ifndef NW_CLI_VERIFY_SYSTEM_H
#define NW_CLI_VERIFY_SYSTEM_H

#include "base/list.h"

/* Adds the words of a setting of the user's, which may be NULL, with a shell's quoting. */
void add_words(nw_job *job, nw_names *words, const char *text, const char *setting);

typedef struct {
    int cause;           /* Why it could not start, as errno has it, or zero. */
    const char *failure; /* As in "exited with status 1". NULL if it succeeded. */
} outcome;

/* All that it prints goes to standard error. */
outcome execute(nw_job *job, nw_names words);

/* Calls `work` with the absolute path of a new folder, and then removes that. A signal that would
 * end this process ends a running program, and is then put off until the folder is gone. */
void in_temporary_folder(nw_job *job, void (*work)(void *state, const char *folder), void *state);

/* The names in a folder that end so, in order. */
nw_names files_ending(nw_job *job, const char *folder, const char *ending);

#endif
