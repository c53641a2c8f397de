/* Taking bytes from the files that a user names. */
#ifndef NW_IMPORT_SOURCE_H
#define NW_IMPORT_SOURCE_H

#include "base/shelf.h"
#include "graph/type.h"

/* Maps a file that must not be empty, and makes it the one that messages name. */
nw_bytes nw_open_source(nw_job *job, const char *path);

/* Whether a path with no links or dots in it lies somewhere under a folder. */
bool nw_is_inside(nw_job *job, const char *real_path, const char *folder);

/* From little-endian elements, whose size must fit the type. They stay in place if they can. */
nw_tensor nw_tensor_from_bytes(nw_job *job, nw_type type, nw_bytes bytes);

#endif
