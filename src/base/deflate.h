/* Reads DEFLATE (RFC 1951). Bad bytes fail the job. */
#ifndef NW_BASE_DEFLATE_H
#define NW_BASE_DEFLATE_H

#include "base/os.h"

/* Writes the first `size` bytes that a stream stands for. It allocates nothing. */
void nw_inflate(nw_job *job, nw_bytes packed, char *out, size_t size);

#endif
