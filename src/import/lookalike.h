/* Files that people mistake for a model or for a tensor, and what to do with each. */
#ifndef NW_IMPORT_LOOKALIKE_H
#define NW_IMPORT_LOOKALIKE_H

#include "base/os.h"

typedef enum { NW_WANTS_MODEL, NW_WANTS_TENSOR } nw_wanted_file;

/* These two go by a few bytes, so they are for a file that no reader has recognized. */
bool nw_is_lookalike(nw_bytes file);
void nw_refuse_lookalike(nw_job *job, nw_bytes file, nw_wanted_file wanted);

/* Fails if a file with no form of its own, such as raw weights, only stands for one. */
void nw_refuse_lfs_pointer(nw_job *job, nw_bytes file, const char *path);

#endif
