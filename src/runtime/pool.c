#include "runtime/pool.h"

#include "base/table.h"

#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

struct nw_pooled {
    nw_pooled *next, **bucket;
    const void *bytes;
    size_t size;
    uint64_t hash;
    int users;
    char room[]; /* For a copy. */
};

static void leave(void *argument) {
    nw_pooled *entry = argument;
    if (--entry->users > 0)
        return;
    nw_pooled **link = entry->bucket;
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    free(entry);
}

static const void *join(nw_job *job, nw_weight_pool *pool, const void *bytes, size_t size,
                        bool copies) {
    uint64_t hash = nw_hash(0, bytes, size);
    nw_pooled **bucket = &pool->buckets[hash % NW_COUNT_OF(pool->buckets)], *entry = *bucket;
    while (entry &&
           (entry->hash != hash || entry->size != size || memcmp(entry->bytes, bytes, size) != 0))
        entry = entry->next;
    if (!entry) {
        entry = nw_allocate_lasting(job, sizeof *entry + (copies ? CACHE_LINE + size : 0));
        if (copies)
            bytes = memcpy(entry->room + -(uintptr_t)entry->room % CACHE_LINE, bytes, size);
        *entry = (nw_pooled){*bucket, bucket, bytes, size, hash, .users = 0};
        *bucket = entry;
    }
    entry->users++;
    nw_defer(job, leave, entry);
    return entry->bytes;
}

void nw_pool_offer(nw_job *job, nw_weight_pool *pool, const void *bytes, size_t size) {
    join(job, pool, bytes, size, false);
}

const void *nw_pool_share(nw_job *job, nw_weight_pool *pool, const void *bytes, size_t size) {
    return join(job, pool, bytes, size, true);
}
