/* The weights of a model's plans, each stored once by content. It serves one thread at a time. */
#ifndef NW_RUNTIME_POOL_H
#define NW_RUNTIME_POOL_H

#include "base/job.h"

typedef struct nw_pooled nw_pooled;

/* All zero is an empty one. */
typedef struct {
    nw_pooled *buckets[1024];
} nw_weight_pool;

/* Offers bytes that the job owns. It must be released after every job that shares them. */
void nw_pool_offer(nw_job *job, nw_weight_pool *pool, const void *bytes, size_t size);

/* A copy that starts a cache line, and lasts until the job is released. */
const void *nw_pool_share(nw_job *job, nw_weight_pool *pool, const void *bytes, size_t size);

#endif
