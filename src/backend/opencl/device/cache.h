/* Built programs on disk. The cache only saves time, so nothing here fails. */
#ifndef NW_BACKEND_OPENCL_DEVICE_CACHE_H
#define NW_BACKEND_OPENCL_DEVICE_CACHE_H

#include "base/os.h"

typedef struct {
    const char *path; /* NULL if the cache is off. */
    uint64_t seed;    /* Of the checksum, which so ties the content to the key. */
} nw_cl_cache_entry;

/* The key is all that the program depends on. */
nw_cl_cache_entry nw_cl_cache_entry_for(nw_job *job, const char *name, const char *key);

/* Empty if it is missing or damaged. */
nw_bytes nw_cl_cache_read(nw_job *job, nw_cl_cache_entry entry);

void nw_cl_cache_write(nw_cl_cache_entry entry, nw_bytes binary);

#endif
