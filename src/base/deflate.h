/* Reads DEFLATE (RFC 1951). Bad bytes fail the job. */
#ifndef NW_BASE_DEFLATE_H
#define NW_BASE_DEFLATE_H

#include "base/os.h"

/* The first `size` bytes that a stream stands for, and a zero after them. */
char *nw_inflate(nw_job *job, nw_bytes packed, size_t size);

#endif
