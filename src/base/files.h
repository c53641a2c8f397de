/* Files that appear together or not at all. Each is written under a temporary name, and a job that
 * is released before nw_files_commit() leaves no trace, not even the folders that it made. */
#ifndef NW_BASE_FILES_H
#define NW_BASE_FILES_H

#include "base/job.h"

typedef struct nw_files nw_files;

nw_files *nw_files_new(nw_job *job);

/* Starts a file, making its folder if need be, and ends the one before. */
void nw_files_begin(nw_files *files, const char *path);
void nw_files_write(nw_files *files, const void *bytes, size_t size);

/* Removes this file on commit, if it is there. */
void nw_files_remove(nw_files *files, const char *path);

/* If it fails part of the way, it puts back what was there. An interrupt waits for its end. */
void nw_files_commit(nw_files *files);

/* Has an interrupt leave no trace either. It changes the whole process, so only a command calls it,
 * from the one thread that writes files. */
void nw_files_clean_up_on_interrupt(void);

#endif
