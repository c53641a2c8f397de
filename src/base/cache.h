/* Results that are slow to make, kept on disk. The cache only saves time, so nothing here fails. */
#ifndef NW_BASE_CACHE_H
#define NW_BASE_CACHE_H

#include "base/os.h"

typedef struct {
    const char *path; /* NULL if the cache is off. */
    uint64_t seed;    /* Of the checksum, which so ties the content to the key. */
} nw_cache_entry;

/* The name starts with a folder that has the version of the content's format. The key is all that
 * the content depends on. */
nw_cache_entry nw_cache_entry_for(nw_job *job, const char *name, const char *key);

/* Empty if it is missing or damaged. */
nw_bytes nw_cache_read(nw_job *job, nw_cache_entry entry);

void nw_cache_write(nw_cache_entry entry, nw_bytes content);

#endif
